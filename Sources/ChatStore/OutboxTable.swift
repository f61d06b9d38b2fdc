import EarshotCore

/// Where a message stands.
package enum MessageStatus: String, Sendable {
  case queued, delivered, failed, received
}

/// An item that awaits one recipient's receipt.
package struct QueuedItem: Hashable, Sendable {
  package let position: Int64
  package let item: Item
}

/// An item's way to one recipient, for people.
package struct Delivery: Hashable, Sendable {
  package let id: String
  package let recipient: PeerID
  package let room: RoomID?
  /// Its start.
  package let text: String
}

/// What we send: one ordered queue per recipient. Changes belong inside a transaction.
package struct OutboxTable {
  private static let (cancelled, expired): (String, String) = ("it was cancelled", "it has expired")
  /// For failures that the recipient has no part in.
  package static let ownReasons: [String] = [cancelled, expired]
  private static let selectDelivery: String = """
    SELECT items.id, peers.id, rooms.id, substr(text, 1, 200)
    FROM deliveries INDEXED BY outbox JOIN items ON items.key = item JOIN peers ON peers.key = recipient
      LEFT JOIN rooms ON rooms.key = conversation
    WHERE deliveries.status = 'queued' AND kind IN ('text', 'card', 'revision')
    """

  private let database: Database

  package init(_ database: Database) { self.database = database }

  /// Returns the item's key. An ID that was used before adds nothing, except that what has failed is queued again.
  @discardableResult
  package func enqueue(
    _ item: Item, in conversation: Conversation, for recipients: [StoredPeer], time: Int64, expiry: Int64? = nil
  ) throws -> Int64 {
    let added = try ItemTable(database).add(item, in: conversation, from: nil, time: time)
    let key = try added ?? earlierKey(of: item, in: conversation)
    for recipient in recipients {
      if added == nil {
        let hadFailed = try database.run(
          "DELETE FROM deliveries WHERE item = ? AND recipient = ? AND status = 'failed'", .integer(key),
          .integer(recipient.key))
        if hadFailed == 0 { continue }
      }
      try database.run(
        "INSERT INTO deliveries (item, recipient, status, expiry) VALUES (?, ?, 'queued', ?)", .integer(key),
        .integer(recipient.key), expiry.map(SQLValue.integer) ?? .null)
    }
    return key
  }

  /// The next page of the queue, without what has expired by `time`.
  package func queued(for peer: StoredPeer, after position: Int64, at time: Int64) throws -> [QueuedItem] {
    try database.page(
      """
      SELECT position, items.id, kind, text, body, rooms.id, items.clock, seen
      FROM deliveries JOIN items ON items.key = item LEFT JOIN rooms ON rooms.key = conversation
      WHERE recipient = ? AND deliveries.status = 'queued' AND position > ? AND coalesce(expiry > ?, 1) ORDER BY position
      """, .integer(peer.key), .integer(position), .integer(time)
    ) { row in
      var item = Item(
        id: row.text(1), kind: try row.parsed(2, by: Item.Kind.init), text: row.text(3), body: row.blob(4),
        room: row.optionalText(5).flatMap { RoomID($0) })
      (item.clock, item.seen) = (row.integer(6), row.blob(7))
      return QueuedItem(position: row.integer(0), item: item)
    }
  }

  /// The position at the head of the queue; nil if it is empty.
  package func head(for peer: StoredPeer) throws -> Int64? {
    try database.rows(
      "SELECT position FROM deliveries WHERE recipient = ? AND status = 'queued' ORDER BY position LIMIT 1",
      .integer(peer.key)
    ) { $0.integer(0) }.first
  }

  /// Among these items, the first deliveries that are in this state.
  package func deliveries(_ status: MessageStatus, of items: ClosedRange<Int64>, limit: Int = -1) throws -> [(
    item: Int64, recipient: PeerID, reason: String?
  )] {
    try database.rows(
      """
      SELECT item, peers.id, reason FROM deliveries JOIN peers ON peers.key = recipient
      WHERE item BETWEEN ? AND ? AND +status = ? ORDER BY item LIMIT ?
      """, .integer(items.lowerBound), .integer(items.upperBound), .text(status.rawValue), .integer(Int64(limit))
    ) { ($0.integer(0), try $0.parsed(1) { PeerID($0) }, $0.optionalText(2)) }
  }

  /// Those among our items that have been erased, of which nothing can be said any more.
  package func erased(among items: ClosedRange<Int64>) throws -> [Int64] {
    let bounds: [SQLValue] = [.integer(items.lowerBound), .integer(items.upperBound)]
    let kept = try database.rows(
      "SELECT DISTINCT item FROM deliveries WHERE item BETWEEN ? AND ?", bounds[0], bounds[1]
    ) {
      $0.integer(0)
    }
    return kept.count == items.count ? [] : Set(items).subtracting(kept).sorted()
  }

  /// Messages and cards that wait, oldest first.
  package func waiting(limit: Int) throws -> [Delivery] {
    try database.rows("\(Self.selectDelivery) ORDER BY position LIMIT ?", .integer(Int64(limit)), read: Self.delivery)
  }

  /// Records a receipt from `peer`. One for anything that was not addressed to that peer changes nothing.
  package func markDelivered(id: String, in conversation: Conversation, to peer: StoredPeer) throws {
    guard let (item, kind) = try ownItem(id, in: conversation) else { return }
    let changed = try database.run(
      "UPDATE deliveries SET status = 'delivered' WHERE item = ? AND recipient = ? AND status != 'delivered'",
      .integer(item), .integer(peer.key))
    guard changed == 1, kind.isContent else { return }
    try EventTable(database).append(.delivered, peer: peer, in: conversation.room, item: item)
  }

  package func markRefused(id: String, in conversation: Conversation, by peer: StoredPeer, reason: String) throws {
    guard let (item, _) = try ownItem(id, in: conversation) else { return }
    try database.run(
      "UPDATE deliveries SET status = 'failed', reason = ? WHERE item = ? AND recipient = ? AND status = 'queued'",
      .text(reason), .integer(item), .integer(peer.key))
  }

  /// Gives up on what is queued for the peer, in one conversation or in all, and returns how much that was.
  @discardableResult
  package func failAll(for peer: StoredPeer, in conversation: Conversation?, reason: String) throws -> Int {
    try database.run(
      """
      UPDATE deliveries SET status = 'failed', reason = ?3 WHERE recipient = ?1 AND status = 'queued'
        AND (?2 IS NULL OR (SELECT conversation FROM items WHERE key = item) = ?2)
      """, .integer(peer.key), conversation.map { .integer($0.key) } ?? .null, .text(reason))
  }

  package func cancel(id: String) throws -> [Delivery] {
    try fail(where: "items.id = ?1", .text(id), reason: Self.cancelled)
  }

  package func expire(at time: Int64) throws -> [Delivery] {
    try fail(where: "expiry <= ?1", .integer(time), reason: Self.expired)
  }

  package func nextExpiry() throws -> Int64? {
    try database.rows(
      "SELECT expiry FROM deliveries WHERE status = 'queued' AND expiry NOTNULL ORDER BY expiry LIMIT 1"
    ) {
      $0.integer(0)
    }.first
  }

  private func fail(where condition: String, _ value: SQLValue, reason: String) throws -> [Delivery] {
    let failed = try database.rows("\(Self.selectDelivery) AND \(condition)", value, read: Self.delivery)
    try database.run(
      """
      UPDATE deliveries SET status = 'failed', reason = ?2 FROM items
      WHERE items.key = item AND status = 'queued' AND kind IN ('text', 'card', 'revision') AND \(condition)
      """, value, .text(reason))
    return failed
  }

  private func ownItem(_ id: String, in conversation: Conversation) throws -> (key: Int64, kind: Item.Kind)? {
    try database.rows(
      "SELECT key, kind FROM items WHERE conversation = ? AND sender = 0 AND id = ?", .integer(conversation.key),
      .text(id)
    ) { ($0.integer(0), try $0.parsed(1, by: Item.Kind.init)) }.first
  }

  private func earlierKey(of item: Item, in conversation: Conversation) throws -> Int64 {
    let keys = try database.rows(
      "SELECT key FROM items WHERE conversation = ? AND sender = 0 AND id = ? AND text = ?", .integer(conversation.key),
      .text(item.id), .text(item.text)
    ) { $0.integer(0) }
    guard let key = keys.first else {
      throw EarshotError(
        .invalidArgument, "the ID \"\(item.id.printable)\" belongs to a message with other text; choose a new --id")
    }
    return key
  }

  private static func delivery(in row: Row) throws -> Delivery {
    Delivery(
      id: row.text(0), recipient: try row.parsed(1) { PeerID($0) }, room: row.optionalText(2).flatMap { RoomID($0) },
      text: row.text(3))
  }
}
