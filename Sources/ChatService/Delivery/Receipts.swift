import Earshot
import EarshotLinux

/// Sends answers to senders on tasks of their own. Were the reader to wait on a send, two full windows would deadlock.
@MainActor
final class Receipts {
  /// Twice what a sender may have out. One that breaks that rule loses receipts, and gets them on its next pipe.
  private static let limit: Int = 2 * Payload.window
  private let session: Session
  private let drained: Signal = Signal()
  /// A peer has an entry for as long as its task runs.
  private var pending: [PeerID: [Payload]] = [:]

  init(session: Session) { self.session = session }

  func send(_ answers: [Payload], to peer: PeerID) {
    if pending[peer] == nil { Task { await drain(to: peer) } }
    let room = Self.limit - (pending[peer]?.count ?? 0)
    pending[peer, default: []] += answers.prefix(room)
  }

  /// On a new pipe the sender repeats whatever has no receipt, and is answered again.
  func discard(for peer: PeerID) { pending[peer]?.removeAll() }

  func waitUntilSent(to peer: PeerID, atMost timeout: Duration) async throws {
    _ = try await drained.wait(atMost: timeout, on: Reactor.shared) { pending[peer] == nil ? true : nil }
  }

  private func drain(to peer: PeerID) async {
    while let answers = pending[peer], !answers.isEmpty {
      pending[peer] = []
      for message in Payload.pack(answers) { _ = try? await session.send(message, to: peer) }
    }
    pending[peer] = nil
    drained.notify()
  }
}
