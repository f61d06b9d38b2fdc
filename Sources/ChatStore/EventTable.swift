import EarshotCore

/// Something that a watcher may ask to have replayed.
package struct StoredEvent: Hashable, Sendable {
  package enum Kind: String, Sendable {
    case message, delivered, left, file
  }

  package let seq: Int64
  package let kind: Kind
  package let peer: PeerID
  /// The item's ID, and for a message its contents; empty where the kind has none.
  package let id: String
  package let text: String
  package let time: Int64
  package let via: String
  /// With the status that it had then.
  package let transfer: Transfer?
}

/// Stored events of every kind, numbered by one `seq`.
package struct EventTable {
  private let database: Database

  package init(_ database: Database) { self.database = database }

  /// Belongs in the transaction that makes the event true.
  package func append(_ kind: StoredEvent.Kind, peer: StoredPeer, item: Int64? = nil, transfer: Transfer? = nil) throws
  {
    try database.run(
      "INSERT INTO events (kind, peer, item, transfer, status) VALUES (?, ?, ?, ?, ?)", .text(kind.rawValue),
      .integer(peer.key),
      item.map(SQLValue.integer) ?? .null, .optional(transfer?.id), .optional(transfer?.status.rawValue))
  }

  /// Zero before the first event.
  package func latest() throws -> Int64 {
    try database.rows("SELECT max(seq) FROM events") { $0.integer(0) }.first ?? 0
  }

  package func page(after start: Int64, through end: Int64) throws -> [StoredEvent] {
    try database.page(
      """
      SELECT seq, events.kind, peers.id, items.id, iif(events.kind = 'message', text, NULL), time, via, transfer, status
      FROM events JOIN peers ON peers.key = peer LEFT JOIN items ON items.key = item
      WHERE seq > ? AND seq <= ? ORDER BY seq
      """, .integer(start), .integer(end)
    ) { row in
      var transfer = try row.optionalText(7).flatMap(TransferTable(database).transfer)
      if let status = row.optionalText(8).flatMap(Transfer.Status.init), status != transfer?.status {
        transfer?.status = status
        transfer?.reason = nil
        transfer?.doneBytes = 0
      }
      return StoredEvent(
        seq: row.integer(0), kind: try row.parsed(1, by: StoredEvent.Kind.init), peer: try row.parsed(2) { PeerID($0) },
        id: row.text(3), text: row.text(4), time: row.integer(5), via: row.text(6), transfer: transfer)
    }
  }
}
