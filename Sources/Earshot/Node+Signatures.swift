import EarshotCore
import EarshotSession
import EarshotTLS

extension Node {
  /// 64 bytes by which anybody can check that this peer wrote the message, whoever passes it on.
  /// Throws `unavailable` if the node was not made with an `Identity`.
  public func signature(of message: some Sequence<UInt8>) throws -> [UInt8] {
    guard let identity = identity as? Identity else {
      throw EarshotError(.unavailable, "this node's identity cannot sign; make the node with an Identity")
    }
    return identity.signature(of: Array(message))
  }

  /// Whether that peer, which may be this one, gave this signature for this message.
  /// Throws `notConnected` if `key(of:)` has no key for it. A key that was kept checks with `PeerKey.hasSigned`.
  public func isSignature(_ signature: some Sequence<UInt8>, of message: some Sequence<UInt8>, by peer: PeerID) throws
    -> Bool
  {
    guard let key = peer == id ? key : key(of: peer) else {
      throw EarshotError(.notConnected, "the key of \(peer) is not known here; keep key(of:) while a peer is in reach")
    }
    return key.hasSigned(Array(message), with: Array(signature))
  }
}
