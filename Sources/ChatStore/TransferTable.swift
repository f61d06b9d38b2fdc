/// Where a download may have left a part of its file.
package struct HiddenFolder: Sendable {
  package let transfer: String
  package let peer: PeerID
  package let parent: String
  /// If it is not found, its disk may only be unplugged.
  package let mayComeBack: Bool
}

/// Transfers, oldest first.
package struct TransferTable {
  private static let select: String = """
    SELECT transfers.id, peers.id, is_outgoing, transfers.name, size, status, time, anchor, path, reason, done_bytes,
      owes_word, (SELECT id FROM rooms WHERE key = room), entries, transfers.key, room_file
    FROM transfers JOIN peers ON peers.key = peer
    """
  /// A year, in milliseconds.
  private static let hiddenFolderMemory: Int64 = 365 * 24 * 3_600_000
  private static let isUnfinished: String = "status IN ('queued', 'offered', 'moving')"
  /// Word for word the condition of the index `active_transfers`, or SQLite would not use that.
  static let isActive: String = "(\(isUnfinished) OR owes_word)"

  let database: Database

  /// Adds it, or records what has changed.
  package func store(_ transfer: Transfer) throws {
    try database.run(
      """
      INSERT INTO transfers (
        id, peer, is_outgoing, name, size, status, time, anchor, path, reason, done_bytes, owes_word, room, entries,
        room_file)
      VALUES (
        ?1, (SELECT key FROM peers WHERE id = ?2), ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
        (SELECT key FROM rooms WHERE id = ?13), ?14, ?15)
      ON CONFLICT (id) DO UPDATE
      SET status = ?6, time = ?7, anchor = ?8, path = ?9, reason = ?10, done_bytes = ?11, owes_word = ?12
      """, transfer.id, transfer.peer.description, transfer.isOutgoing, transfer.name, transfer.size,
      transfer.status.rawValue, transfer.time, transfer.anchor, transfer.path, transfer.reason?.text,
      transfer.doneBytes, transfer.needsWithdrawal, transfer.room?.description, transfer.entries,
      transfer.roomFile?.encoded)
  }

  package func transfer(_ id: String) throws -> Transfer? {
    try database.rows("\(Self.select) WHERE transfers.id = ?", id, read: Self.read).first
  }

  func transfers(from key: Int64, count: Int64) throws -> [Transfer] {
    try database.rows(
      "\(Self.select) WHERE transfers.key >= ?1 AND transfers.key < ?1 + ?2", key, count, read: Self.read)
  }

  /// At most two, which is enough to tell whether the start is ambiguous.
  package func transfers(startingWith start: String) throws -> [Transfer] {
    try database.rows(
      "\(Self.select) WHERE transfers.id >= ?1 AND transfers.id < ?1 || 'z' LIMIT 2", start, read: Self.read)
  }

  package func unfinished(limit: Int = -1) throws -> [Transfer] {
    try database.rows(
      """
      \(Self.select) WHERE transfers.key IN (
        SELECT key FROM transfers INDEXED BY active_transfers WHERE \(Self.isActive) AND \(Self.isUnfinished)
        ORDER BY key LIMIT ?)
      ORDER BY transfers.key
      """, limit, read: Self.read)
  }

  /// Ours that are not finished or still need a withdrawal, from a position on.
  package func outgoing(to peer: StoredPeer, after position: Int64, limit: Int) throws -> [(
    position: Int64, transfer: Transfer
  )] {
    try database.rows(
      """
      \(Self.select) WHERE is_outgoing = 1 AND peer = ? AND transfers.key > ? AND \(Self.isActive)
      ORDER BY transfers.key LIMIT ?
      """, peer.key, position, limit
    ) { ($0.integer(14), try Self.read($0)) }
  }

  /// Others' files for these rooms that are accepted and not finished, from a position on.
  package func accepted(in rooms: [Room], after position: Int64, limit: Int) throws -> [(
    position: Int64, transfer: Transfer
  )] {
    try database.rows(
      """
      \(Self.select) WHERE status = 'moving' AND room_file NOTNULL AND transfers.key > ?
        AND instr(?, ' ' || room || ' ') ORDER BY transfers.key LIMIT ?
      """, position, rooms.map { " \($0.key) " }.joined(), limit
    ) { ($0.integer(14), try Self.read($0)) }
  }

  /// The sources of ours that are not finished.
  package func sourcePaths() throws -> [String] {
    try database.rows("SELECT path FROM transfers WHERE is_outgoing = 1 AND \(Self.isActive)") { $0.text(0) }
  }

  /// Notes where a download keeps its hidden folder. The note outlasts the transfer, until the folder is gone.
  package func addHiddenFolder(of transfer: Transfer, in parent: String) throws {
    try database.run(
      "REPLACE INTO hidden_folders VALUES (?, ?, ?, ?)", transfer.id, transfer.peer.description, parent, transfer.time)
  }

  /// Those of downloads that have ended.
  package func unwantedHiddenFolders(at time: Int64) throws -> [HiddenFolder] {
    try database.rows(
      """
      SELECT transfer, peer_id, parent,
        time > ? AND NOT EXISTS (SELECT 1 FROM transfers WHERE id = transfer AND status = 'done')
      FROM hidden_folders
      WHERE NOT EXISTS (SELECT 1 FROM transfers WHERE id = transfer AND \(Self.isUnfinished))
      """, time - Self.hiddenFolderMemory
    ) {
      HiddenFolder(
        transfer: $0.text(0), peer: try $0.parsed(1) { PeerID($0) }, parent: $0.text(2), mayComeBack: $0.integer(3) != 0
      )
    }
  }

  package func removeHiddenFolder(of id: String) throws {
    try database.run("DELETE FROM hidden_folders WHERE transfer = ?", id)
  }

  /// All that are not finished, and the newest others.
  package func recent(limit: Int) throws -> [Transfer] {
    try database.rows(
      """
      \(Self.select) WHERE \(Self.isUnfinished)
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
    transfer.entries = row.integer(13) == 0 ? nil : Int(row.integer(13))
    transfer.room = row.optionalText(12).flatMap { RoomID($0) }
    transfer.roomFile = RoomFile(decoding: row.blob(15))
    return transfer
  }
}
