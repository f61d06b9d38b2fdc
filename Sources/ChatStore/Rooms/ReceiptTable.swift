/// Each member's latest signed receipt for each log.
package struct ReceiptTable {
  let database: Database

  /// Zero if there is none.
  package func number(by member: PeerID, in log: StoredLog) throws -> Int64 {
    try database.rows("SELECT number FROM receipts WHERE log = ? AND member = ?", log.key, member.description) {
      $0.integer(0)
    }.first ?? 0
  }

  /// Replaces the member's earlier one.
  package func store(_ receipt: SignedReceipt, by member: PeerID, in log: StoredLog) throws {
    try database.run(
      "REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?)", log.key, member.description, receipt.position.number,
      receipt.hash, receipt.key, receipt.signature)
    let starts = try database.rows("SELECT substr(signature, 1, 4) FROM receipts WHERE log = ?", log.key) { $0.blob(0) }
    let digest = starts.reduce(0) { $0 ^ $1.reduce(Int64(0)) { $0 << 8 | Int64($1) } }
    try database.run("UPDATE logs SET receipt_digest = ? WHERE key = ?", digest, log.key)
  }

  /// With no `member`, everybody's.
  package func receipts(in log: StoredLog, by member: PeerID? = nil) throws -> [SignedReceipt] {
    try database.rows(
      "SELECT number, hash, member_key, signature FROM receipts WHERE log = ?1 AND coalesce(member = ?2, 1)", log.key,
      member?.description
    ) {
      SignedReceipt(at: LogPosition(log.id, $0.integer(0)), hash: $0.blob(1), key: $0.blob(2), signature: $0.blob(3))
    }
  }

  /// Notes that the log's author may not know what we have stored of it.
  package func markDue(_ log: StoredLog) throws {
    try database.run("UPDATE logs SET is_receipt_due = 1 WHERE key = ?", log.key)
  }

  package func takeDue(to author: PeerID?) throws -> [(room: RoomID, log: LogID)] {
    let isDue = "is_receipt_due AND coalesce(author = ?, 1)"
    let due = try database.rows(
      "SELECT rooms.id, logs.id FROM logs JOIN rooms ON rooms.key = room WHERE \(isDue)", author?.description
    ) { (try $0.parsed(0) { RoomID($0) }, $0.blob(1)) }
    if !due.isEmpty { try database.run("UPDATE logs SET is_receipt_due = 0 WHERE \(isDue)", author?.description) }
    return due
  }

  /// The IDs of our items among these entries that the peer has yet to confirm.
  package func unconfirmed(by peer: StoredPeer, in log: StoredLog, _ numbers: ClosedRange<Int64>) throws -> [String] {
    try database.rows(
      """
      SELECT items.id FROM entries JOIN items ON items.key = entries.item
        JOIN deliveries ON deliveries.item = entries.item AND recipient = ?
      WHERE log = ? AND number BETWEEN ? AND ? AND NOT is_withdrawn AND status != 'delivered' ORDER BY number
      """, peer.key, log.key, numbers.lowerBound, numbers.upperBound
    ) { $0.text(0) }
  }
}
