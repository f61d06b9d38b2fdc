/// How many bytes of the database each peer has filled.
package struct UsageTable {
  /// What a row and its index entries take beside the text.
  package static let rowBytes: Int = 256
  /// The rows of one transfer, and of its events and its place in the history.
  package static let transferBytes: Int = 4 * rowBytes

  let database: Database

  package func bytes(of peer: StoredPeer) throws -> Int {
    try database.rows("SELECT stored_bytes FROM peers WHERE key = ?", peer.key) { Int($0.integer(0)) }.first ?? 0
  }

  /// Of all who are neither contacts nor blocked.
  package func bytesOfNonContacts() throws -> Int {
    let sql = "SELECT sum(stored_bytes) FROM peers WHERE NOT is_contact AND NOT is_blocked"
    return try database.rows(sql) { Int($0.integer(0)) }.first ?? 0
  }

  package func add(_ bytes: Int, to peer: StoredPeer) throws {
    try database.run("UPDATE peers SET stored_bytes = stored_bytes + ? WHERE key = ?", bytes, peer.key)
  }

  /// Counts afresh, after something was erased.
  package func recount() throws {
    try database.run("UPDATE peers SET stored_bytes = 0")
    try database.run(
      """
      UPDATE peers SET stored_bytes = total FROM (
        SELECT sender, sum(bytes) AS total FROM (
          SELECT sender, ?1 + length(CAST(text AS BLOB)) + coalesce(length(CAST(searchable AS BLOB)), 0)
            + coalesce(length(body), 0) AS bytes FROM items WHERE sender != 0
          UNION ALL SELECT peers.key, ?1 + coalesce(length(previous), 0) + coalesce(length(content), 0)
            FROM entries JOIN logs ON logs.key = log JOIN peers ON peers.id = author
          UNION ALL SELECT peer, ?2 FROM transfers WHERE NOT is_outgoing)
        GROUP BY sender)
      WHERE sender = key
      """, Self.rowBytes, Self.transferBytes)
  }
}

extension SignedEntry {
  /// What it takes in the database, beside the item that it holds.
  package var storedBytes: Int { UsageTable.rowBytes + previous.count + content.count }
}

extension Item {
  /// About what it takes in the database, where a text that is not ASCII is kept a second time for searching.
  package var storedBytes: Int {
    UsageTable.rowBytes + text.utf8.count * (text.utf8.allSatisfy { $0 < 0x80 } ? 1 : 2) + body.count
  }
}
