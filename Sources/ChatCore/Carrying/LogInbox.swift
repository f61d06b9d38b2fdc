/// Checks the entries of one batch, adds them to their logs and stores their messages. Call `finish` after the last.
struct LogInbox {
  private struct Growth {
    let room: Room
    let author: StoredPeer
    let source: PeerID
    var log: StoredLog
  }

  private(set) var fileNews: [FileNews] = []
  private let tx: Transaction
  private var grown: [LogRef: Growth] = [:]
  private var citing: [(content: EntryContent, log: LogID, author: StoredPeer, room: Room)] = []

  init(tx: Transaction) { self.tx = tx }

  private var cryptography: any Cryptography { tx.shared.cryptography }

  /// An entry that cannot be taken now is left out. It comes again from another member, or from its author's outbox.
  mutating func receive(
    _ entry: SignedEntry, in room: Room, from source: StoredPeer, via: String, _ items: inout ItemWriter
  ) throws {
    let (ref, number) = (LogRef(room: room.id, log: entry.position.log), entry.position.number)
    let known = try grown[ref]?.log ?? tx.database.logs.log(ref.log, in: room)
    let header = try known == nil ? header(in: entry, of: room, from: source.id) : nil
    guard (1...(known?.length ?? 0) + 1).contains(number), let key = known?.authorKey ?? header?.authorKey,
      let author = try grown[ref]?.author ?? author(known?.author ?? cryptography.id(of: key), in: room),
      try tx.directory.authority(of: room).allows(entry.position, by: author.id)
    else { return }
    let hash = entry.hash(by: cryptography)
    let held = try known.flatMap { number <= $0.length ? try tx.database.logs.entry(number, of: $0) : nil }
    let contradicts = held != nil || number > 1 && entry.previous != known?.head
    guard held?.hash(by: cryptography) != hash,
      try !contradicts || tx.directory.authority(of: room).removals[author.id] == nil,
      // The link has proved an author who brings its own, and checking would take longer than all the rest.
      source.id == author.id && !contradicts
        || cryptography.isSignature(entry.signature, of: entry.statement(hash: hash), by: key),
      try items.quota.allows(entry.storedBytes, from: author)
    else { return }

    let content = entry.isWithdrawn ? nil : try? EntryContent(decoding: entry.content)
    let note = content.flatMap(FileNote.init)
    let outcome =
      try entry.isWithdrawn || note != nil
      ? nil : store(content, by: author, in: room, from: source.id, via: via, &items)
    guard outcome != .overQuota,
      var log = try known ?? header.map({ try tx.database.logs.add(ref.log, header: $0, by: author.id, in: room) })
    else { return }
    // Two entries under one number are the better proof, as they show both texts.
    guard !log.isForked else { return held == nil ? () : try tx.database.logs.markForked(&log, by: entry) }
    if known == nil { tx.tellSender(.carry(.added(ref))) }
    items.quota.charge(entry.storedBytes, to: author)
    if contradicts {
      try tx.database.logs.markForked(&log, by: entry)
      let news =
        "\(try tx.label(author.id)) has told members of +\(room.name) different things. Both versions are kept."
      tx.emit(.publish(.roomNews(room: room.name, news)))
      tx.tellSender(.carry(.forked(ref)))
    } else {
      if outcome == nil, log.storedLength == log.length { log.storedLength += 1 }
      try tx.database.logs.append(entry, hash: hash, to: &log)
      if outcome == nil, let content, note == nil {
        log.lastMessage = log.length
        if !content.citations.isEmpty { citing.append((content, log.id, author, room)) }
      }
      // Shared history holds no files.
      if let note,
        try tx.database.logs.log(log.id, in: room, for: tx.directory.reader(tx.shared.ownID, in: room)) != nil
      {
        fileNews.append(.note(note, by: author.id, in: room.id))
      }
    }
    grown[ref] = Growth(room: room, author: author, source: source.id, log: log)
  }

  func finish(_ items: inout ItemWriter) throws {
    for (ref, growth) in grown.sorted(by: { $0.key < $1.key }) {
      try tx.database.logs.store(growth.log)
      try tx.database.gaps.close(filledBy: growth.log, in: growth.room)
      try tx.database.memberNotes.noteCarries(true, growth.author, in: growth.room)
      try CarriedReceipts(tx: tx).noteGrowth(of: growth.log, in: growth.room)
      tx.tellSender(.carry(.grown(ref, length: growth.log.length, from: growth.source)))
    }
    for (content, log, author, room) in citing {
      let missing = try content.citations.filter { try isMissing($0, in: room) }
      guard !missing.isEmpty, let key = try items.key(of: content.item, in: .room(room), from: author) else { continue }
      let own = try tx.database.logs.readers(of: log, in: room).firstIndex(
        of: tx.directory.reader(tx.shared.ownID, in: room))
      for citation in missing where own.map(citation.outsiders.contains) != true {
        try tx.database.gaps.add(citation, above: key, in: room)
        items.quota.charge(UsageTable.rowBytes / 2, to: author)
      }
    }
  }

  /// Nil unless the entry opens a log of this room that we may read.
  private func header(in entry: SignedEntry, of room: Room, from source: PeerID) throws -> LogHeader? {
    guard entry.position.number == 1, cryptography.sha256(entry.previous).starts(with: entry.position.log),
      let header = LogHeader(decoding: entry.previous), header.room == room.id
    else { return nil }
    // While we are still joining, we do not know the epoch under which the author lists us.
    let own = try tx.directory.limit(for: tx.shared.ownID, in: room)
    return own.map(header.readers.contains) != false || cryptography.id(of: header.authorKey) == source ? header : nil
  }

  /// Nil unless it is or was a member whose messages we take.
  private func author(_ id: PeerID, in room: Room) throws -> StoredPeer? {
    try tx.directory.members(of: room).first { $0.peer.id == id && $0.epoch > 0 && !$0.peer.isBlocked }?.peer
  }

  /// Returns why the message is not stored; nil if it is.
  private func store(
    _ content: EntryContent?, by author: StoredPeer, in room: Room, from source: PeerID, via: String,
    _ items: inout ItemWriter
  ) throws -> Record.Refusal? {
    guard let content, content.isOfKnownKind else { return .unknownKind }
    var item = content.item
    item.room = room.id
    if let refusal = try items.store(item, in: .room(room), by: author, via: via) { return refusal }
    if source != author.id { tx.tellSender(.answer(.receipt(item.ref), to: author.id)) }
    return nil
  }

  private func isMissing(_ citation: EntryContent.Citation, in room: Room) throws -> Bool {
    let log = try tx.database.logs.log(citation.position.log, in: room)
    return try citation.author != tx.shared.ownID && log?.isForked != true
      && log?.length ?? 0 < citation.position.number
      && tx.directory.authority(of: room).allows(citation.position, by: citation.author)
  }
}
