/// How far our items have got, and why not further.
extension ChatCore {
  /// When the peer last answered an item on its present connection.
  package func lastAnswer(from peer: PeerID) -> Instant? { sender.connections[peer]?.lastAnswer }

  /// Nil if all of the items with these keys are delivered to all of their recipients, or with `byAny` to one.
  package func shortfall(in items: [ClosedRange<Int64>], byAny: Bool = false) throws -> Shortfall? {
    let queued = try items.flatMap { try database.outbox.deliveries(.queued, of: $0, reachingNobody: byAny) }
    let mayStillArrive = byAny ? Set(queued.map(\.item)) : []
    let failed = try items.flatMap { try database.outbox.deliveries(.failed, of: $0, reachingNobody: byAny) }
      .filter { !mayStillArrive.contains($0.item) }
    let erased = try items.flatMap(database.outbox.erased)
    let reason: String
    if !erased.isEmpty {
      reason = "the chat was erased before delivery was confirmed"
    } else if let first = failed.first {
      reason =
        "not delivered to \(directory.ref(first.recipient).label), as \(first.reason?.rawValue ?? "it has failed")"
    } else if !queued.isEmpty {
      let causes = Set(queued.map(\.recipient)).map(whyQueued).sorted().joined(separator: ", and ")
      reason = "not delivered yet, as \(causes); it stays queued and will go by itself, so do not send it again"
    } else {
      return nil
    }
    return Shortfall(
      queued: queued.map(\.item).asRanges, failed: (failed.map(\.item) + erased).asRanges, reason: reason,
      isRefusal: ![.cancelled, .expired].contains(failed.first?.reason))
  }

  private func whyQueued(for peer: PeerID) -> String {
    let label = directory.ref(peer).label
    if directory.guest(peer) != nil { return "the page of \(label) has not fetched it" }
    return sender.connections[peer]?.storageProblem.map { "\(label) cannot store messages (\($0))" }
      ?? (directory.state(of: peer) == .connected ? "\(label) has not confirmed it" : "\(label) is not in reach")
  }
}
