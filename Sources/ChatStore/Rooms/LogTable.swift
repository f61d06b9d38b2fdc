/// As much of one log as we hold: its entries from the first to `length`, with none missing.
package struct StoredLog: Sendable {
  package let key: Int64
  package let id: LogID
  package let author: PeerID
  package let authorKey: [UInt8]
  package var length: Int64 = 0
  /// The hash of the last entry.
  package var head: [UInt8] = []
  /// Up to here every message is stored. It stays behind `length` after one that we carry and cannot read.
  package var storedLength: Int64 = 0
  /// Its author has signed two chains, and nothing more is added.
  package var isForked: Bool = false
  package var receiptDigest: UInt32 = 0
  /// The number of the last entry that has a place in the history.
  package var lastMessage: Int64 = 0

  package var position: LogPosition { LogPosition(id, length) }
}

/// The logs of rooms, ours and others', with their entries as they were signed.
package struct LogTable {
  private static let select: String =
    "SELECT key, id, author, author_key, length, head, stored_length, fork NOTNULL, receipt_digest, last_message FROM logs"
  private static let selectEntry: String =
    "SELECT logs.id, number, previous, is_withdrawn, content, signature, written FROM entries JOIN logs ON logs.key = log"

  let database: Database

  package func add(_ id: LogID, header: LogHeader, by author: PeerID, in room: Room) throws -> StoredLog {
    try database.run(
      "INSERT INTO logs (room, id, author, author_key, readers) VALUES (?, ?, ?, ?, ?)", room.key, id,
      author.description, header.authorKey, header.readers.flatMap(\.self))
    return StoredLog(key: database.lastInsertedKey, id: id, author: author, authorKey: header.authorKey)
  }

  /// With a `reader`, only if it is one of the log's.
  package func log(_ id: LogID, in room: Room, for reader: [UInt8]? = nil) throws -> StoredLog? {
    try database.rows(
      "\(Self.select) WHERE room = ?1 AND id = ?2 AND (?3 ISNULL OR instr(readers, ?3))", room.key, id, reader,
      read: Self.read
    ).first
  }

  /// Those that both may read, by ID. Nil stands for a reader of all.
  package func logs(in room: Room, for one: [UInt8]?, and other: [UInt8]?) throws -> [StoredLog] {
    try database.rows(
      """
      \(Self.select) WHERE room = ?1 AND (?2 ISNULL OR instr(readers, ?2)) AND (?3 ISNULL OR instr(readers, ?3))
      ORDER BY id
      """, room.key, one, other, read: Self.read)
  }

  /// Newest first.
  package func logs(by author: PeerID, in room: Room, limit: Int) throws -> [StoredLog] {
    try database.rows(
      "\(Self.select) WHERE room = ? AND author = ? ORDER BY key DESC LIMIT ?", room.key, author.description, limit,
      read: Self.read)
  }

  /// The last message of each log that has got one since the last call, newest log first.
  package func takeUncited(in room: Room) throws -> [(author: PeerID, position: LogPosition, readers: Set<[UInt8]>)] {
    let isUncited = "room = ? AND last_message > last_cited"
    let found = try database.rows(
      "SELECT author, id, last_message, readers FROM logs WHERE \(isUncited) ORDER BY key DESC", room.key
    ) { row in
      (try row.parsed(0) { PeerID($0) }, LogPosition(row.blob(1), row.integer(2)), Set(Self.readers(in: row.blob(3))))
    }
    try database.run("UPDATE logs SET last_cited = last_message WHERE \(isUncited)", room.key)
    return found
  }

  /// In the header's order.
  package func readers(of id: LogID, in room: Room) throws -> [[UInt8]] {
    try database.rows("SELECT readers FROM logs WHERE room = ? AND id = ?", room.key, id) {
      Self.readers(in: $0.blob(0))
    }.first ?? []
  }

  /// Adds the next entry. Only for our own is `item` given. Call `store` after the last.
  package func append(_ entry: SignedEntry, hash: [UInt8], item: Int64? = nil, to log: inout StoredLog, at time: Int64)
    throws
  {
    try database.run(
      """
      INSERT INTO entries (log, number, item, previous, is_withdrawn, content, signature, written)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?)
      """, log.key, entry.position.number, item, entry.previous, entry.isWithdrawn, entry.content, entry.signature,
      max(time - entry.age, 0))
    (log.length, log.head) = (entry.position.number, hash)
  }

  package func store(_ log: StoredLog) throws {
    try database.run(
      "UPDATE logs SET length = ?, head = ?, stored_length = ?, last_message = ? WHERE key = ?", log.length, log.head,
      log.storedLength, log.lastMessage,
      log.key)
  }

  package func entry(_ number: Int64, of log: StoredLog) throws -> SignedEntry? {
    try database.rows("\(Self.selectEntry) WHERE log = ? AND number = ?", log.key, number, read: Self.entry).first
  }

  /// The entry of one of our own items.
  package func entry(ofItem key: Int64) throws -> SignedEntry? {
    try database.rows("\(Self.selectEntry) WHERE item = ?", key, read: Self.entry).first
  }

  /// Keys follow the order of arrival, across all logs.
  package func entryKeys(of log: StoredLog, in numbers: ClosedRange<Int64>) throws -> [Int64] {
    try database.rows(
      "SELECT key FROM entries WHERE log = ? AND number BETWEEN ? AND ?", log.key, numbers.lowerBound,
      numbers.upperBound
    ) { $0.integer(0) }
  }

  /// With the age that it has at `time`.
  package func entry(withKey key: Int64, in room: Room, at time: Int64) throws -> SignedEntry? {
    try database.rows("\(Self.selectEntry) WHERE entries.key = ? AND room = ?", key, room.key) { row in
      var entry = Self.entry(in: row)
      entry.age = max(time - (row.optionalInteger(6) ?? time), 0)
      return entry
    }.first
  }

  /// Puts an entry's withdrawal in its place.
  package func replace(with withdrawal: SignedEntry, in room: Room) throws {
    try database.run(
      """
      UPDATE entries SET is_withdrawn = 1, content = ?, signature = ?
      WHERE log = (SELECT key FROM logs WHERE room = ? AND id = ?) AND number = ?
      """, withdrawal.content, withdrawal.signature, room.key, withdrawal.position.log, withdrawal.position.number)
  }

  /// Keeps an entry that contradicts the log's, as proof.
  package func markForked(_ log: inout StoredLog, by entry: SignedEntry) throws {
    var writer = ByteWriter()
    entry.write(to: &writer)
    try database.run("UPDATE logs SET fork = ? WHERE key = ?", writer.bytes, log.key)
    log.isForked = true
  }

  /// Two signed entries that cannot be in one chain.
  package func proofOfFork(in log: StoredLog) throws -> [SignedEntry] {
    var reader = ByteReader(
      try database.rows("SELECT fork FROM logs WHERE key = ?", log.key) { $0.blob(0) }.first ?? [])
    guard let other = try? SignedEntry(from: &reader) else { return [] }
    return [try entry(min(other.position.number, log.length), of: log), other].compactMap(\.self)
  }

  package func authorsOfForks(in room: Room) throws -> Set<PeerID> {
    Set(try database.rows("\(Self.select) WHERE room = ? AND fork NOTNULL", room.key, read: Self.read).map(\.author))
  }

  private static func readers(in bytes: [UInt8]) -> [[UInt8]] {
    stride(from: 0, to: bytes.count, by: LogHeader.readerBytes).map {
      Array(bytes[$0...].prefix(LogHeader.readerBytes))
    }
  }

  private static func read(_ row: Row) throws -> StoredLog {
    StoredLog(
      key: row.integer(0), id: row.blob(1), author: try row.parsed(2) { PeerID($0) }, authorKey: row.blob(3),
      length: row.integer(4), head: row.blob(5), storedLength: row.integer(6), isForked: row.integer(7) != 0,
      receiptDigest: UInt32(truncatingIfNeeded: row.integer(8)), lastMessage: row.integer(9))
  }

  private static func entry(in row: Row) -> SignedEntry {
    var entry = SignedEntry(at: LogPosition(row.blob(0), row.integer(1)), after: row.blob(2), content: row.blob(4))
    (entry.isWithdrawn, entry.signature) = (row.integer(3) != 0, row.blob(5))
    return entry
  }
}
