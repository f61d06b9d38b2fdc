/// One revision of a card, as it was sent.
package struct StoredCard: Hashable, Sendable {
  package let item: Int64
  /// Nil for our own.
  package let author: PeerID?
  package let room: RoomID?
  package let body: [UInt8]
}

/// A message, or a revision of a card, that may be a guess.
package struct CardAnswer {
  package let item: Int64
  package let id: String
  /// Nil for the user.
  package let author: String?
  package let text: String
  package let card: [UInt8]?
}

/// Which revision of each card stands.
package struct CardTable {
  private static let select: String = """
    SELECT items.key, peers.id, rooms.id, body FROM items LEFT JOIN peers ON peers.key = sender
      LEFT JOIN rooms ON rooms.key = items.conversation
    """

  let database: Database

  /// Files an item that has just been stored as a revision. Returns whether it now stands: the highest revision does,
  /// and among equals that of the highest author.
  package func add(
    item: Int64, as id: String, revision: Int64, caption: String, by author: PeerID, in conversation: Conversation
  ) throws -> Bool {
    let stands = try database.run(
      """
      INSERT INTO cards (conversation, id, first, current, revision, author) VALUES (?1, ?2, ?3, ?3, ?4, ?5)
      ON CONFLICT DO UPDATE SET current = ?3, revision = ?4, author = ?5 WHERE (?4, ?5) > (revision, author)
      """, conversation.key, id, item, revision, author.description)
    let first = "(SELECT first FROM cards WHERE conversation = ?1 AND id = ?2)"
    try database.run(
      "UPDATE items SET card = ?2, kind = iif(key = \(first), 'card', 'revision') WHERE key = ?3",
      conversation.key, id, item)
    guard stands == 1 else { return false }
    try database.run(
      "UPDATE items SET text = ?3, searchable = ?4 WHERE key = \(first)", conversation.key, id,
      caption, caption.searchColumn)
    return true
  }

  /// The revisions that stand of the cards with this ID, or else with an ID that starts so. Oldest first, at most two.
  package func find(_ typed: String, in conversation: Conversation? = nil) throws -> [StoredCard] {
    for condition in ["cards.id = ?1", "cards.id > ?1 AND cards.id < ?1 || 'z'"] where !typed.isEmpty {
      let found = try database.rows(
        """
        \(Self.select) JOIN cards ON current = items.key
        WHERE \(condition) AND coalesce(cards.conversation = ?2, 1) ORDER BY first LIMIT 2
        """, typed.lowercased(), conversation?.key, read: Self.read)
      if !found.isEmpty { return found }
    }
    return []
  }

  /// Whose chat the card is in; nil for a room's.
  package func partner(of id: String) throws -> PeerID? {
    try database.rows("SELECT peers.id FROM cards JOIN peers ON key = conversation WHERE cards.id = ?", id) {
      try $0.parsed(0) { PeerID($0) }
    }.first
  }

  /// The revisions that stand, of the cards that were replaced last first.
  package func latest(_ count: Int, in conversation: Conversation) throws -> [StoredCard] {
    try database.rows(
      "\(Self.select) JOIN cards ON current = items.key WHERE cards.conversation = ? ORDER BY current DESC LIMIT ?",
      conversation.key, count, read: Self.read)
  }

  /// What has been written since an item and may answer a card: every revision of it, also those that never stood, and
  /// short messages. The next page, in the order of arrival.
  package func answers(to id: String, in conversation: Conversation, after item: Int64) throws -> [CardAnswer] {
    try database.rows(
      """
      SELECT items.key, items.id, name, text, body, card NOTNULL FROM items LEFT JOIN peers ON peers.key = sender
      WHERE items.key > ? AND +conversation = ? AND (card = ? OR kind IN ('text', 'reply') AND length(text) <= 100)
      ORDER BY items.key
      """, item, conversation.key, id, isPaged: true
    ) { row in
      let post = row.blob(4) == GuestPost.mark ? GuestPost(wholeText: row.text(3)) : nil
      return CardAnswer(
        item: row.integer(0), id: row.text(1), author: post.map { $0.name + Guest.suffix } ?? row.optionalText(2),
        text: post?.text ?? row.text(3), card: row.integer(5) == 0 ? nil : row.blob(4))
    }
  }

  private static func read(_ row: Row) -> StoredCard {
    StoredCard(
      item: row.integer(0), author: row.optionalText(1).flatMap { PeerID($0) },
      room: row.optionalText(2).flatMap { RoomID($0) }, body: row.blob(3))
  }
}
