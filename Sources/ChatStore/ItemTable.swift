/// Stores items of every kind, ours and others'.
package struct ItemTable {
  let database: Database

  /// Returns its key; nil if the sender's ID for it is known. Our own have no `sender`, and are stored as from 0.
  package func add(
    _ item: Item, in conversation: Conversation, from sender: StoredPeer?, time: Int64, via: String? = nil
  ) throws -> Int64? {
    let added = try database.run(
      """
      INSERT OR IGNORE INTO items (conversation, sender, id, kind, text, searchable, body, time, via, clock, seen, place)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(max(key), 0) + 1 FROM items))
      """, conversation.key, sender?.key ?? 0, item.id, item.kind.rawValue, item.text, item.text.searchColumn,
      item.body, time, via, item.clock, sender == nil ? item.seen : [])
    return added == 1 ? database.lastInsertedKey : nil
  }

  package func has(_ id: String, in conversation: Conversation, from sender: StoredPeer) throws -> Bool {
    try !database.rows(
      "SELECT 1 FROM items WHERE conversation = ? AND sender = ? AND id = ?", conversation.key, sender.key, id
    ) { _ in }.isEmpty
  }
}
