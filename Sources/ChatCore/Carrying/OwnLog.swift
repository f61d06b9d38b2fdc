/// Signs what we write in a room, so that any member can pass it on.
///
/// Each run of the service begins logs of its own. A restored backup therefore never signs one number twice.
struct OwnLog {
  let tx: Transaction

  private var cryptography: any Cryptography { tx.shared.cryptography }

  /// For items that have just been stored under these keys.
  func append(_ items: [(key: Int64, item: Item)], in room: Room) throws {
    guard !items.isEmpty else { return }
    let (log, previous, readers) = try openLog(in: room)
    let sharesHistory = try tx.directory.authority(of: room).sharesHistory
    // A gap is shown above a message, so a correction leaves the citing to the next one.
    let citations = try (items[0].item.kind.isCorrection ? [] : tx.database.logs.takeUncited(in: room)).filter {
      $0.position.log != log.id
    }
    .prefix(EntryContent.mostCitations).map { cited in
      let outsiders = sharesHistory ? [] : readers.indices.filter { !cited.readers.contains(readers[$0]) }
      return EntryContent.Citation(author: cited.author, position: cited.position, outsiders: outsiders)
    }
    let contents = items.enumerated().map {
      ($1.key as Int64?, EntryContent($1.item, citing: $0 == 0 ? citations : []))
    }
    try sign(contents, after: previous, in: log, of: room)
  }

  /// Offers files to the room's readers. `hashes` has each one's `Resource.contentHash`.
  func offer(_ files: [SourceFile], hashes: [[UInt8]], in room: Room) throws -> [RoomFile] {
    guard !hashes.isEmpty else { return [] }
    var offered: [RoomFile] = []
    try append(in: room) { log in
      offered = hashes.map { RoomFile(id: tx.shared.ids.bytes(RoomFile.idBytes), hash: $0, log: log) }
      return zip(offered, files).map { .offer($0, name: $1.name, size: $1.size, entries: $1.entries) }
    }
    return offered
  }

  /// Tells the other side of a room's file how our side has ended, where a stream may never do so.
  func noteEnd(of transfer: Transfer) throws {
    guard transfer.roomFile != nil, transfer.status.isFinal, case let directory = try tx.directory,
      let room = directory.room(transfer.room), directory.isPartner(transfer.peer, in: room.id),
      transfer.isOutgoing
        ? transfer.reason == .cancelledByUs
        : transfer.reason != .withdrawnBySender && !directory.isNeighbour(transfer.peer)
    else { return }
    let outcome: FileNote.Outcome = [.done: .saved, .declined: .declined][transfer.status] ?? .failed
    try append(in: room) { _ in [.end(transfer: transfer.id, outcome)] }
  }

  /// From now on we pass on only that the item has been withdrawn. A member who has it already still passes it on,
  /// unless it is given what this returns. Nil if the item is in no log.
  @discardableResult
  func withdraw(_ item: Int64, in room: Room) throws -> Reference.Withdrawal? {
    guard let entry = try tx.database.logs.entry(ofItem: item) else { return nil }
    let empty = entry.isWithdrawn ? entry : entry.withdrawn(by: cryptography, signature: cryptography.signature)
    if !entry.isWithdrawn { try tx.database.logs.replace(with: empty, in: room) }
    return Reference.Withdrawal(of: empty)
  }

  private func append(in room: Room, notes: (LogID) -> [FileNote]) throws {
    let (log, previous, _) = try openLog(in: room)
    try sign(notes(log.id).map { (nil, $0.content) }, after: previous, in: log, of: room)
    tx.tellSender(.carry(.notesAdded(LogRef(room: room.id, log: log.id), after: log.length)))
  }

  private func sign(
    _ contents: [(item: Int64?, EntryContent)], after first: [UInt8], in opened: StoredLog, of room: Room
  )
    throws
  {
    var (log, previous) = (opened, first)
    for (item, content) in contents {
      var entry = SignedEntry(at: LogPosition(log.id, log.length + 1), after: previous, content: content.encoded)
      previous = entry.hash(by: cryptography)
      entry.signature = cryptography.signature(of: entry.statement(hash: previous))
      try tx.database.logs.append(entry, hash: previous, item: item, to: &log, at: tx.now.date)
      if item != nil, !content.item.kind.isCorrection { log.lastMessage = log.length }
    }
    try tx.database.logs.store(log)
    tx.tellSender(.carry(.grown(LogRef(room: room.id, log: log.id), length: log.length, from: nil)))
  }

  /// Returns it with what its next entry follows.
  private func openLog(in room: Room) throws -> (StoredLog, previous: [UInt8], readers: [[UInt8]]) {
    let directory = try tx.directory
    let readers = ([tx.shared.ownID] + directory.recipients(in: room).map(\.id)).sorted().map {
      directory.reader($0, in: room)
    }
    if let open = tx.shared.openLogs[room.id], open.readers == readers,
      let log = try tx.database.logs.log(open.id, in: room)
    {
      return (log, log.head, readers)
    }
    let header = LogHeader(
      room: room.id, authorKey: cryptography.publicKey, nonce: tx.shared.ids.item(), readers: readers)
    let id = LogID(cryptography.sha256(header.encoded).prefix(Size.name))
    tx.shared.openLogs[room.id] = (id, readers)
    return (try tx.database.logs.add(id, header: header, by: tx.shared.ownID, in: room), header.encoded, readers)
  }
}
