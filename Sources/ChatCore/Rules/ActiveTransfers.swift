/// The transfers that are unfinished or still need a withdrawal, with their progress. Every change goes through here.
package struct ActiveTransfers {
  /// A transfer that has a stream just now.
  private enum Stream {
    case offered
    case moving(bytes: Int)
  }

  private static let mostListedFinished: Int = 100

  /// Oldest first.
  private(set) var all: [Transfer]
  private var streams: [String: Stream] = [:]

  init(_ database: Database) throws { all = try database.transfers.active() }

  package var unfinished: [Transfer] { all.filter { !$0.status.isFinal } }

  func unfinished(_ id: String) -> Transfer? { all.first { $0.id == id && !$0.status.isFinal } }

  func list(in tx: Transaction) throws -> [FileSummary] {
    try tx.database.transfers.recent(limit: Self.mostListedFinished).map { try summary(of: $0, in: tx.directory) }
  }

  package func summary(of transfer: Transfer, in directory: Directory) -> FileSummary {
    var summary = directory.summary(of: transfer)
    guard !transfer.status.isFinal else { return summary }
    switch streams[transfer.id] {
    case .moving(let bytes): (summary.status, summary.doneBytes) = (.moving, bytes)
    case .offered: if transfer.isOutgoing { summary.status = .offered }
    case nil:
      let isInReach = directory.state(of: transfer.peer) == .connected
      summary.reason = isInReach ? "waiting for its turn" : "\(summary.peer.label) is not in reach"
    }
    return summary
  }

  mutating func forget(_ conversation: Conversation) {
    all.removeAll { $0.room == conversation.room?.id && ($0.room != nil || $0.peer.description == conversation.id) }
  }

  /// Returns whether the status is news. A finished transfer leaves the list.
  fileprivate mutating func keep(_ transfer: Transfer, isNew: Bool) -> Bool {
    let index = isNew ? nil : all.firstIndex { $0.id == transfer.id }
    let before = index.map { all.remove(at: $0) }
    if !transfer.status.isFinal || transfer.needsWithdrawal { all.insert(transfer, at: index ?? all.count) }
    return transfer.status != before?.status && transfer.status != .queued
  }

  fileprivate func progress(of id: String) -> Int? { if case .moving(let bytes) = streams[id] { bytes } else { nil } }

  fileprivate mutating func setStream(_ id: String, isOpen: Bool) { streams[id] = isOpen ? .offered : nil }

  /// Progress comes from another thread, so it may be late or out of order.
  fileprivate mutating func advance(_ id: String, to bytes: Int) -> Bool {
    guard streams[id] != nil, bytes > progress(of: id) ?? -1 else { return false }
    streams[id] = .moving(bytes: bytes)
    return true
  }
}

extension Transaction {
  /// A change of status is an event.
  func store(_ transfer: Transfer, isNew: Bool = false) throws {
    try database.transfers.store(transfer)
    guard shared.transfers.keep(transfer, isNew: isNew), let peer = try directory.stored(transfer.peer) else { return }
    try events.append(.file, peer: peer, in: directory.room(transfer.room), transfer: transfer)
  }

  /// Does nothing to one that is finished already.
  @discardableResult
  func changeTransfer(_ id: String, _ edit: (inout Transfer) -> Void) throws -> Transfer? {
    guard var transfer = shared.transfers.unfinished(id) else { return nil }
    transfer.doneBytes = shared.transfers.progress(of: id) ?? transfer.doneBytes
    edit(&transfer)
    if transfer.status == .done { transfer.doneBytes = transfer.size }
    try store(transfer)
    return transfer
  }

  func noteStreamOpened(of id: String) throws {
    shared.transfers.setStream(id, isOpen: true)
    if shared.transfers.unfinished(id)?.isOutgoing == true { try publishProgress(of: id) }
  }

  func noteProgress(of id: String, bytes: Int) throws {
    if shared.transfers.advance(id, to: bytes) { try publishProgress(of: id) }
  }

  /// Stores how far it got, and restarts the time until it expires.
  func noteStreamEnded(of id: String) throws {
    if shared.transfers.progress(of: id) != nil { try changeTransfer(id) { $0.time = now.date } }
    shared.transfers.setStream(id, isOpen: false)
  }

  private func publishProgress(of id: String) throws {
    guard let transfer = shared.transfers.unfinished(id) else { return }
    emit(.publish(.file(seq: nil, shared.transfers.summary(of: transfer, in: try directory))))
  }
}
