import EarshotCore

/// A file or folder on its way to or from a peer, or one that was.
package struct Transfer: Hashable, Sendable {
  package enum Status: String, Sendable {
    /// Ours, and not finished.
    case queued
    /// Theirs, and not answered.
    case offered
    /// Theirs, accepted, and not finished.
    case moving
    case done, declined, failed

    package var isFinal: Bool { [.done, .declined, .failed].contains(self) }
  }

  package let id: String
  package let peer: PeerID
  package var room: RoomID?
  package let isOutgoing: Bool
  package let name: String
  package let size: Int
  /// For ours, `Resource.fingerprint`. For theirs, the folder that it is being saved in, from when it first moves.
  package var anchor: String?
  /// For ours, the source. For theirs, the final path, from just before it gets it.
  package var path: String?
  package var status: Status
  package var reason: String?
  /// As last recorded.
  package var doneBytes: Int = 0
  /// When it was offered, accepted or last interrupted, in milliseconds since 1970.
  package var time: Int64
  /// We called it off, and the other side has yet to hear of that.
  package var owesWord: Bool = false

  package init(id: String, peer: PeerID, isOutgoing: Bool, name: String, size: Int, status: Status, time: Int64) {
    (self.id, self.peer, self.isOutgoing, self.name) = (id, peer, isOutgoing, name)
    (self.size, self.status, self.time) = (size, status, time)
  }
}

/// Transfers, oldest first. Changes belong inside a transaction.
package struct TransferTable {
  private static let select: String = """
    SELECT transfers.id, peers.id, is_outgoing, transfers.name, size, status, time, anchor, path, reason, done_bytes,
      owes_word, (SELECT id FROM rooms WHERE key = room)
    FROM transfers JOIN peers ON peers.key = peer
    """

  private let database: Database

  package init(_ database: Database) { self.database = database }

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
      """, .text(transfer.id), .id(transfer.peer), .flag(transfer.isOutgoing), .text(transfer.name),
      .integer(Int64(transfer.size)), .text(transfer.status.rawValue), .integer(transfer.time),
      .optional(transfer.anchor), .optional(transfer.path), .optional(transfer.reason),
      .integer(Int64(transfer.doneBytes)), .flag(transfer.owesWord), .optional(transfer.room?.description))
  }

  package func transfer(_ id: String) throws -> Transfer? {
    try database.rows("\(Self.select) WHERE transfers.id = ?", .text(id), read: Self.read).first
  }

  /// At most two, which is enough to tell whether the start is ambiguous.
  package func transfers(startingWith start: String) throws -> [Transfer] {
    try database.rows(
      "\(Self.select) WHERE transfers.id >= ?1 AND transfers.id < ?1 || 'z' LIMIT 2", .text(start), read: Self.read)
  }

  /// Those that are not finished, or of whose end the other side has yet to hear.
  package func unsettled() throws -> [Transfer] {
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
      """, .integer(Int64(limit)), read: Self.read)
  }

  private static func read(_ row: Row) throws -> Transfer {
    var transfer = Transfer(
      id: row.text(0), peer: try row.parsed(1) { PeerID($0) }, isOutgoing: row.integer(2) != 0, name: row.text(3),
      size: Int(row.integer(4)), status: try row.parsed(5, by: Transfer.Status.init), time: row.integer(6))
    (transfer.anchor, transfer.path, transfer.reason) = (row.optionalText(7), row.optionalText(8), row.optionalText(9))
    (transfer.doneBytes, transfer.owesWord) = (Int(row.integer(10)), row.integer(11) != 0)
    transfer.room = row.optionalText(12).flatMap { RoomID($0) }
    return transfer
  }
}
