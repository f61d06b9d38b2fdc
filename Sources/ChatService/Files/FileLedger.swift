import ChatControl
import ChatStore
import Earshot

/// The record of every transfer: on disk, and for those under way also in memory. Each change is an event.
@MainActor
final class FileLedger {
  private static let listedFinished: Int = 100

  private let database: Database
  private let table: TransferTable
  private let directory: Directory
  private let hub: EventHub
  /// Oldest first.
  private(set) var unsettled: [Transfer]
  /// Those that have a stream just now, with their progress once they move.
  private var live: [String: Int?] = [:]

  init(database: Database, directory: Directory, hub: EventHub) throws {
    (self.database, self.directory, self.hub) = (database, directory, hub)
    table = TransferTable(database)
    unsettled = try table.unsettled()
  }

  /// Nil once it is finished.
  func open(_ id: String) -> Transfer? { unsettled.first { $0.id == id && !$0.status.isFinal } }

  func stored(_ id: String) throws -> Transfer? { try table.transfer(id) }

  func resolve(_ typed: String) throws -> Transfer {
    if let exact = try table.transfer(typed.lowercased()) { return exact }
    let matches = typed.isEmpty ? [] : try table.transfers(startingWith: typed.lowercased())
    guard matches.count == 1 else {
      let fault = matches.isEmpty ? "there is no transfer" : "several transfers start with"
      throw Failure(.usage, "\(fault) \"\(typed)\"; `earshot files` lists their IDs")
    }
    return matches[0]
  }

  func list() throws -> [FileSummary] { try table.recent(limit: Self.listedFinished).map(summary) }

  /// All of them are stored, or none.
  func store(_ transfers: [Transfer]) throws {
    let before = Dictionary(unsettled.map { ($0.id, $0.status) }) { first, _ in first }
    try database.transaction {
      for transfer in transfers {
        try table.store(transfer)
        guard transfer.status != before[transfer.id], transfer.status != .queued,
          let peer = directory.stored(transfer.peer)
        else { continue }
        try EventTable(database).append(.file, peer: peer, in: directory.room(transfer.room), transfer: transfer)
      }
    }
    for transfer in transfers {
      let index = before[transfer.id] == nil ? nil : unsettled.firstIndex { $0.id == transfer.id }
      if let index { unsettled[index] = transfer } else { unsettled.append(transfer) }
    }
    unsettled.removeAll { $0.status.isFinal && !$0.owesWord }
    hub.noteStoredEvents()
  }

  /// Does nothing to one that is finished already.
  func change(_ id: String, _ edit: (inout Transfer) -> Void) throws {
    guard var transfer = open(id) else { return }
    if case let bytes?? = live[id] { transfer.doneBytes = bytes }
    edit(&transfer)
    if transfer.status == .done { transfer.doneBytes = transfer.size }
    try store([transfer])
  }

  func finish(_ id: String, as status: Transfer.Status, _ reason: String? = nil, owesWord: Bool = false) throws {
    try change(id) { ($0.status, $0.reason, $0.owesWord) = (status, reason, owesWord) }
  }

  /// For changes that nobody waits on. What is not stored is repeated at the next connection.
  func attempt(_ change: () throws -> Void) {
    do { try change() } catch { hub.notice("A transfer cannot be recorded: \(error).", .error) }
  }

  func noteStream(of id: String) {
    live[id] = .some(nil)
    if open(id)?.isOutgoing == true { publish(id) }
  }

  /// Progress comes from another thread, so it may be late or out of order.
  nonisolated func progressHandler(for id: String) -> @Sendable (TransferProgress) -> Void {
    { progress in
      Task { @MainActor in
        guard let known = self.live[id], progress.doneBytes > known ?? -1 else { return }
        self.live[id] = progress.doneBytes
        self.publish(id)
      }
    }
  }

  func noteEndOfStream(of id: String) {
    if case _?? = live[id] { attempt { try change(id) { $0.time = millisecondsSince1970() } } }
    live[id] = nil
  }

  func summary(of transfer: Transfer) -> FileSummary {
    var summary = directory.summary(of: transfer)
    guard !transfer.status.isFinal else { return summary }
    switch live[transfer.id] {
    case let bytes??: (summary.status, summary.doneBytes) = (.moving, bytes)
    case .some(nil): if transfer.isOutgoing { summary.status = .offered }
    case nil:
      let isInReach = directory.state(of: transfer.peer) == .connected
      summary.reason = isInReach ? "waiting for its turn" : "\(summary.peer.label) is not in reach"
    }
    return summary
  }

  private func publish(_ id: String) {
    if let transfer = open(id) { hub.publish(.file(seq: nil, summary(of: transfer))) }
  }
}

extension Directory {
  /// As it is stored.
  func summary(of transfer: Transfer) -> FileSummary {
    let other = ref(transfer.peer)
    var summary = FileSummary(
      id: transfer.id, from: transfer.isOutgoing ? own : other, to: transfer.isOutgoing ? other : own,
      isOutgoing: transfer.isOutgoing, name: transfer.name, size: transfer.size,
      status: FileSummary.Status(rawValue: transfer.status.rawValue) ?? .failed)
    (summary.doneBytes, summary.reason, summary.room) = (transfer.doneBytes, transfer.reason, room(transfer.room)?.name)
    if transfer.isOutgoing || transfer.status == .done { summary.path = transfer.path }
    return summary
  }
}
