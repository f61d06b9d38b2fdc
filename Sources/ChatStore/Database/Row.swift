import CSQLite
import EarshotCore

/// A value for a statement's parameter.
enum SQLValue {
  case integer(Int64)
  case text(String)
  /// An empty one is stored as NULL.
  case blob([UInt8])
  case null

  static func id(_ id: PeerID) -> SQLValue { .text(id.description) }

  static func flag(_ value: Bool) -> SQLValue { .integer(value ? 1 : 0) }
  static func optional(_ text: String?) -> SQLValue { text.map(SQLValue.text) ?? .null }
  static func optional(_ number: Int64?) -> SQLValue { number.map(SQLValue.integer) ?? .null }
  static func searchable(_ text: String) -> SQLValue { text.isPlainASCII ? .null : .text(text.searchable) }

  func bind(to statement: OpaquePointer?, at index: Int32) -> Int32 {
    // This is SQLITE_TRANSIENT, a cast that Swift does not import. The length keeps text after a NUL.
    let copy = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
    return switch self {
    case .integer(let number): sqlite3_bind_int64(statement, index, number)
    case .null, .blob([]): sqlite3_bind_null(statement, index)
    case .text(let text): sqlite3_bind_text(statement, index, text, Int32(text.utf8.count), copy)
    case .blob(let bytes): sqlite3_bind_blob(statement, index, bytes, Int32(bytes.count), copy)
    }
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
