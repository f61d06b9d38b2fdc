/// One message of a conversation.
package struct HistoryEntry: Hashable, Sendable {
  let key: Int64
  package let id: String
  package let text: String
  /// Milliseconds since 1970 when it was stored here. It is shown, and never orders anything.
  package let time: Int64
  package let status: MessageStatus
}

/// Conversations, in the order in which their messages were stored here.
package struct HistoryTable {
  private let database: Database

  package init(_ database: Database) { self.database = database }

  /// Stores a message unless the sender's ID for it is known. Belongs inside a transaction.
  package func receive(id: String, text: String, from peer: StoredPeer, time: Int64, via: String) throws {
    let added = try database.run(
      "INSERT OR IGNORE INTO items (conversation, sender, id, kind, text, time, via) VALUES (?1, ?1, ?, 'text', ?, ?, ?)",
      .integer(peer.key), .text(id), .text(text), .integer(time), .text(via))
    if added == 1 { try EventTable(database).append(.message, peer: peer, item: database.lastInsertedKey) }
  }

  /// Oldest first. No read stays open during `visit`, so a slow reader does not make the write-ahead log grow.
  package func forEach(
    with peer: StoredPeer, containing search: String? = nil, newest limit: Int? = nil,
    visit: (HistoryEntry) throws -> Void
  ) throws {
    let wanted = search?.folded ?? ""
    let matches: (String) -> Bool = { wanted.isEmpty || $0.folded.contains(wanted) }
    var cursor = try limit.map { try key(beforeNewest: $0, with: peer, where: matches) } ?? 0
    var remaining = limit ?? .max
    while remaining > 0, case let entries = try page(with: peer, after: cursor), let last = entries.last {
      for entry in entries.filter({ matches($0.text) }).prefix(remaining) {
        try visit(entry)
        remaining -= 1
      }
      cursor = last.key
    }
  }

  private func key(beforeNewest count: Int, with peer: StoredPeer, where matches: (String) -> Bool) throws -> Int64 {
    var key: Int64 = 0
    var found = 0
    try database.scan("SELECT key, text FROM items WHERE conversation = ? ORDER BY key DESC", [.integer(peer.key)]) {
      key = $0.integer(0) - 1
      if matches($0.text(1)) { found += 1 }
      return found < count
    }
    return key
  }

  private func page(with peer: StoredPeer, after key: Int64) throws -> [HistoryEntry] {
    try database.page(
      """
      SELECT key, id, text, time, coalesce(status, 'received') FROM items LEFT JOIN deliveries ON item = key
      WHERE conversation = ? AND key > ? ORDER BY key
      """, .integer(peer.key), .integer(key)
    ) { row in
      HistoryEntry(
        key: row.integer(0), id: row.text(1), text: row.text(2), time: row.integer(3),
        status: try row.parsed(4, by: MessageStatus.init))
    }
  }
}
