import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Waits for receipts, and says how far items have got.
@MainActor
struct DeliveryWatch {
  let table: OutboxTable
  let couriers: Couriers
  let directory: Directory

  /// Any receipt from the peer who is waited for starts `timeout` afresh.
  func awaitDelivery(of items: [ClosedRange<Int64>], timeout: Duration) async throws -> Shortfall? {
    ranges: for range in items where timeout > .zero {
      var rest = range
      while let first = try table.deliveries(.queued, of: rest, limit: 1).first {
        rest = first.item...range.upperBound
        guard try await moves(first.recipient, within: timeout, or: { try !isQueued(first.item, for: first.recipient) })
        else { break ranges }
      }
    }
    let queued = try items.flatMap { try table.deliveries(.queued, of: $0) }
    let failed = try items.flatMap { try table.deliveries(.failed, of: $0) }
    let erased = try items.flatMap(table.erased)
    let reason: String
    if !erased.isEmpty {
      reason = "the chat was erased before delivery was confirmed"
    } else if let first = failed.first {
      reason = "not delivered to \(directory.ref(first.recipient).label), as \(first.reason ?? "it has failed")"
    } else if !queued.isEmpty {
      let causes = Set(queued.map(\.recipient)).map(obstacle).sorted().joined(separator: ", and ")
      reason = "not delivered yet, as \(causes); it stays queued and will go by itself, so do not send it again"
    } else {
      return nil
    }
    return Shortfall(
      queued: queued.map(\.item).asRanges, failed: (failed.map(\.item) + erased).asRanges, reason: reason,
      isRefusal: !OutboxTable.ownReasons.contains(failed.first?.reason ?? ""))
  }

  /// Until nothing is queued for the peer, or nothing has moved for a while.
  func waitUntilSettled(for peer: StoredPeer, patience: Duration) async throws {
    while try table.head(for: peer) != nil,
      try await moves(peer.id, within: patience, or: { try table.head(for: peer) == nil })
    {}
  }

  private func isQueued(_ item: Int64, for peer: PeerID) throws -> Bool {
    try table.deliveries(.queued, of: item...item).contains { $0.recipient == peer }
  }

  private func moves(_ peer: PeerID, within timeout: Duration, or isDone: () throws -> Bool) async throws -> Bool {
    let before = couriers[peer]?.lastReceipt
    return try await couriers.progress.wait(atMost: timeout, on: Reactor.shared) {
      let latest = couriers[peer]?.lastReceipt
      return try (latest != nil && latest != before) || isDone() ? true : nil
    } ?? false
  }

  private func obstacle(at peer: PeerID) -> String {
    let label = directory.ref(peer).label
    return couriers[peer]?.obstacle.map { "\(label) cannot store messages (\($0))" }
      ?? (directory.state(of: peer) == .connected ? "\(label) has not confirmed it" : "\(label) is not in reach")
  }
}
