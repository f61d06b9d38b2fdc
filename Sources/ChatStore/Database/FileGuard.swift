import CSQLite
import Glibc

/// Notices what others do to a database's files. SQLite would go on writing to deleted ones, and report success.
final class FileGuard {
  /// The files that are at the path at one moment.
  private struct Snapshot: Equatable {
    /// The device and inode of the main file, the write-ahead log and its index. Empty for one that is missing.
    let identities: [[UInt]]
    /// The sizes and times of the first two. Readers write to the index.
    private let stamps: [[Int]]

    init(at path: String) {
      let files = [path, "\(path)-wal", "\(path)-shm"].map { file -> stat? in
        var status = stat()
        return stat(file, &status) == 0 ? status : nil
      }
      identities = files.map { $0.map { [UInt($0.st_dev), UInt($0.st_ino)] } ?? [] }
      stamps = files.prefix(2).map { $0.map { [$0.st_size, $0.st_mtim.tv_sec, $0.st_mtim.tv_nsec] } ?? [] }
    }
  }

  /// Why nothing may be written.
  private(set) var fault: (any Error)?
  /// The fault stands for as long as the files stay so.
  private var faultyFiles: Snapshot?
  /// As our last commit left them.
  private var ownFiles: Snapshot
  private var ownKeys: [Int64]

  init(for database: Database) throws {
    ownKeys = try Self.newestKeys(in: database)
    ownFiles = Snapshot(at: database.path)
  }

  /// A backup that is copied over the file has others.
  static func newestKeys(in database: Database) throws -> [Int64] {
    try database.rows(
      "SELECT max(key) FROM items UNION ALL SELECT max(key) FROM transfers UNION ALL SELECT max(key) FROM conversations"
    ) { $0.integer(0) }
  }

  /// Throws if the write has gone to a file that nobody will open again.
  func noteWrite(to database: Database, committing keys: [Int64]? = nil) throws {
    ownKeys = keys ?? ownKeys
    let files = Snapshot(at: database.path)
    if files.identities == ownFiles.identities { ownFiles = files } else if let fault = check(database) { throw fault }
  }

  /// Call it between transactions.
  func check(_ database: Database) -> (any Error)? {
    let files = Snapshot(at: database.path)
    guard files != faultyFiles else { return fault }
    (fault, faultyFiles) = (nil, nil)
    guard files != ownFiles else { return nil }
    do {
      try checkIsOwn(database, at: files)
      if try database.foldLog() {
        if files.identities != ownFiles.identities { try database.reconnect() }
        ownFiles = Snapshot(at: database.path)
      } else {
        fault = StorageError(path: database.path, cause: "it is locked", remedy: StorageError.afterLock)
      }
    } catch {
      (fault, faultyFiles) = (error, Snapshot(at: database.path))
    }
    return fault
  }

  private func checkIsOwn(_ database: Database, at files: Snapshot) throws {
    let replaced = StorageError(
      path: database.path, cause: "it was deleted or replaced while the service ran",
      remedy: "put it back, or run `earshot stop` to go on with what is there now")
    guard files.identities[0] == ownFiles.identities[0] else {
      // The log belongs to the file that has gone, and would damage one that takes its place.
      _ = try? database.foldLog()
      throw replaced
    }
    // What is cached may no longer be what is on disk.
    sqlite3_db_release_memory(database.handle)
    try database.checkContents()
    guard try Self.newestKeys(in: database) == ownKeys else { throw replaced }
  }
}
