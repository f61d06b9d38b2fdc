internal import Earshot
import Foundation

/// The peers that an app has left, and that are still being sent what it had queued.
/// They are kept by node, since a new invitation to any session would end the old connection at the other side.
final class Goodbyes: @unchecked Sendable {
  private var counts: [PeerID: Int] = [:]

  func say(to id: PeerID, _ goodbye: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    synchronized { counts[id, default: 0] += 1 }
    return Task {
      await goodbye()
      synchronized { counts[id] = counts[id].flatMap { $0 > 1 ? $0 - 1 : nil } }
    }
  }

  func wait(for id: PeerID, until deadline: ContinuousClock.Instant) async throws {
    while synchronized({ counts[id] != nil }) {
      guard .now < deadline else { throw MCError(.timedOut, "the peer has yet to take what was sent to it before") }
      try await Task.sleep(for: .milliseconds(20))
    }
  }
}
