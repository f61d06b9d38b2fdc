import CSQLite

/// A value for a statement's parameter.
protocol SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32
}

/// This is SQLITE_TRANSIENT, a cast that Swift does not import.
private var copy: sqlite3_destructor_type { unsafeBitCast(-1, to: sqlite3_destructor_type.self) }

extension Int64: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 { sqlite3_bind_int64(statement, index, self) }
}

extension Int: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 { Int64(self).bind(to: statement, at: index) }
}

extension Bool: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 { (self ? 1 : 0).bind(to: statement, at: index) }
}

extension String: SQLValue {
  /// The length keeps text after a NUL.
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    sqlite3_bind_text(statement, index, self, Int32(utf8.count), copy)
  }
}

extension [UInt8]: SQLValue {
  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    isEmpty ? SQLITE_OK : sqlite3_bind_blob(statement, index, self, Int32(count), copy)
  }
}

/// The current row of a query, valid until the next.
struct Row {
  let statement: OpaquePointer?

  var textBytes: Int {
    (0..<sqlite3_column_count(statement)).reduce(0) { total, column in
      [SQLITE_TEXT, SQLITE_BLOB].contains(sqlite3_column_type(statement, column))
        ? total + Int(sqlite3_column_bytes(statement, column)) : total
    }
  }

  func integer(_ column: Int32) -> Int64 { sqlite3_column_int64(statement, column) }

  func optionalInteger(_ column: Int32) -> Int64? {
    sqlite3_column_type(statement, column) == SQLITE_NULL ? nil : integer(column)
  }

  func text(_ column: Int32) -> String { optionalText(column) ?? "" }

  func blob(_ column: Int32) -> [UInt8] {
    let start = sqlite3_column_blob(statement, column)
    return Array(UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
  }

  func optionalText(_ column: Int32) -> String? {
    guard let start = sqlite3_column_text(statement, column) else { return nil }
    let count = Int(sqlite3_column_bytes(statement, column))
    return String(decoding: UnsafeBufferPointer(start: start, count: count), as: UTF8.self)
  }

  /// Throws if the column holds what this program never writes.
  func parsed<Value>(_ column: Int32, by parse: (String) -> Value?) throws -> Value {
    guard let value = parse(text(column)) else {
      throw EarshotError(.storage, "the database is damaged; restore it, or move it away to start afresh")
    }
    return value
  }
}
