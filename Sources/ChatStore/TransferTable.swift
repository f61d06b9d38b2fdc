/// Transfers, oldest first.
package struct TransferTable {
  private static let select: String = """
    SELECT transfers.id, peers.id, is_outgoing, transfers.name, size, status, time, anchor, path, reason, done_bytes,
      owes_word, (SELECT id FROM rooms WHERE key = room)
    FROM transfers JOIN peers ON peers.key = peer
    """

  let database: Database

  /// Adds it, or records what has changed.
  package func store(_ transfer: Transfer) throws {
    try database.run(
      """
      INSERT INTO transfers (
        id, peer, is_outgoing, name, size, status, time, anchor, path, reason, done_bytes, owes_word, room)
      VALUES (
        ?1, (SELECT key FROM peers WHERE id = ?2), ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
        (SELECT key FROM rooms WHERE id = ?13))
      ON CONFLICT (id) DO UPDATE
      SET status = ?6, time = ?7, anchor = ?8, path = ?9, reason = ?10, done_bytes = ?11, owes_word = ?12
      """, transfer.id, transfer.peer.description, transfer.isOutgoing, transfer.name, transfer.size,
      transfer.status.rawValue, transfer.time, transfer.anchor, transfer.path, transfer.reason?.text,
      transfer.doneBytes, transfer.needsWithdrawal, transfer.room?.description)
  }

  package func transfer(_ id: String) throws -> Transfer? {
    try database.rows("\(Self.select) WHERE transfers.id = ?", id, read: Self.read).first
  }

  /// At most two, which is enough to tell whether the start is ambiguous.
  package func transfers(startingWith start: String) throws -> [Transfer] {
    try database.rows(
      "\(Self.select) WHERE transfers.id >= ?1 AND transfers.id < ?1 || 'z' LIMIT 2", start, read: Self.read)
  }

  /// Those that are not finished, or that still need a withdrawal.
  package func active() throws -> [Transfer] {
    try database.rows(
      "\(Self.select) WHERE status IN ('queued', 'offered', 'moving') OR owes_word ORDER BY transfers.key",
      read: Self.read)
  }

  /// All that are not finished, and the newest others.
  package func recent(limit: Int) throws -> [Transfer] {
    try database.rows(
      """
      \(Self.select) WHERE status IN ('queued', 'offered', 'moving')
        OR transfers.key IN (SELECT key FROM transfers ORDER BY key DESC LIMIT ?)
      ORDER BY transfers.key
      """, limit, read: Self.read)
  }

  private static func read(_ row: Row) throws -> Transfer {
    var transfer = Transfer(
      id: row.text(0), peer: try row.parsed(1) { PeerID($0) }, isOutgoing: row.integer(2) != 0, name: row.text(3),
      size: Int(row.integer(4)), status: try row.parsed(5, by: Transfer.Status.init), time: row.integer(6))
    (transfer.anchor, transfer.path) = (row.optionalText(7), row.optionalText(8))
    transfer.reason = row.optionalText(9).map(Transfer.Reason.init)
    (transfer.doneBytes, transfer.needsWithdrawal) = (Int(row.integer(10)), row.integer(11) != 0)
    transfer.room = row.optionalText(12).flatMap { RoomID($0) }
    return transfer
  }
}
