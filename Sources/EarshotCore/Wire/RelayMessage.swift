/// What relays call a peer. It is random, so it names nobody to those who lack the peer's `RelayAddress`.
package typealias RouteID = UInt64

/// Where a peer takes calls through relays. Like any address, it is told only to members.
package struct RelayAddress: Hashable, Sendable {
  package let route: RouteID
  /// Routes travel far and this does not, so whoever has only heard the route cannot call and learn the peer's key.
  package let token: UInt64

  package init(route: RouteID, token: UInt64) { (self.route, self.token) = (route, token) }

  package init(secret: [UInt8]) {
    route = secret.prefix(8).reduce(0) { $0 << 8 | UInt64($1) }
    token = secret.dropFirst(8).prefix(8).reduce(0) { $0 << 8 | UInt64($1) }
  }

  init?(_ address: LinkAddress) {
    guard address.kind == LinkKind.relay.name, let bytes = Hex.decode(address.text), bytes.count == 16 else {
      return nil
    }
    self.init(secret: bytes)
  }

  package var linkAddress: LinkAddress {
    let bytes = [route, token].flatMap { number in (0..<8).map { UInt8(truncatingIfNeeded: number >> (56 - 8 * $0)) } }
    return LinkAddress(kind: LinkKind.relay.name, text: Hex.encode(bytes))
  }
}

/// The way that a circuit takes.
package struct CircuitPath: Equatable, Sendable {
  /// From the caller's side.
  package var relays: [RouteID]
  /// The most bytes that its slowest hop should have in flight.
  package var window: Int

  package init(relays: [RouteID], window: Int) { (self.relays, self.window) = (relays, window) }

  init(from reader: inout ByteReader) throws(EarshotError) {
    relays = try reader.list(atMost: Limits.relayHops - 1) { reader throws(EarshotError) in try reader.varint() }
    window = min(max(try reader.int(), Limits.circuitWindows.lowerBound), Limits.circuitWindows.upperBound)
  }

  func write(to writer: inout ByteWriter) {
    writer.list(relays) { $0.varint($1) }
    writer.int(window)
  }
}

/// The control messages between two neighbours that both know of relays.
package enum RelayMessage: Equatable, Sendable {
  package struct Distance: Equatable, Sendable {
    package let route: RouteID
    /// From the sender; 0 withdraws the route.
    package let hops: Int

    package init(route: RouteID, hops: Int) { (self.route, self.hops) = (route, hops) }
  }

  /// Changes to whom the sender can reach.
  case routes([Distance])
  /// Both directions use the number `channel`. With `isDetour` each relay picks its next hop at random.
  case open(channel: Int, target: RelayAddress, isDetour: Bool, CircuitPath)
  /// The circuit has reached its target, by this path.
  case ready(channel: Int, CircuitPath)
  case close(channel: Int)

  static let types: ClosedRange<UInt8> = 0xC0...0xC3

  init(type: UInt8, from reader: inout ByteReader) throws(EarshotError) {
    switch type {
    case 0xC0:
      self = .routes(
        try reader.list(atMost: Limits.routeChanges) { reader throws(EarshotError) in
          Distance(route: try reader.varint(), hops: try reader.int())
        })
    case 0xC1:
      self = .open(
        channel: try reader.int(), target: RelayAddress(route: try reader.varint(), token: try reader.varint()),
        isDetour: try reader.bool(), try CircuitPath(from: &reader))
    case 0xC2: self = .ready(channel: try reader.int(), try CircuitPath(from: &reader))
    default: self = .close(channel: try reader.int())
    }
  }

  func write(to writer: inout ByteWriter) {
    switch self {
    case .routes(let distances):
      writer.byte(0xC0)
      writer.list(distances) { writer, distance in
        writer.varint(distance.route)
        writer.int(distance.hops)
      }
    case .open(let channel, let target, let isDetour, let path):
      writer.byte(0xC1)
      writer.int(channel)
      writer.varint(target.route)
      writer.varint(target.token)
      writer.bool(isDetour)
      path.write(to: &writer)
    case .ready(let channel, let path):
      writer.byte(0xC2)
      writer.int(channel)
      path.write(to: &writer)
    case .close(let channel):
      writer.byte(0xC3)
      writer.int(channel)
    }
  }
}
