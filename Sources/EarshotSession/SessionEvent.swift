import EarshotCore

/// What a session reports.
public enum SessionEvent: Sendable {
  /// The peer is admitted here, and has yet to join.
  case connecting(Peer)
  /// A new connection, empty in both directions.
  case connected(Peer)
  /// No link works for now. Nothing is lost, and sending still queues.
  case reconnecting(Peer)
  /// A link works again.
  case resumed(Peer)
  /// The connection has ended. Unless the peer `left` or `withdrawn`, a remembered peer can come back as `connected`.
  case notConnected(Peer, DisconnectReason)
  /// A message.
  case data(Message)
  /// The peer has opened a stream. Letting go of it refuses it.
  case stream(ByteStream)
  /// The peer offers a file or folder. Letting go of the offer declines it.
  case resource(ResourceOffer)
}

/// Bytes from a peer.
public struct Message: Sendable {
  /// Who sent it.
  public let peer: Peer
  /// What it sent.
  public let bytes: [UInt8]
  /// The kind of link that it arrived on.
  public let via: LinkKind
  /// False for what was sent with `sendUnreliably`.
  public let isReliable: Bool
}
