import CSQLite

@testable import ChatStore

/// What outlasts a crash: a database in memory whose commits can be made to fail, and the files that were saved.
final class SimulatedDisk {
  var database: Database
  var isFull = false
  /// How often each transfer has been saved.
  var files: [String: Int] = [:]
  private var backup: Database?

  init() throws {
    database = try Database.inMemory()
    let refuse: @convention(c) (UnsafeMutableRawPointer?) -> Int32 = {
      $0.map { Unmanaged<SimulatedDisk>.fromOpaque($0).takeUnretainedValue().isFull } == true ? 1 : 0
    }
    sqlite3_commit_hook(database.handle, refuse, Unmanaged.passUnretained(self).toOpaque())
  }

  var hasBackup: Bool { backup != nil }

  func backUp() throws {
    let copy = try Database.inMemory()
    Self.copy(database, to: copy)
    backup = copy
  }

  /// Returns whether that has lost any news of who is in a room.
  func restore() throws -> Bool {
    let before = try database.addressBook
    isFull = false
    if let backup { Self.copy(backup, to: database) }
    // A rollback makes it read the address book again.
    _ = try? database.transaction {
      try database.execute("")
      throw CancellationError()
    }
    return try before.rooms != database.addressBook.rooms || before.members != database.addressBook.members
  }

  private static func copy(_ source: Database, to target: Database) {
    let copying = sqlite3_backup_init(target.handle, "main", source.handle, "main")
    precondition(sqlite3_backup_step(copying, -1) == SQLITE_DONE)
    sqlite3_backup_finish(copying)
  }
}
