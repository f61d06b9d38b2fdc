/// An edit, a deletion or a reaction, as it was sent.
package struct StoredCorrection: Sendable {
  package let key: Int64
  package let id: String
  package let revision: Int64
  package let body: [UInt8]
}

/// Which items are about which message. A message's row holds its text as it is now, so readers need none of this.
package struct CorrectionTable {
  private static let from: String = "FROM items INDEXED BY items_by_target WHERE conversation = ?1 AND target = ?2"

  let database: Database

  /// For an item that has just been stored.
  package func link(_ key: Int64, to target: MessageName, revision: Int64) throws {
    try database.run("UPDATE items SET target = ?, revision = ? WHERE key = ?", target.stored, revision, key)
  }

  package func hasAny(of target: MessageName, in conversation: Conversation) throws -> Bool {
    let sql = "SELECT 1 \(Self.from) AND kind IN ('edit', 'deletion', 'reaction') LIMIT 1"
    return try !database.rows(sql, conversation.key, target.stored) { _ in }.isEmpty
  }

  /// Among one person's items of a kind, the highest revision, and then the highest ID. Ours have no `sender`.
  package func standing(
    _ kind: Item.Kind, of target: MessageName, by sender: StoredPeer?, in conversation: Conversation
  ) throws -> StoredCorrection? {
    try database.rows(
      "SELECT key, id, revision, body \(Self.from) AND kind = ?3 AND sender = ?4 ORDER BY revision DESC, id DESC LIMIT 1",
      conversation.key, target.stored, kind.rawValue, sender?.key ?? 0
    ) { StoredCorrection(key: $0.integer(0), id: $0.text(1), revision: $0.integer(2), body: $0.blob(3)) }.first
  }

  /// The keys of its edits that still have their text.
  package func edits(of target: MessageName, in conversation: Conversation) throws -> [Int64] {
    try database.rows("SELECT key \(Self.from) AND kind = 'edit'", conversation.key, target.stored) { $0.integer(0) }
  }

  /// One for each person who has reacted.
  package func reactions(to target: MessageName, in conversation: Conversation) throws -> [(key: Int64, sender: Int64)]
  {
    try database.rows("SELECT key, sender \(Self.from) AND kind = 'reaction'", conversation.key, target.stored) {
      ($0.integer(0), $0.integer(1))
    }
  }

  /// For a reaction that another has replaced, so that reading a message costs no more than it has readers.
  package func unlink(_ key: Int64) throws { try database.run("UPDATE items SET target = NULL WHERE key = ?", key) }

  /// The first text is kept, since it may still have to be sent, and is known by that if it comes again.
  package func apply(edit: Int64, to message: StoredMessage) throws {
    try database.run(
      """
      UPDATE items SET original = coalesce(original, text), correction = ?1,
        (text, searchable) = (SELECT text, searchable FROM items WHERE key = ?1)
      WHERE key = ?2
      """, edit, message.key)
  }

  package func erase(_ message: StoredMessage, by deletion: Int64) throws {
    try database.run(
      "UPDATE items SET kind = 'deleted', text = '', searchable = NULL, original = NULL, correction = ? WHERE key = ?",
      deletion, message.key)
    try database.run(
      "UPDATE conversations SET unread = unread - 1 WHERE key = ? AND read_through < ? AND ?", message.conversation,
      message.key, message.name.author != nil || message.isGuests)
  }

  package func erase(edit: Int64) throws {
    try database.run("UPDATE items SET text = '', searchable = NULL, target = NULL WHERE key = ?", edit)
  }
}
