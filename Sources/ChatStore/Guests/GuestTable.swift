/// The guests who are in. One who has gone stays among the peers, for the history's sake.
package struct GuestTable {
  let database: Database

  /// In the order in which they came.
  func all() throws -> [Guest] {
    guard database.hasCorrections else { return [] }
    let next = PeerTable.columnCount
    return try database.rows(
      "SELECT \(PeerTable.columns), link, room, last_item, last_happening, last_event, time FROM guests JOIN peers ON key = peer ORDER BY key"
    ) { row in
      Guest(
        peer: try PeerTable.read(row), link: row.text(next), room: RoomID(row.text(next + 1)),
        start: GuestCursor(item: row.integer(next + 2), happening: row.integer(next + 3), event: row.integer(next + 4)),
        admitted: row.integer(next + 5))
    }
  }

  package func add(_ peer: StoredPeer, link: String, to conversation: Conversation, time: Int64) throws {
    try database.changeAddressBook(
      """
      INSERT INTO guests VALUES (?, ?, ?, (SELECT coalesce(max(key), 0) FROM items),
        (SELECT coalesce(max(key), 0) FROM happenings WHERE conversation = ?), ?, ?)
      """, peer.key, link, conversation.room?.id.description, conversation.key, database.events.latest(), time)
  }

  package func remove(_ guest: Guest) throws {
    try database.changeAddressBook("DELETE FROM guests WHERE peer = ?", guest.peer.key)
  }

  /// Records when a member sent a file, which decides whether a guest sees it.
  package func date(_ transfer: Transfer, written: Int64, in room: Room) throws {
    let changed = try database.run(
      "UPDATE happenings SET written = ? WHERE transfer = (SELECT key FROM transfers WHERE id = ?) AND written ISNULL",
      written, transfer.id)
    if changed > 0 { try database.events.append(.dated, peer: nil, in: room, transfer: transfer) }
  }

  /// For a message in a room, which is stored as our own since we sign it.
  package func markAsGuests(_ item: Int64) throws {
    try database.run("UPDATE items SET via = ? WHERE key = ?", Guest.via, item)
  }

  /// The IDs of what waits for the guest, up to an item. A page acknowledges at most what one reading has given it.
  package func queued(for guest: Guest, through item: Int64) throws -> [String] {
    try database.rows(
      """
      SELECT id FROM (
        SELECT item FROM deliveries WHERE recipient = ? AND status = 'queued' ORDER BY position LIMIT ?)
      JOIN items ON key = item WHERE item <= ?
      """, guest.peer.key, 2 * GuestFeed.pageRows, item
    ) { $0.text(0) }
  }

  package func uploadedBytes(of guest: Guest) throws -> Int {
    try database.rows("SELECT sum(size) FROM transfers WHERE id > ?1 AND id < ?1 || 'z'", guest.idPrefix) {
      Int($0.integer(0))
    }.first ?? 0
  }
}
