/// Which of our transfers to offer next on one connection.
struct FileQueue {
  /// The position of the last transfer that was offered in its turn.
  private var cursor: Int64 = 0
  /// Those that go ahead of the rest, in order.
  private var due: ArraySlice<String> = []
  private var dueIDs: Set<String> = []

  mutating func putFirst(_ id: String) { if dueIDs.insert(id).inserted { due.append(id) } }

  /// Up to `count` transfers, of which none is running.
  mutating func take(_ count: Int, for peer: StoredPeer, from table: TransferTable, isRunning: (String) -> Bool) throws
    -> [Transfer]
  {
    var (taken, held): ([Transfer], [String]) = ([], [])
    while taken.count < count, let id = due.popFirst() {
      dueIDs.remove(id)
      if isRunning(id) {
        held.append(id)
      } else if let transfer = try table.transfer(id), !transfer.status.isFinal || transfer.needsWithdrawal {
        taken.append(transfer)
      }
    }
    while taken.count < count, case let page = try table.outgoing(to: peer, after: cursor, limit: count - taken.count),
      let last = page.last
    {
      cursor = last.position
      held += page.map(\.transfer.id).filter(isRunning)
      taken += page.map(\.transfer).filter { new in !isRunning(new.id) && !taken.contains { $0.id == new.id } }
    }
    // Its attempt may be about to end with nothing done.
    for id in held { putFirst(id) }
    return taken
  }
}
