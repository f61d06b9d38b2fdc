extension Database {
  /// Reads all of it, and throws what any reader might meet.
  package func checkContents() throws {
    let verdict = try rows("PRAGMA integrity_check(1)") { $0.text(0) }.first ?? ""
    guard verdict == "ok" else { throw StorageError(path: path, cause: "its pages or indexes do not agree") }
    let version = try Schema.version(of: self, at: path)
    guard version > 0, try Set(columns()).isSuperset(of: Database.inMemory(version: version).columns()) else {
      throw StorageError(path: path, cause: "a table or a column is missing")
    }
    _ = try AddressBook(self)
    _ = try rows("SELECT DISTINCT kind FROM items WHERE conversation") { try $0.parsed(0, by: Item.Kind.init) }
    _ = try rows("SELECT DISTINCT kind FROM events") { try $0.parsed(0, by: StoredEvent.Kind.init) }
    _ = try rows("SELECT DISTINCT status FROM transfers") { try $0.parsed(0, by: Transfer.Status.init) }
  }

  private func columns() throws -> [String] {
    try rows(
      """
      SELECT tables.name || '.' || columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
      WHERE tables.type = 'table'
      """
    ) { $0.text(0) }
  }
}
