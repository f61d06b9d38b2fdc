/// One thing that is sent through the outbox, and stored on both sides.
package struct Item: Hashable, Sendable {
  package enum Kind: String, Sendable {
    case text
    /// The first of a card's revisions to be stored here, which holds the card's place in the conversation.
    case card
    case revision
    /// These four run rooms, and are not shown.
    case invitation, join, decline, leave

    package var isContent: Bool { self == .text || self == .card || self == .revision }
  }

  package var id: String
  package var kind: Kind
  /// For a card its caption, and for an invitation the room's name.
  package var text: String
  /// A card's encoding.
  package var body: [UInt8]
  /// Nil between two contacts.
  package var room: RoomID?
  /// In a room: more than that of any message that its sender had. For `leave`, the sender's new epoch.
  package var clock: Int64 = 0
  /// In a room: the latest clock that its sender had from each other member, as `RoomOrder` encodes it.
  package var seen: [UInt8] = []

  package init(id: String, kind: Kind = .text, text: String = "", body: [UInt8] = [], room: RoomID? = nil) {
    (self.id, self.kind, self.text, self.body, self.room) = (id, kind, text, body, room)
  }
}

/// Stores items of every kind, ours and others'. Changes belong inside a transaction.
package struct ItemTable {
  private let database: Database

  package init(_ database: Database) { self.database = database }

  /// Returns its key; nil if the sender's ID for it is known. Our own have no `sender`, and are stored as from 0.
  package func add(
    _ item: Item, in conversation: Conversation, from sender: StoredPeer?, time: Int64, via: String? = nil
  ) throws -> Int64? {
    let added = try database.run(
      """
      INSERT OR IGNORE INTO items (conversation, sender, id, kind, text, searchable, body, time, via, clock, seen, place)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT coalesce(max(key), 0) + 1 FROM items))
      """, .integer(conversation.key), .integer(sender?.key ?? 0), .text(item.id), .text(item.kind.rawValue),
      .text(item.text), .searchable(item.text), .blob(item.body), .integer(time), .optional(via), .integer(item.clock),
      .blob(sender == nil ? item.seen : []))
    return added == 1 ? database.lastInsertedKey : nil
  }

  package func has(_ id: String, in conversation: Conversation, from sender: StoredPeer) throws -> Bool {
    try !database.rows(
      "SELECT 1 FROM items WHERE conversation = ? AND sender = ? AND id = ?", .integer(conversation.key),
      .integer(sender.key), .text(id)
    ) { _ in }.isEmpty
  }
}
