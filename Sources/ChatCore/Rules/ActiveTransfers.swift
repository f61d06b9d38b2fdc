/// What the database does not say of unfinished transfers: which have a stream, and how far that has got.
package struct ActiveTransfers {
  /// A transfer that has a stream just now.
  private enum Stream {
    case offered
    case moving(bytes: Int, at: Instant)
  }

  private static let mostListedFinished: Int = 100
  private static let mostInOverview: Int = 64
  /// Longer than the slowest link takes from one report of progress to the next.
  private static let stallTime: Duration = .seconds(15)

  private var streams: [String: Stream] = [:]
  /// Counts of what peers have offered and is unfinished, since each new offer needs them.
  private(set) var incomingByPeer: [PeerID: Int] = [:]
  private(set) var incomingInRooms: Int = 0
  package private(set) var unfinishedCount: Int = 0

  init(_ database: Database) throws { for transfer in try database.transfers.unfinished() { count(transfer, by: 1) } }

  func list(in tx: Transaction) throws -> [FileSummary] {
    try tx.database.transfers.recent(limit: Self.mostListedFinished).map { try summary(of: $0, in: tx) }
  }

  /// Those with a stream, and the oldest others. There can be thousands, and a chat asks after every change.
  package func overview(of database: Database, in directory: Directory, at now: Instant) throws -> [FileSummary] {
    let oldest = try database.transfers.unfinished(limit: Self.mostInOverview)
    let others = try Set(streams.keys).subtracting(oldest.map(\.id)).sorted().compactMap(database.transfers.transfer)
    return (oldest + others).filter { !$0.status.isFinal }.map { summary(of: $0, in: directory, at: now) }
  }

  func summary(of transfer: Transfer, in tx: Transaction) throws -> FileSummary {
    summary(of: transfer, in: try tx.directory, at: tx.now.instant)
  }

  private func summary(of transfer: Transfer, in directory: Directory, at now: Instant) -> FileSummary {
    var summary = directory.summary(of: transfer)
    guard !transfer.status.isFinal else { return summary }
    if directory.guest(transfer.peer) != nil {
      (summary.status, summary.reason) = (.offered, "\(summary.peer.label) has not downloaded it yet")
      return summary
    }
    let isInReach = directory.state(of: transfer.peer) == .connected
    switch streams[transfer.id] {
    case .moving(let bytes, let time):
      (summary.status, summary.doneBytes) = (.moving, bytes)
      // Another member may be bringing a room's file. After the last byte, the receiver checks it.
      let isCutOff = !isInReach && (transfer.roomFile == nil || transfer.isOutgoing)
      summary.isStalled = isCutOff || now - time > Self.stallTime && bytes < transfer.size
      if isCutOff { summary.reason = "\(summary.peer.label) is not in reach" }
    case .offered:
      if transfer.isOutgoing { summary.status = .offered }
      summary.isStalled = summary.status == .moving
    case nil:
      summary.isStalled = transfer.status == .moving
      if isInReach, transfer.status == .offered { break }
      let isCarried = transfer.roomFile != nil && transfer.status == .moving
      summary.reason =
        isInReach
        ? "waiting for its turn"
        : "\(summary.peer.label) is not in reach\(isCarried ? "; any member who has it can bring it" : "")"
    }
    return summary
  }

  fileprivate mutating func count(_ transfer: Transfer, by change: Int) {
    unfinishedCount += change
    guard !transfer.isOutgoing else { return }
    incomingByPeer[transfer.peer, default: 0] += change
    if transfer.room != nil { incomingInRooms += change }
  }

  func progress(of id: String) -> Int? { if case .moving(let bytes, _) = streams[id] { bytes } else { nil } }

  fileprivate mutating func setStream(_ id: String, isOpen: Bool) { streams[id] = isOpen ? .offered : nil }

  /// Progress comes from another thread, so it may be late or out of order.
  fileprivate mutating func advance(_ id: String, to bytes: Int, at now: Instant) -> Bool {
    guard streams[id] != nil, bytes > progress(of: id) ?? -1 else { return false }
    streams[id] = .moving(bytes: bytes, at: now)
    return true
  }
}

extension Transaction {
  func unfinishedTransfer(_ id: String) throws -> Transfer? {
    try database.transfers.transfer(id).flatMap { $0.status.isFinal ? nil : $0 }
  }

  /// The transfers that can take an answer. Without `all`, it throws unless there is just one.
  func transferIDs(taking answer: FileAnswer, all: Bool) throws -> [String] {
    let open = try database.transfers.unfinished().filter {
      answer == .cancel || !$0.isOutgoing && $0.status == .offered
    }
    guard all || open.count == 1 else {
      let choice = "\(open.count) transfers can take that answer; give an ID from `earshot files`, or --all"
      throw Failure(.usage, open.isEmpty ? "no transfer waits for that answer; `earshot files` lists them" : choice)
    }
    return open.map(\.id)
  }

  /// A change of status is an event. A new transfer has had no status `before`.
  func store(_ transfer: Transfer, before: Transfer.Status?) throws {
    try database.transfers.store(transfer)
    guard transfer.status != before else { return }
    if before == nil || transfer.status.isFinal { shared.transfers.count(transfer, by: before == nil ? 1 : -1) }
    try OwnLog(tx: self).noteEnd(of: transfer)
    guard transfer.status != .queued, let peer = try directory.stored(transfer.peer) else { return }
    try events.append(.file, peer: peer, in: directory.room(transfer.room), transfer: transfer)
  }

  /// Does nothing to one that is finished already.
  @discardableResult
  func changeTransfer(_ id: String, _ edit: (inout Transfer) -> Void) throws -> Transfer? {
    guard var transfer = try unfinishedTransfer(id) else { return nil }
    let before = transfer.status
    transfer.doneBytes = shared.transfers.progress(of: id) ?? transfer.doneBytes
    edit(&transfer)
    if transfer.status == .done { transfer.doneBytes = transfer.size }
    try store(transfer, before: before)
    return transfer
  }

  func noteStreamOpened(of id: String) throws {
    shared.transfers.setStream(id, isOpen: true)
    if try unfinishedTransfer(id)?.isOutgoing == true { try publishProgress(of: id) }
  }

  func noteProgress(of id: String, bytes: Int) throws {
    if shared.transfers.advance(id, to: bytes, at: now.instant) { try publishProgress(of: id) }
  }

  /// Stores how far it got, and restarts the time until it expires.
  func noteStreamEnded(of id: String) throws {
    if shared.transfers.progress(of: id) != nil {
      try changeTransfer(id) { ($0.time, $0.status) = (now.date, $0.isOutgoing ? .queued : $0.status) }
    }
    shared.transfers.setStream(id, isOpen: false)
  }

  private func publishProgress(of id: String) throws {
    guard let transfer = try unfinishedTransfer(id) else { return }
    emit(.publish(.file(seq: nil, try shared.transfers.summary(of: transfer, in: self))))
  }
}
