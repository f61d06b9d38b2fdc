/// Checks the entries of one batch, adds them to their logs and stores their messages. Call `finish` after the last.
struct LogInbox {
  private struct Growth {
    let room: Room
    let author: StoredPeer
    var source: PeerID
    var log: StoredLog
    /// Among the log's readers; nil if we have it only as shared history.
    let ownPlace: Int?
    /// The members who may not read it, each with the clock from which on messages are meant for it.
    let leftOut: [(id: PeerID, firstClock: Int64)]
  }

  /// Where an entry belongs.
  private struct Place {
    enum Log {
      case known(StoredLog)
      case new(LogHeader)
    }

    let log: Log
    let author: StoredPeer
    let authorKey: [UInt8]
    /// What we hold under its number.
    var held: SignedEntry?
    /// Whether it is in another chain than ours, unless it is `held` itself.
    var contradicts: Bool = false
  }

  private(set) var fileNews: [FileNews] = []
  private let tx: Transaction
  private var grown: [LogRef: Growth] = [:]
  private var citing: [(item: Int64, citations: [EntryContent.Citation], log: LogRef)] = []

  init(tx: Transaction) { self.tx = tx }

  private var cryptography: any Cryptography { tx.shared.cryptography }

  /// Returns whether its log now holds it, or has it as proof of a fork. An entry that cannot be taken now comes again
  /// from another member, or from its author's outbox.
  @discardableResult
  mutating func receive(
    _ entry: SignedEntry, in room: Room, from source: StoredPeer, via: String, _ items: inout ItemWriter
  ) throws -> Bool {
    let ref = LogRef(room: room.id, log: entry.position.log)
    guard let place = try place(of: entry, in: room, from: source.id) else { return false }
    let (author, hash) = (place.author, entry.hash(by: cryptography))
    guard place.held?.hash(by: cryptography) != hash else { return true }
    guard try !place.contradicts || tx.directory.authority(of: room).removals[author.id] == nil,
      cryptography.isSignature(entry.signature, of: entry.statement(hash: hash), by: place.authorKey),
      try items.quota.allows(entry.storedBytes, from: author)
    else { return false }

    let content = entry.isWithdrawn ? nil : try? EntryContent(decoding: entry.content)
    let note = content.flatMap(FileNote.init)
    let holdsMessage = !entry.isWithdrawn && note == nil
    let refusal =
      try holdsMessage ? store(content, age: entry.age, by: author, in: room, from: source.id, via: via, &items) : nil
    guard refusal != .overQuota else { return false }
    var growth = try grown[ref] ?? begin(place, ref.log, in: room, from: source.id)
    guard !growth.log.isForked else {
      // Two entries under one number are the better proof, as they show both texts.
      if place.held != nil { try tx.database.logs.markForked(&growth.log, by: entry) }
      return true
    }
    items.quota.charge(entry.storedBytes, to: author)
    if place.contradicts {
      try expose(&growth, by: entry)
    } else {
      if refusal == nil, growth.log.storedLength == growth.log.length { growth.log.storedLength += 1 }
      try tx.database.logs.append(entry, hash: hash, to: &growth.log, at: tx.now.date)
      if holdsMessage, refusal == nil, let content { try noteMessage(content, in: &growth, &items) }
      // Shared history holds no files.
      if let note, growth.ownPlace != nil { fileNews.append(.note(note, by: author.id, in: room.id, age: entry.age)) }
    }
    growth.source = source.id
    grown[ref] = growth
    return true
  }

  func finish(_ items: inout ItemWriter) throws {
    for (ref, growth) in grown.sorted(by: { $0.key < $1.key }) {
      try tx.database.logs.store(growth.log)
      try tx.database.gaps.close(filledBy: growth.log, in: growth.room)
      try tx.database.memberNotes.noteCarries(true, growth.author, in: growth.room)
      try CarriedReceipts(tx: tx).noteGrowth(of: growth.log, in: growth.room)
      tx.tellSender(.carry(.grown(ref, length: growth.log.length, from: growth.source)))
    }
    for (item, citations, ref) in citing {
      guard let growth = grown[ref] else { continue }
      for citation in citations
      where try growth.ownPlace.map(citation.outsiders.contains) != true && isMissing(citation, in: growth.room) {
        try tx.database.gaps.add(citation, above: item, in: growth.room)
        items.quota.charge(UsageTable.rowBytes / 2, to: growth.author)
      }
    }
  }

  /// Nil unless it is the next of its log or an earlier one, by an author whose messages we take.
  private func place(of entry: SignedEntry, in room: Room, from source: PeerID) throws -> Place? {
    let (ref, number) = (LogRef(room: room.id, log: entry.position.log), entry.position.number)
    var place: Place
    if let log = try grown[ref]?.log ?? tx.database.logs.log(ref.log, in: room) {
      guard (1...log.length + 1).contains(number), let author = try grown[ref]?.author ?? author(log.author, in: room)
      else { return nil }
      place = Place(log: .known(log), author: author, authorKey: log.authorKey)
      if number <= log.length { place.held = try tx.database.logs.entry(number, of: log) }
      place.contradicts = place.held != nil || number > 1 && entry.previous != log.head
    } else {
      guard let header = try header(in: entry, of: room, from: source),
        let author = try author(cryptography.id(of: header.authorKey), in: room)
      else { return nil }
      place = Place(log: .new(header), author: author, authorKey: header.authorKey)
    }
    return try tx.directory.authority(of: room).allows(entry.position, by: place.author.id) ? place : nil
  }

  private func begin(_ place: Place, _ id: LogID, in room: Room, from source: PeerID) throws -> Growth {
    let log: StoredLog
    switch place.log {
    case .known(let known): log = known
    case .new(let header):
      log = try tx.database.logs.add(id, header: header, by: place.author.id, in: room)
      tx.tellSender(.carry(.added(LogRef(room: room.id, log: id))))
    }
    let (directory, readers) = (try tx.directory, try tx.database.logs.readers(of: id, in: room))
    let listed = Set(readers)
    let outsiders = directory.members(of: room).filter {
      $0.isIn && !listed.contains(LogHeader.reader($0.peer.id, epoch: $0.epoch))
    }
    let leftOut = try (directory.authority(of: room).sharesHistory ? [] : outsiders).map {
      ($0.peer.id, try tx.database.memberNotes.notes(on: $0.peer, in: room)?.firstClock ?? 0)
    }
    return Growth(
      room: room, author: place.author, source: source, log: log,
      ownPlace: readers.firstIndex(of: directory.reader(tx.shared.ownID, in: room)), leftOut: leftOut)
  }

  private func expose(_ growth: inout Growth, by entry: SignedEntry) throws {
    try tx.database.logs.markForked(&growth.log, by: entry)
    let (name, room) = (try tx.label(growth.author.id), growth.room)
    let news = "\(name) has told members of +\(room.name) different things. Both versions are kept."
    tx.emit(.publish(.roomNews(room: room.name, news)))
    tx.tellSender(.carry(.forked(LogRef(room: room.id, log: growth.log.id))))
  }

  /// For the log's last entry, whose message is stored.
  private mutating func noteMessage(_ content: EntryContent, in growth: inout Growth, _ items: inout ItemWriter) throws
  {
    guard !content.item.kind.isCorrection else { return }
    growth.log.lastMessage = growth.log.length
    guard let key = try items.key(of: content.item, in: .room(growth.room), from: growth.author) else { return }
    let leftOut = growth.leftOut.filter { $0.firstClock <= content.item.clock }.map(\.id)
    try tx.database.omissions.set(leftOut.isEmpty ? nil : .members(leftOut), of: key)
    items.quota.charge(leftOut.count * 2 * PeerID.byteCount, to: growth.author)
    if !content.citations.isEmpty {
      citing.append((key, content.citations, LogRef(room: growth.room.id, log: growth.log.id)))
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
    _ content: EntryContent?, age: Int64, by author: StoredPeer, in room: Room, from source: PeerID, via: String,
    _ items: inout ItemWriter
  ) throws -> Record.Refusal? {
    guard let content, content.isOfKnownKind else { return .unknownKind }
    var item = content.item
    (item.room, item.age) = (room.id, age)
    if let refusal = try items.store(item, in: .room(room), by: author, via: via) { return refusal }
    try items.noteEntry(of: item, by: author, in: room)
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
