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
    // A deleted text cannot be compared. It may come again where others carry it, and a random ID is never used twice.
    let mayBeDeleted = conversation.room != nil || item.id.isHexadecimalID
    return try database.rows(
      """
      SELECT key FROM items WHERE conversation = ? AND sender = ? AND id = ?
        AND iif(kind = 'deleted', ?, coalesce(coalesce(original, text) = ?, 1))
      """, conversation.key, sender.key, item.id, mayBeDeleted, item.kind.isMessage ? item.text : nil
    ) { $0.integer(0) }.first
  }
}
