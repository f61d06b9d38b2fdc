import Earshot
import EarshotLinux

/// Sends answers to senders on tasks of their own. Were the reader to wait on a send, two full windows would deadlock.
@MainActor
final class Receipts {
  /// Twice what a sender may have out. One that breaks that rule loses receipts, and gets them on its next pipe.
  private static let limit: Int = 2 * Payload.window
  private let sessions: Sessions
  private let drained: Signal = Signal()
  /// A peer has an entry for as long as its task runs.
  private var pending: [PeerID: [Payload]] = [:]

  init(sessions: Sessions) { self.sessions = sessions }

  func send(_ answers: [Payload], to peer: PeerID) {
    if pending[peer] == nil { Task { await drain(to: peer) } }
    let room = Self.limit - (pending[peer]?.count ?? 0)
    pending[peer, default: []] += answers.prefix(room)
  }

  func waitUntilSent(to peer: PeerID, atMost timeout: Duration) async throws {
    _ = try await drained.wait(atMost: timeout, on: Reactor.shared) { pending[peer] == nil ? true : nil }
  }

  private func drain(to peer: PeerID) async {
    while let answers = pending[peer], !answers.isEmpty {
      pending[peer] = []
      for message in Payload.pack(answers) { _ = try? await sessions.pipe(to: peer)?.send(message) }
    }
    pending[peer] = nil
    drained.notify()
  }
}
