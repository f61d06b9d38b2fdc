import ChatCore
import EarshotLinux

/// Lets a command wait for receipts. Any answer from the peer who is waited for starts `timeout` afresh.
@MainActor
struct DeliveryWait {
  let loop: Loop
  let timeout: Duration

  private var outbox: OutboxTable { loop.core.database.outbox }

  /// Nil if all of the items with these keys are delivered.
  func shortfall(in items: [ClosedRange<Int64>]) async throws -> Shortfall? {
    ranges: for range in items where timeout > .zero {
      var rest = range
      while let (item, peer, _) = try outbox.deliveries(.queued, of: rest, limit: 1).first {
        rest = item...range.upperBound
        let isSettled = { try !outbox.deliveries(.queued, of: item...item).contains { $0.recipient == peer } }
        guard try await answers(peer, or: isSettled) else { break ranges }
      }
    }
    return try loop.core.shortfall(in: items)
  }

  /// Nil if each of the items has reached somebody. Each one that does starts `timeout` afresh.
  func shortfallOfAny(in items: [ClosedRange<Int64>]) async throws -> Shortfall? {
    ranges: for range in items where timeout > .zero {
      var rest = range
      while let item = try outbox.deliveries(.queued, of: rest, reachingNobody: true, limit: 1).first?.item {
        rest = item...range.upperBound
        let isSettled = try await loop.handled.wait(atMost: timeout, on: Reactor.shared) {
          try outbox.deliveries(.queued, of: item...item, reachingNobody: true).isEmpty ? true : nil
        }
        guard isSettled == true else { break ranges }
      }
    }
    return try loop.core.shortfall(in: items, byAny: true)
  }

  func untilNothingIsQueued(for peer: StoredPeer) async throws {
    let isEmpty = { try outbox.head(for: peer) == nil }
    while try !isEmpty(), try await answers(peer.id, or: isEmpty) {}
  }

  private func answers(_ peer: PeerID, or isDone: () throws -> Bool) async throws -> Bool {
    let before = loop.core.lastAnswer(from: peer)
    return try await loop.handled.wait(atMost: timeout, on: Reactor.shared) {
      let latest = loop.core.lastAnswer(from: peer)
      return try (latest != nil && latest != before) || isDone() ? true : nil
    } ?? false
  }
}
