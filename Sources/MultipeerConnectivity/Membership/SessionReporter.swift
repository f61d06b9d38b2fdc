internal import Earshot
import Foundation

/// Calls a session's delegate, and keeps neither of them alive.
final class SessionReporter: Sendable {
  let callbacks: CallbackQueue
  let session: Weak<MCSession> = Weak()
  let delegate: Weak<any MCSessionDelegate> = Weak()

  private static let certificateTimeout: Duration = .seconds(30)

  init(callbacks: CallbackQueue) { self.callbacks = callbacks }

  func tell(_ call: @escaping (any MCSessionDelegate, MCSession) -> Void) {
    callbacks.post {
      if let session = self.session.value, let delegate = self.delegate.value { call(delegate, session) }
    }
  }

  func tell(_ peer: MCPeerID, is state: MCSessionState) { tell { $0.session($1, peer: peer, didChange: state) } }

  /// Asks the delegate about the peer's certificate.
  func allows(_ peer: MCPeerID, key: PeerKey) async -> Bool {
    let (answers, answer) = AsyncStream<Bool>.makeStream()
    callbacks.post {
      guard let session = self.session.value else { return answer.finish() }
      let handler: (Bool) -> Void = { answer.yield($0) }
      guard let delegate = self.delegate.value else { return handler(true) }
      delegate.session(session, didReceiveCertificate: [Data(key.bytes)], fromPeer: peer, certificateHandler: handler)
    }
    let timer = Task {
      try await Task.sleep(for: Self.certificateTimeout)
      warn("\(peer.displayName) is refused, since the certificateHandler was not called in time")
      answer.finish()
    }
    defer { timer.cancel() }
    for await isAllowed in answers { return isAllowed }
    return false
  }
}
