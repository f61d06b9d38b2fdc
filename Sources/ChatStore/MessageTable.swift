/// Names a message within its conversation, also one that has not come yet.
package struct MessageName: Hashable, Sendable {
  /// Nil for our own.
  package let author: PeerID?
  package let id: String

  package init(author: PeerID?, id: String) { (self.author, self.id) = (author, id) }

  init(stored: String) {
    let parts = stored.utf8.split(separator: UInt8(ascii: " "), maxSplits: 1, omittingEmptySubsequences: false)
    self.init(
      author: PeerID(String(decoding: parts[0], as: UTF8.self)),
      id: String(decoding: parts.last ?? parts[0], as: UTF8.self))
  }

  /// As the column `target` has it.
  var stored: String { "\(author?.description ?? "") \(id)" }
}

/// A message or a card, as far as referring to it goes.
package struct StoredMessage: Sendable {
  package let key: Int64
  package let conversation: Int64
  package let name: MessageName
  package let kind: Item.Kind
  package let clock: Int64
  /// The key of the edit or the deletion that stands.
  package let correction: Int64?
  /// The start of its text, as it is now and as it was first sent.
  package let start: String
  package let originalStart: String
  /// Whether a guest of ours has written it.
  package let isGuests: Bool
}

/// Finds single messages.
package struct MessageTable {
  private static let select: String = """
    SELECT items.key, conversation, peers.id, items.id, kind, clock, correction, substr(text, 1, 200),
      substr(coalesce(original, text), 1, 200), via = '\(Guest.via)'
    FROM items LEFT JOIN peers ON peers.key = sender WHERE \(HistoryTable.hasPlace)
    """

  let database: Database

  package func message(_ key: Int64) throws -> StoredMessage? {
    try database.rows("\(Self.select) AND items.key = ?", key, read: Self.read).first
  }

  /// If its author has used the ID again, the newest, since that is the one that the author still knows.
  package func message(_ name: MessageName, in conversation: Conversation) throws -> StoredMessage? {
    let isByAuthor = "conversation = ?1 AND sender = iif(?2 ISNULL, 0, (SELECT key FROM peers WHERE id = ?2))"
    return try database.rows(
      """
      \(Self.select) AND items.key = (SELECT max(key) FROM (
        SELECT key FROM items WHERE \(isByAuthor) AND id = ?3
        UNION ALL SELECT key FROM items WHERE \(isByAuthor) AND sender AND id > ?3 || '~' AND id < ?3 || '~g'
          AND length(id) = length(?3) + \(Reference.idSuffixBytes)))
      """, conversation.key, name.author?.description, name.id, read: Self.read
    ).first
  }

  /// Those with this ID, by any author in any conversation, oldest first.
  package func messages(withID id: String) throws -> [StoredMessage] {
    var (found, next): ([StoredMessage], (conversation: Int64, sender: Int64)) = ([], (0, 0))
    // The index begins with the conversation and the sender, so it is entered once for each pair of them.
    while let (conversation, sender) = try database.rows(
      """
      SELECT conversation, sender FROM items WHERE conversation = ?1 AND sender >= ?2
      UNION ALL SELECT conversation, sender FROM items WHERE conversation > ?1 ORDER BY 1, 2 LIMIT 1
      """, next.conversation, next.sender, read: { ($0.integer(0), $0.integer(1)) }
    ).first {
      found += try database.rows(
        "\(Self.select) AND conversation = ? AND sender = ? AND items.id = ?", conversation, sender, id, read: Self.read
      )
      next = (conversation, sender + 1)
    }
    return found.sorted { $0.key < $1.key }
  }

  /// The newest that is not deleted: our own, or anybody else's.
  package func latest(isOwn: Bool, in conversation: Conversation) throws -> StoredMessage? {
    try database.rows(
      """
      \(Self.select) AND conversation = ? AND place > 0 AND kind IN ('text', 'reply') AND (+sender = 0 AND via ISNULL) = ?
      ORDER BY place DESC LIMIT 1
      """, conversation.key, isOwn, read: Self.read
    ).first
  }

  private static func read(_ row: Row) throws -> StoredMessage {
    StoredMessage(
      key: row.integer(0), conversation: row.integer(1),
      name: MessageName(author: row.optionalText(2).flatMap { PeerID($0) }, id: row.text(3)),
      kind: try row.parsed(4, by: Item.Kind.init), clock: row.integer(5), correction: row.optionalInteger(6),
      start: row.text(7), originalStart: row.text(8), isGuests: row.integer(9) != 0)
  }
}
