import CSQLite
import EarshotLinux
import Glibc

/// One connection to SQLite, for one thread at a time. Values are always bound, never spliced into SQL.
package final class Database {
  /// Counting takes a global lock for each allocation.
  private static let configureOnce: Void = csqlite_stop_counting_memory()

  let path: String
  private(set) var handle: OpaquePointer?
  /// Whether the latest `transaction` has changed anything.
  package private(set) var hasWritten: Bool = false
  /// Lower than the latest for a reader of a database that no service has brought up to date yet.
  var version: Int = Schema.latestVersion
  private var isInTransaction: Bool = false
  private var loadedAddressBook: AddressBook?
  /// Those that have changed since `loadedAddressBook` was read.
  private var changedRooms: Set<RoomID> = []
  private var statements: [String: OpaquePointer] = [:]
  /// Nil for a connection that does not write to a file.
  private var fileGuard: FileGuard?
  private let wiper: PageWiper = PageWiper()

  /// Opens the service's own connection, creating and migrating the database as needed.
  package static func openForWriting(at path: String) throws -> Database {
    // SQLite gives its side files the permissions of this one.
    let descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else {
      throw EarshotError(.storage, "cannot write \(path): \(SystemError("open").reason); make it writable")
    }
    close(descriptor)
    // Closing a connection that may write would fold the log into a database that we then refuse.
    _ = try openForReading(at: path)
    let database = try Database(path: path, flags: SQLITE_OPEN_READWRITE)
    try database.prepareForWriting()
    try Schema.migrate(database)
    database.fileGuard = try FileGuard(for: database)
    return database
  }

  /// An empty one that lasts as long as this object.
  package static func inMemory(version: Int? = nil) throws -> Database {
    let database = try Database(path: "memory", flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY)
    try Schema.migrate(database, to: version ?? Schema.latestVersion)
    return database
  }

  /// Nil if nothing has been stored yet.
  package static func openForReading(at path: String) throws -> Database? {
    if access(path, F_OK) != 0 && errno == ENOENT { return nil }
    // In a read-only folder SQLite cannot create its shared memory, and with no log it needs none.
    let isFrozen = access(Files.parent(of: path), W_OK) != 0 && access("\(path)-wal", F_OK) != 0
    let database = try Database(path: path, flags: SQLITE_OPEN_READONLY, query: isFrozen ? "?immutable=1" : "")
    database.version = try Schema.version(of: database, at: path)
    return database.version == 0 ? nil : database
  }

  private init(path: String, flags: Int32, query: String = "") throws {
    Self.configureOnce
    self.path = path
    try connect(flags: flags, query: query)
  }

  private func connect(flags: Int32, query: String = "") throws {
    let address = "file:" + path.utf8.map { "%" + Hex.encode([$0]) }.joined() + query
    try check(sqlite3_open_v2(address, &handle, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nil))
    sqlite3_busy_timeout(handle, 2000)
  }

  private func prepareForWriting() throws {
    try execute("PRAGMA max_page_count = \(PageWiper.mostPages)")
    wiper.attach(to: handle)
    try execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608")
    // The first read creates the side files.
    try execute("PRAGMA secure_delete = ON; PRAGMA user_version")
    try? Files.syncFolder(Files.parent(of: path))
  }

  /// Takes up the side files that are at the path now.
  func reconnect() throws {
    disconnect()
    try connect(flags: SQLITE_OPEN_READWRITE)
    try prepareForWriting()
  }

  private func disconnect() {
    for statement in statements.values { sqlite3_finalize(statement) }
    sqlite3_close(handle)
    (statements, handle) = ([:], nil)
  }

  deinit { disconnect() }

  var hasSignedRooms: Bool { version >= 3 }
  /// If not, any service that runs on it is from before them too.
  package var hasCorrections: Bool { version >= 4 }

  /// Read when it is first asked for, and again after any change to it.
  package var addressBook: AddressBook {
    get throws {
      if let loadedAddressBook, changedRooms.isEmpty { return loadedAddressBook }
      let book = try AddressBook(self, updating: loadedAddressBook, in: changedRooms)
      (loadedAddressBook, changedRooms) = (book, [])
      return book
    }
  }

  /// All of `body` is on disk when this returns, or none of it. A body that only reads takes no lock.
  package func transaction<Value>(_ body: () throws -> Value) throws -> Value {
    checkFiles()
    (isInTransaction, hasWritten) = (true, false)
    defer { isInTransaction = false }
    do {
      let value = try body()
      guard hasWritten else { return value }
      let keys = try fileGuard.map { _ in try FileGuard.newestKeys(in: self) }
      try run("COMMIT")
      isInTransaction = false
      try fileGuard?.noteWrite(to: self, committing: keys)
      return value
    } catch {
      if hasWritten { loadedAddressBook = nil }
      if handle != nil, sqlite3_get_autocommit(handle) == 0 { _ = try? run("ROLLBACK") }
      // A commit that has failed may have written to the log all the same.
      isInTransaction = false
      if hasWritten { try? fileGuard?.noteWrite(to: self) }
      throw error
    }
  }

  /// Folds the write-ahead log into the main file, so that a copy of that file alone is complete, and what was erased is
  /// in neither. False if a reader has kept it from that.
  @discardableResult
  package func checkpoint() throws -> Bool {
    if let fault = checkFiles() { throw fault }
    let isFolded = try foldLog()
    try fileGuard?.noteWrite(to: self)
    return isFolded
  }

  /// Mends what somebody else has done to the files, where that loses nothing. Returns why nothing can be stored.
  @discardableResult
  package func checkFiles() -> (any Error)? { fileGuard?.check(self) }

  /// False if another connection has kept a part of the log from being folded in.
  func foldLog() throws -> Bool {
    try rows("PRAGMA wal_checkpoint(TRUNCATE)") { $0.integer(0) == 0 }.first ?? false
  }

  var lastInsertedKey: Int64 { sqlite3_last_insert_rowid(handle) }

  func execute(_ script: String) throws {
    try beginWriting()
    try check(sqlite3_exec(handle, script, nil, nil, nil))
  }

  /// As `run`, for a change to what the address book holds.
  func changeAddressBook(_ sql: String, _ values: (any SQLValue)?...) throws {
    try scan(sql, values) { _ in true }
    if sqlite3_changes(handle) > 0 { loadedAddressBook = nil }
  }

  /// As `changeAddressBook`, for a change to one room or to its members.
  func change(_ room: Room, _ sql: String, _ values: (any SQLValue)?...) throws {
    try scan(sql, values) { _ in true }
    if sqlite3_changes(handle) > 0 { changedRooms.insert(room.id) }
  }

  /// The room as the address book has it, if that is up to date.
  func loadedRoom(_ id: RoomID) -> Room? { changedRooms.contains(id) ? nil : loadedAddressBook?.room(id) }

  /// Returns how many rows changed.
  @discardableResult
  func run(_ sql: String, _ values: (any SQLValue)?...) throws -> Int {
    try scan(sql, values) { _ in true }
    return Int(sqlite3_changes(handle))
  }

  /// With `isPaged`, it stops after `Page.rows` rows or `Page.bytes` of text, so that long messages do not add up.
  func rows<Value>(_ sql: String, _ values: (any SQLValue)?..., isPaged: Bool = false, read: (Row) throws -> Value)
    throws -> [Value]
  {
    var (results, bytes): ([Value], Int) = ([], 0)
    try scan(sql, values) { row in
      results.append(try read(row))
      if isPaged { bytes += row.textBytes }
      return !isPaged || (results.count < Page.rows && bytes < Page.bytes)
    }
    return results
  }

  /// Visits rows for as long as `visit` returns true.
  func scan(_ sql: String, _ values: [(any SQLValue)?], visit: (Row) throws -> Bool) throws {
    let statement = try prepared(sql)
    if sqlite3_stmt_readonly(statement) == 0 { try beginWriting() }
    defer {
      sqlite3_reset(statement)
      sqlite3_clear_bindings(statement)
    }
    // A parameter that is left unbound is NULL.
    for case (let index, let value?) in values.enumerated() {
      try check(value.bind(to: statement, at: Int32(index + 1)))
    }
    while case let result = sqlite3_step(statement), result != SQLITE_DONE {
      if result != SQLITE_ROW { try check(result) }
      guard try visit(Row(statement: statement)) else { return }
    }
  }

  private func beginWriting() throws {
    guard isInTransaction, !hasWritten else { return }
    if let fault = fileGuard?.fault { throw fault }
    hasWritten = true
    try run("BEGIN IMMEDIATE")
  }

  private func prepared(_ sql: String) throws -> OpaquePointer? {
    if let statement = statements[sql] { return statement }
    var statement: OpaquePointer?
    try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
    statements[sql] = statement
    return statement
  }

  private func check(_ result: Int32) throws {
    guard result != SQLITE_OK else { return }
    let remedy =
      switch result {
      case SQLITE_FULL, SQLITE_IOERR: "free some space on that disk, or check it for faults"
      case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR: StorageError.afterDamage
      case SQLITE_BUSY, SQLITE_LOCKED: StorageError.afterLock
      default: "check that it and its folder can be written"
      }
    throw StorageError(path: path, cause: String(cString: sqlite3_errmsg(handle)), remedy: remedy)
  }
}

/// Changes to any of the tables belong inside a transaction.
extension Database {
  package var peers: PeerTable { PeerTable(database: self) }
  package var rooms: RoomTable { RoomTable(database: self) }
  package var memberNotes: MemberNoteTable { MemberNoteTable(database: self) }
  package var logs: LogTable { LogTable(database: self) }
  package var receipts: ReceiptTable { ReceiptTable(database: self) }
  package var omissions: OmissionTable { OmissionTable(database: self) }
  package var gaps: GapTable { GapTable(database: self) }
  package var actions: ActionTable { ActionTable(database: self) }
  package var outbox: OutboxTable { OutboxTable(database: self) }
  package var events: EventTable { EventTable(database: self) }
  package var items: ItemTable { ItemTable(database: self) }
  package var messages: MessageTable { MessageTable(database: self) }
  package var corrections: CorrectionTable { CorrectionTable(database: self) }
  package var happenings: HappeningTable { HappeningTable(database: self) }
  package var guests: GuestTable { GuestTable(database: self) }
  package var usage: UsageTable { UsageTable(database: self) }
  package var cards: CardTable { CardTable(database: self) }
  package var transfers: TransferTable { TransferTable(database: self) }
  package var conversations: ConversationTable { ConversationTable(database: self) }
}

/// How much one query returns.
enum Page {
  static let rows: Int = 1024
  static let bytes: Int = 256 << 10
}

/// A failure of the database.
package struct StorageError: Error, CustomStringConvertible {
  static let afterDamage: String = "it is damaged: restore it, or move it away to start afresh"
  static let afterLock: String = "close the other program that has it open"

  let path: String
  /// Names nothing on this machine, so a peer may be told.
  package let cause: String
  let remedy: String

  package init(path: String, cause: String, remedy: String? = nil) {
    (self.path, self.cause, self.remedy) = (path, cause, remedy ?? Self.afterDamage)
  }

  package var description: String { "cannot use the database \(path): \(cause); \(remedy)" }
}
