/// Something that a watcher may ask to have replayed.
package struct StoredEvent: Hashable, Sendable {
  package enum Kind: String, Sendable {
    case message, delivered, left, removed, file, card, edited, deleted, reaction
    /// Only for guests: it has become known when a file was sent.
    case dated
  }

  package let seq: Int64
  package let kind: Kind
  /// Nil for a card of our own.
  package let peer: PeerID?
  package let room: RoomID?
  /// The item's ID and contents; empty where the kind has none.
  package let id: String
  package let text: String
  package let body: [UInt8]
  package let time: Int64
  package let written: Int64
  /// Its author has deleted the text since.
  package let isErased: Bool
  package let via: String
  /// It belongs above messages that arrived before it.
  package let isLate: Bool
  /// Something that its author had before is still missing.
  package let followsGap: Bool
  /// Its author has left members out.
  package let isPartial: Bool
  /// With the status that it had then.
  package let transfer: Transfer?
}

/// Stored events of every kind, numbered by one `seq`.
package struct EventTable {
  let database: Database

  /// Belongs in the transaction that makes the event true.
  package func append(
    _ kind: StoredEvent.Kind, peer: StoredPeer?, in room: Room?, item: Int64? = nil, transfer: Transfer? = nil
  ) throws {
    try database.run(
      "INSERT INTO events (kind, peer, room, item, transfer, status) VALUES (?, ?, ?, ?, ?, ?)", kind.rawValue,
      peer?.key, room?.key, item, transfer?.id, transfer?.status.rawValue)
  }

  /// Zero before the first event.
  package func latest() throws -> Int64 {
    try database.rows("SELECT seq FROM sqlite_sequence WHERE name = 'events'") { $0.integer(0) }.first ?? 0
  }

  /// What may be worth an alert: the last `count` arrivals, and all deletions and messages to rooms that hold the name.
  package func news(after start: Int64, through end: Int64, last count: Int, naming name: String) throws -> [Int64] {
    try database.rows(
      """
      SELECT seq FROM events WHERE seq > ?1 AND seq <= ?2 AND (kind = 'deleted' OR kind = 'message' AND room NOTNULL
        AND (SELECT instr(coalesce(searchable, lower(text)), ?4) FROM items WHERE key = item))
      UNION SELECT seq FROM (
        SELECT seq FROM events WHERE seq > ?1 AND seq <= ?2 AND +kind IN ('message', 'card', 'file')
        ORDER BY seq DESC LIMIT ?3)
      ORDER BY seq
      """, start, end, count, name.searchable
    ) { $0.integer(0) }
  }

  package func page(after start: Int64, through end: Int64) throws -> [StoredEvent] {
    try database.rows(
      """
      SELECT seq, events.kind, peers.id, rooms.id, card, items.id, iif(events.kind IN ('card', 'delivered'), NULL, coalesce(original, text)),
        iif(events.kind = 'delivered', NULL, body), time, via, place < item, transfer, events.status,
        EXISTS (SELECT 1 FROM gaps WHERE gaps.item = events.item AND author NOT IN (SELECT id FROM peers WHERE is_blocked)),
        EXISTS (SELECT 1 FROM omissions WHERE omissions.item = events.item AND members != ''),
        coalesce(written, time), items.kind = 'deleted' OR items.kind = 'edit' AND target ISNULL
      FROM events LEFT JOIN peers ON peers.key = peer LEFT JOIN rooms ON rooms.key = room
        LEFT JOIN items ON items.key = item
      WHERE seq > ? AND seq <= ? ORDER BY seq
      """, start, end, isPaged: true
    ) { row in
      var transfer = try row.optionalText(11).flatMap(database.transfers.transfer)
      if let status = row.optionalText(12).flatMap(Transfer.Status.init), status != transfer?.status {
        transfer?.status = status
        transfer?.reason = nil
        transfer?.doneBytes = 0
      }
      return StoredEvent(
        seq: row.integer(0), kind: try row.parsed(1, by: StoredEvent.Kind.init),
        peer: row.optionalText(2).flatMap { PeerID($0) }, room: row.optionalText(3).flatMap { RoomID($0) },
        id: row.optionalText(4) ?? row.text(5), text: row.text(6), body: row.blob(7), time: row.integer(8),
        written: row.integer(15), isErased: row.integer(16) != 0,
        via: row.text(9), isLate: row.integer(10) != 0, followsGap: row.integer(13) != 0,
        isPartial: row.integer(14) != 0, transfer: transfer)
    }
  }
}
