import Foundation

/// Hears what happens in a session. Names and data come from peers.
public protocol MCSessionDelegate: NSObjectProtocol {
  /// A peer's state has changed. One whose links have all died stays `connected` for 30 s, and loses nothing if one
  /// comes back by then.
  func session(_ session: MCSession, peer peerID: MCPeerID, didChange state: MCSessionState)

  /// A whole message has arrived.
  func session(_ session: MCSession, didReceive data: Data, fromPeer peerID: MCPeerID)

  /// A peer has started a stream. Open it, and either schedule it on a run loop or read it on a thread of your own.
  /// Letting go of it refuses it.
  func session(
    _ session: MCSession, didReceive stream: InputStream, withName streamName: String, fromPeer peerID: MCPeerID)

  /// A resource has begun to arrive. The progress counts bytes, and can be cancelled.
  func session(
    _ session: MCSession, didStartReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    with progress: Progress)

  /// A resource is whole and verified, or has failed. Move it elsewhere to keep it: it is removed a minute later.
  func session(
    _ session: MCSession, didFinishReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    at localURL: URL?, withError error: (any Error)?)

  /// Optional. Decides within 30 s whether a peer may join. The certificate is one `Data`: the 32 bytes of the
  /// Ed25519 key that the peer has proved to hold.
  func session(
    _ session: MCSession, didReceiveCertificate certificate: [Any]?, fromPeer peerID: MCPeerID,
    certificateHandler: @escaping (Bool) -> Void)
}

extension MCSessionDelegate {
  /// Lets every peer join.
  public func session(
    _ session: MCSession, didReceiveCertificate certificate: [Any]?, fromPeer peerID: MCPeerID,
    certificateHandler: @escaping (Bool) -> Void
  ) {
    certificateHandler(true)
  }
}
