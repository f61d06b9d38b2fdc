/// The versions of the wire protocol that this release speaks.
package enum WireVersion {
  package static let supported: ClosedRange<Int> = 1...1
}

/// What travels on one link, inside TLS: a length, a type byte and the fields. Extra trailing bytes are ignored.
package enum Frame: Equatable, Sendable {
  /// The first frame each way.
  case hello(oldestVersion: Int, newestVersion: Int, features: UInt64, serviceType: String)
  /// Names the peer session by both sides' random numbers; `yours` is 0 until it is known.
  case bind(mine: UInt64, yours: UInt64)
  /// How many bytes of frames have arrived on this link.
  case progress(received: Int)
  /// Asks for `progress`, and does nothing else.
  case ping
  case data(channel: Int, offset: Int, bytes: ArraySlice<UInt8>)
  case acknowledge(channel: Int, offset: Int)
  case credit(channel: Int, limit: Int)
  /// With a number for the sender's engine, if the peer has proved the sender's own key.
  case close(CloseReason, instance: UInt64? = nil)
  /// A message for the session that sends on `channel`. It is not numbered, and never sent again.
  case datagram(channel: Int, bytes: ArraySlice<UInt8>)
  /// Which of the sender's interfaces the link runs on, and its nominal speed in Mbit/s. It follows the hello.
  case network(interface: Int, speed: Int)
  /// An optional frame from a later release.
  case unknown(type: UInt8)

  /// Types from here up may be skipped by a reader that does not know them.
  static let firstOptionalType: UInt8 = 0x80

  /// Answering answers would never end.
  var wantsProgress: Bool {
    switch self {
    case .progress, .acknowledge, .close: false
    default: true
    }
  }

  package init(decoding body: ArraySlice<UInt8>) throws(EarshotError) {
    var reader = ByteReader(body)
    switch try reader.byte() {
    case 1:
      self = .hello(
        oldestVersion: try reader.int(), newestVersion: try reader.int(), features: try reader.varint(),
        serviceType: try reader.string())
    case 2: self = .bind(mine: try reader.varint(), yours: try reader.varint())
    case 3: self = .progress(received: try reader.int())
    case 4: self = .ping
    case 5: self = .data(channel: try reader.int(), offset: try reader.int(), bytes: reader.rest)
    case 6: self = .acknowledge(channel: try reader.int(), offset: try reader.int())
    case 7: self = .credit(channel: try reader.int(), limit: try reader.int())
    case 8: self = .close(CloseReason(rawValue: try reader.byte()) ?? .unspecified, instance: try? reader.varint())
    case 9: self = .datagram(channel: try reader.int(), bytes: reader.rest)
    case 0xC0:
      // It was any optional frame to the first release, so other contents are no fault.
      let (interface, speed) = (try? reader.int(), try? reader.int(atMost: 1 << 30))
      self =
        interface.flatMap { number in speed.map { .network(interface: number, speed: $0) } } ?? .unknown(type: 0xC0)
    case let type where type >= Self.firstOptionalType: self = .unknown(type: type)
    case let type: throw .violation("a frame of unknown type \(type)")
    }
  }

  package func write(to output: inout ByteWriter) {
    switch self {
    case .hello(let oldest, let newest, let features, let serviceType):
      var body = ByteWriter([1])
      body.int(oldest)
      body.int(newest)
      body.varint(features)
      body.string(serviceType)
      output.blob(body.bytes)
    case .bind(let mine, let yours):
      var body = ByteWriter([2])
      body.varint(mine)
      body.varint(yours)
      output.blob(body.bytes)
    case .progress(let received): Self.write(3, received, nil, to: &output)
    case .ping: output.blob([4])
    case .data(let channel, let offset, let bytes): Self.write(5, channel, offset, bytes, to: &output)
    case .acknowledge(let channel, let offset): Self.write(6, channel, offset, to: &output)
    case .credit(let channel, let limit): Self.write(7, channel, limit, to: &output)
    case .close(let reason, let instance):
      var body = ByteWriter([8, reason.rawValue])
      if let instance { body.varint(instance) }
      output.blob(body.bytes)
    case .network(let interface, let speed): Self.write(0xC0, interface, speed, to: &output)
    case .datagram(let channel, let bytes): Self.write(9, channel, nil, bytes, to: &output)
    case .unknown(let type): output.blob([type])
    }
  }

  /// The frequent frames are written in place, with no buffer of their own.
  private static func write(
    _ type: UInt8, _ first: Int, _ second: Int?, _ tail: ArraySlice<UInt8> = [], to output: inout ByteWriter
  ) {
    output.int(1 + ByteWriter.varintSize(first) + (second.map(ByteWriter.varintSize) ?? 0) + tail.count)
    output.byte(type)
    output.int(first)
    if let second { output.int(second) }
    output.raw(tail)
  }
}

/// Why one side ends a link on purpose.
package enum CloseReason: UInt8, Sendable {
  case unspecified = 0
  /// The sender is stopping, and the peer session ends with it.
  case stopping = 1
  case duplicate = 2
  case idle = 3
  /// The sender is hidden from this key, or has blocked it. It does not say which.
  case refused = 4
  case incompatible = 5
  case busy = 6
  case violation = 7
  case switchedOff = 8

  /// What the receiver of the frame makes of it.
  var error: EarshotError {
    switch self {
    case .unspecified: EarshotError(.closed, "the other side closed the link")
    case .stopping: EarshotError(.closed, "the other side stopped")
    case .duplicate: EarshotError(.closed, "another link of the same kind took over")
    case .idle: EarshotError(.closed, "closed while idle")
    case .refused: EarshotError(.refused, "the other side is hidden or does not take our calls")
    case .incompatible: EarshotError(.incompatible, "the other side runs another app or an incompatible version")
    case .busy: EarshotError(.busy, "the other side has too many callers")
    case .violation: EarshotError(.protocolViolation, "the other side could not understand us")
    case .switchedOff: EarshotError(.closed, "the other side switched this kind of link off")
    }
  }
}
