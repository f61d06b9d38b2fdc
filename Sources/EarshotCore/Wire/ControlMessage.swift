/// One side's number for one of its sessions.
package typealias SessionID = UInt64

/// What travels on channel 0, once and in order: a type byte and the fields. Extra trailing bytes are ignored.
package enum ControlMessage: Equatable, Sendable {
  case profile(Profile)
  case invite(round: UInt64, session: SessionID, commitment: [UInt8], timeout: Duration, context: [UInt8])
  case challenge(round: UInt64, nonce: [UInt8])
  case reveal(round: UInt64, nonce: [UInt8])
  case accept(round: UInt64, session: SessionID)
  case endRound(round: UInt64, InvitationOutcome)
  /// The sender has admitted the receiver to `from`, and will send that session's messages on `channel`.
  case join(to: SessionID, from: SessionID, channel: Int)
  case leave(to: SessionID, from: SessionID)
  case expectCall(kind: String)
  case readyForCall(kind: String)
  /// Whom the sender has admitted to a group, so that the receiver can introduce the rest.
  case members(to: SessionID, [PeerID])
  case introduce(to: SessionID, Introduction)
  /// Both directions of the stream use the number `channel`.
  case openStream(to: SessionID, channel: Int, StreamLabel)
  /// The sender's direction ends at `offset`.
  case finishStream(channel: Int, offset: Int)
  /// The receiver's direction has arrived to its end.
  case streamArrived(channel: Int)
  case resetStream(channel: Int, isRefusal: Bool, reason: String)
  case relay(RelayMessage)
  case direct(DirectMessage)
  /// An optional message from a later release.
  case unknown(type: UInt8)

  static let nonceBytes: Int = 32

  package init(decoding body: [UInt8]) throws(EarshotError) {
    var reader = ByteReader(body)
    switch try reader.byte() {
    case 1: self = .profile(try Profile(from: &reader))
    case 2:
      self = .invite(
        round: try reader.varint(), session: try reader.varint(), commitment: try reader.blob(atMost: 32),
        timeout: .milliseconds(try reader.int()), context: try reader.blob(atMost: Limits.contextBytes))
    case 3: self = .challenge(round: try reader.varint(), nonce: Array(try reader.raw(Self.nonceBytes)))
    case 4: self = .reveal(round: try reader.varint(), nonce: Array(try reader.raw(Self.nonceBytes)))
    case 5: self = .accept(round: try reader.varint(), session: try reader.varint())
    case 6: self = .endRound(round: try reader.varint(), InvitationOutcome(wireValue: try reader.byte()))
    case 7: self = .join(to: try reader.varint(), from: try reader.varint(), channel: try reader.int())
    case 8: self = .leave(to: try reader.varint(), from: try reader.varint())
    case 9: self = .expectCall(kind: try reader.string(atMost: Limits.kindBytes))
    case 10: self = .readyForCall(kind: try reader.string(atMost: Limits.kindBytes))
    case 11:
      self = .members(
        to: try reader.varint(),
        try reader.list(atMost: Limits.groupMembers) { reader throws(EarshotError) in
          PeerID(digest: try reader.raw(PeerID.byteCount))
        })
    case 12: self = .introduce(to: try reader.varint(), try Introduction(from: &reader))
    case 13: self = .openStream(to: try reader.varint(), channel: try reader.int(), try StreamLabel(from: &reader))
    case 14: self = .finishStream(channel: try reader.int(), offset: try reader.int())
    case 15: self = .streamArrived(channel: try reader.int())
    case 16:
      self = .resetStream(
        channel: try reader.int(), isRefusal: try reader.bool(), reason: try reader.string(atMost: Limits.reasonBytes))
    case let type where RelayMessage.types.contains(type):
      // These were any optional messages to the first release, so other contents are no fault.
      self = (try? RelayMessage(type: type, from: &reader)).map(Self.relay) ?? .unknown(type: type)
    case let type where DirectMessage.types.contains(type):
      self = (try? DirectMessage(type: type, from: &reader)).map(Self.direct) ?? .unknown(type: type)
    case let type where type >= Frame.firstOptionalType: self = .unknown(type: type)
    case let type: throw .violation("a control message of unknown type \(type)")
    }
  }

  package var encoded: [UInt8] {
    var writer = ByteWriter()
    func begin(_ type: UInt8, _ numbers: UInt64...) {
      writer.byte(type)
      for number in numbers { writer.varint(number) }
    }
    switch self {
    case .profile(let profile):
      begin(1)
      profile.write(to: &writer)
    case .invite(let round, let session, let commitment, let timeout, let context):
      begin(2, round, session)
      writer.blob(commitment)
      writer.varint(UInt64(clamping: timeout.wholeMilliseconds))
      writer.blob(context)
    case .challenge(let round, let nonce):
      begin(3, round)
      writer.raw(nonce)
    case .reveal(let round, let nonce):
      begin(4, round)
      writer.raw(nonce)
    case .accept(let round, let session): begin(5, round, session)
    case .endRound(let round, let outcome):
      begin(6, round)
      writer.byte(outcome.wireValue)
    case .join(let to, let from, let channel): begin(7, to, from, UInt64(channel))
    case .leave(let to, let from): begin(8, to, from)
    case .expectCall(let kind):
      begin(9)
      writer.string(kind)
    case .readyForCall(let kind):
      begin(10)
      writer.string(kind)
    case .members(let to, let members):
      begin(11, to)
      writer.list(members) { $0.raw($1.bytes) }
    case .introduce(let to, let introduction):
      begin(12, to)
      introduction.write(to: &writer)
    case .openStream(let to, let channel, let label):
      begin(13, to, UInt64(channel))
      label.write(to: &writer)
    case .finishStream(let channel, let offset): begin(14, UInt64(channel), UInt64(offset))
    case .streamArrived(let channel): begin(15, UInt64(channel))
    case .resetStream(let channel, let isRefusal, let reason):
      begin(16, UInt64(channel))
      writer.bool(isRefusal)
      writer.string(reason.clipped(toBytes: Limits.reasonBytes))
    case .relay(let message): message.write(to: &writer)
    case .direct(let message): message.write(to: &writer)
    case .unknown(let type): begin(type)
    }
    return writer.bytes
  }
}

extension InvitationOutcome {
  private static let onTheWire: [InvitationOutcome] = [.withdrawn, .declined, .timedOut, .busy, .refused]

  fileprivate init(wireValue: UInt8) {
    self = Int(wireValue) < Self.onTheWire.count ? Self.onTheWire[Int(wireValue)] : .withdrawn
  }

  fileprivate var wireValue: UInt8 { UInt8(Self.onTheWire.firstIndex(of: self) ?? 0) }
}
