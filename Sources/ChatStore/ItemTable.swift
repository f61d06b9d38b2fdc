/// Stores items of every kind, ours and others'.
package struct ItemTable {
  let database: Database

  /// Returns its key; nil if the sender's ID for it is known. Our own have no `sender`, and are stored as from 0.
  package func add(
    _ item: Item, in conversation: Conversation, from sender: StoredPeer?, time: Int64, via: String? = nil
  ) throws -> Int64? {
    let added = try database.run(
      """
      INSERT OR IGNORE INTO items (
        conversation, sender, id, kind, text, searchable, body, time, via, clock, seen, written, place)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?, 0, (SELECT coalesce(max(key), 0) + 1 FROM items)))
      """, conversation.key, sender?.key ?? 0, item.id, item.kind.rawValue, item.text, item.text.searchColumn,
      item.body, time, via, item.clock, sender == nil ? item.seen : [], item.age > 0 ? max(time - item.age, 0) : nil,
      item.kind.isCorrection)
    return added == 1 ? database.lastInsertedKey : nil
  }

  /// Nil unless the sender's ID for it is known and, for a message, stands for this very text.
  package func key(of item: Item, in conversation: Conversation, from sender: StoredPeer) throws -> Int64? {
    let isSame: String
    switch item.kind {
    // The first release stored a readable line under the ID. That serves for a reply, but corrects nothing.
    case .edit, .deletion, .reaction: isSame = "kind != 'text'"
    case .text, .reply:
      // A deleted text cannot be compared. A generated ID is never used twice, and in a room the clock tells.
      isSame = """
        iif(kind = 'deleted', ?4 OR ?5 = clock, coalesce(original, text) = ?6
          OR ?7 AND kind = 'text' AND text GLOB '[[]in reply to *' AND substr(text, -length(?6) - 2) = '] ' || ?6)
        """
    default: isSame = "1"
    }
    let sql = "SELECT key FROM items WHERE conversation = ?1 AND sender = ?2 AND id = ?3 AND \(isSame)"
    guard item.kind.isMessage else {
      return try database.rows(sql, conversation.key, sender.key, item.id) { $0.integer(0) }.first
    }
    return try database.rows(
      sql, conversation.key, sender.key, item.id, item.hasGeneratedID, conversation.room.map { _ in item.clock },
      item.text, item.kind == .reply
    ) { $0.integer(0) }.first
  }
}
