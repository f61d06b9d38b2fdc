/// Where a message stands.
package enum MessageStatus: String, Sendable {
  case queued, delivered, failed, received
}

/// An item that awaits one recipient's receipt.
package typealias QueuedItem = (position: Int64, key: Int64, item: Item)

/// An item's way to one recipient, for people.
package struct Delivery: Hashable, Sendable {
  package let item: ItemRef
  package let key: Int64
  package let kind: Item.Kind
  package let recipient: PeerID
  /// Its start.
  package let text: String
}

/// What we send: one ordered queue per recipient.
package struct OutboxTable {
  static let isContent: String =
    "kind IN (\(Item.Kind.allCases.filter(\.isContent).map { "'\($0.rawValue)'" }.joined(separator: ", ")))"

  let database: Database

  /// Returns the item's key, and whether it is new. An ID that was used before adds nothing, except that what has failed is queued again.
  @discardableResult
  package func enqueue(
    _ item: Item, in conversation: Conversation, for recipients: [StoredPeer], time: Int64, expiry: Int64? = nil
  ) throws -> (key: Int64, isNew: Bool) {
    let added = try database.items.add(item, in: conversation, from: nil, time: time)
    let key = try added ?? earlierKey(of: item, in: conversation)
    for recipient in recipients {
      if added == nil {
        let hadFailed = try database.run(
          "DELETE FROM deliveries WHERE item = ? AND recipient = ? AND status = 'failed'", key, recipient.key)
        if hadFailed == 0 { continue }
      }
      try database.run(
        "INSERT INTO deliveries (item, recipient, status, expiry) VALUES (?, ?, 'queued', ?)", key,
        recipient.key, expiry)
    }
    return (key, added != nil)
  }

  /// The next page of the queue, without what has expired by `time`.
  package func queued(for peer: StoredPeer, after position: Int64, at time: Int64) throws -> [QueuedItem] {
    try database.rows(
      """
      SELECT position, items.id, kind, coalesce(original, text), body, rooms.id, items.clock, seen, item, time
      FROM deliveries JOIN items ON items.key = item LEFT JOIN rooms ON rooms.key = conversation
      WHERE recipient = ? AND deliveries.status = 'queued' AND position > ? AND coalesce(expiry > ?, 1) ORDER BY position
      """, peer.key, position, time, isPaged: true
    ) { row in
      var item = Item(
        id: row.text(1), kind: try row.parsed(2, by: Item.Kind.init), text: row.text(3), body: row.blob(4),
        room: row.optionalText(5).flatMap { RoomID($0) })
      (item.clock, item.seen, item.age) = (row.integer(6), row.blob(7), max(time - row.integer(9), 0))
      return QueuedItem(position: row.integer(0), key: row.integer(8), item: item)
    }
  }

  /// The position at the head of the queue; nil if it is empty.
  package func head(for peer: StoredPeer) throws -> Int64? {
    try database.rows(
      "SELECT position FROM deliveries WHERE recipient = ? AND status = 'queued' ORDER BY position LIMIT 1", peer.key
    ) { $0.integer(0) }.first
  }

  /// Among these items, the first deliveries that are in this state.
  /// `reachingNobody` leaves out the items that some recipient has.
  package func deliveries(
    _ status: MessageStatus, of items: ClosedRange<Int64>, reachingNobody: Bool = false, limit: Int = -1
  ) throws -> [(
    item: Int64, recipient: PeerID, reason: DeliveryFailure?
  )] {
    try database.rows(
      """
      SELECT item, peers.id, reason FROM deliveries JOIN peers ON peers.key = recipient
      WHERE item BETWEEN ? AND ? AND +status = ?
        AND NOT (? AND EXISTS (SELECT 1 FROM deliveries d WHERE d.item = deliveries.item AND +d.status = 'delivered'))
      ORDER BY item LIMIT ?
      """, items.lowerBound, items.upperBound, status.rawValue, reachingNobody, limit
    ) { ($0.integer(0), try $0.parsed(1) { PeerID($0) }, DeliveryFailure(rawValue: $0.text(2))) }
  }

  /// Whether an item of ours will never reach that peer, or any of its recipients.
  package func hasFailed(_ item: Int64, for peer: StoredPeer? = nil) throws -> Bool {
    try database.rows(
      "SELECT min(status = 'failed') FROM deliveries WHERE item = ? AND coalesce(recipient = ?, 1)", item, peer?.key
    ) { $0.integer(0) == 1 }.first ?? false
  }

  /// Those among our items that have been erased, of which nothing can be said any more.
  package func erased(among items: ClosedRange<Int64>) throws -> [Int64] {
    let sql = "SELECT DISTINCT item FROM deliveries WHERE item BETWEEN ? AND ?"
    let kept = try database.rows(sql, items.lowerBound, items.upperBound) { $0.integer(0) }
    return kept.count == items.count ? [] : Set(items).subtracting(kept).sorted()
  }

  /// Messages and cards that wait, oldest first.
  package func waiting() throws -> [Delivery] {
    try database.rows("\(Self.selectDelivery(by: "INDEXED BY outbox")) ORDER BY position", read: Self.delivery)
  }

  /// Those for whom the last item or file that waits is from after `time`.
  package func peers(awaitedSince time: Int64) throws -> [PeerID] {
    try database.rows(
      """
      SELECT id FROM peers WHERE ?1 < (
        SELECT time FROM deliveries JOIN items ON items.key = item
        WHERE recipient = peers.key AND deliveries.status = 'queued' ORDER BY position DESC LIMIT 1
      ) OR ?1 < (
        SELECT time FROM transfers WHERE is_outgoing = 1 AND peer = peers.key AND \(TransferTable.isActive)
        ORDER BY key DESC LIMIT 1)
      """, time
    ) { try $0.parsed(0) { PeerID($0) } }
  }

  /// Records a receipt from `peer`. One for anything that was not addressed to that peer changes nothing.
  package func markDelivered(id: String, in conversation: Conversation, to peer: StoredPeer) throws {
    guard let (item, kind) = try ownItem(id, in: conversation) else { return }
    let changed = try database.run(
      "UPDATE deliveries SET status = 'delivered' WHERE item = ? AND recipient = ? AND status != 'delivered'",
      item, peer.key)
    guard changed == 1, kind.isContent else { return }
    try database.events.append(.delivered, peer: peer, in: conversation.room, item: item)
  }

  /// Returns whether that has failed something that people wrote.
  package func markRefused(id: String, in conversation: Conversation, by peer: StoredPeer, reason: DeliveryFailure)
    throws -> Bool
  {
    guard let (item, kind) = try ownItem(id, in: conversation) else { return false }
    let sql =
      "UPDATE deliveries SET status = 'failed', reason = ? WHERE item = ? AND recipient = ? AND status = 'queued'"
    return try database.run(sql, reason.rawValue, item, peer.key) == 1 && kind.isContent
  }

  /// Gives up on what is queued for the peer, in one conversation or in all, and returns how much that was.
  @discardableResult
  package func failAll(for peer: StoredPeer, in conversation: Conversation?, reason: DeliveryFailure) throws -> Int {
    try database.run(
      """
      UPDATE deliveries SET status = 'failed', reason = ?3 WHERE recipient = ?1 AND status = 'queued'
        AND (?2 IS NULL OR (SELECT conversation FROM items WHERE key = item) = ?2)
      """, peer.key, conversation?.key, reason.rawValue)
  }

  package func cancel(id: String) throws -> [Delivery] { try fail(where: "items.id = ?1", id, reason: .cancelled) }

  package func cancel(item key: Int64) throws -> [Delivery] {
    let cancelled = try database.rows("\(Self.selectDelivery()) AND item = ?", key, read: Self.delivery)
    try database.run(
      "UPDATE deliveries SET status = 'failed', reason = ? WHERE item = ? AND +status = 'queued'",
      DeliveryFailure.cancelled.rawValue, key)
    return cancelled
  }

  package func expire(at time: Int64) throws -> [Delivery] { try fail(where: "expiry <= ?1", time, reason: .expired) }

  package func nextExpiry() throws -> Int64? {
    try database.rows(
      "SELECT expiry FROM deliveries WHERE status = 'queued' AND expiry NOTNULL ORDER BY expiry LIMIT 1"
    ) { $0.integer(0) }.first
  }

  private func fail(where condition: String, _ value: any SQLValue, reason: DeliveryFailure) throws -> [Delivery] {
    let failed = try database.rows(
      "\(Self.selectDelivery(by: "INDEXED BY outbox")) AND \(condition)", value, read: Self.delivery)
    try database.run(
      """
      UPDATE deliveries SET status = 'failed', reason = ?2 FROM items
      WHERE items.key = item AND status = 'queued' AND \(Self.isContent) AND \(condition)
      """, value, reason.rawValue)
    return failed
  }

  private func ownItem(_ id: String, in conversation: Conversation) throws -> (key: Int64, kind: Item.Kind)? {
    try database.rows(
      "SELECT key, kind FROM items WHERE conversation = ? AND sender = 0 AND id = ?", conversation.key, id
    ) { ($0.integer(0), try $0.parsed(1, by: Item.Kind.init)) }.first
  }

  private func earlierKey(of item: Item, in conversation: Conversation) throws -> Int64 {
    let keys = try database.rows(
      "SELECT key FROM items WHERE conversation = ? AND sender = 0 AND id = ? AND coalesce(original, text) = ? AND kind != 'deleted'",
      conversation.key,
      item.id, item.text
    ) { $0.integer(0) }
    guard let key = keys.first else {
      throw EarshotError(
        .invalidArgument, "the ID \"\(item.id.printable)\" belongs to a message with other text; choose a new --id")
    }
    return key
  }

  private static func selectDelivery(by index: String = "") -> String {
    """
    SELECT items.id, peers.id, rooms.id, substr(text, 1, 200), item, kind
    FROM deliveries \(index) JOIN items ON items.key = item JOIN peers ON peers.key = recipient
      LEFT JOIN rooms ON rooms.key = conversation
    WHERE deliveries.status = 'queued' AND \(isContent)
    """
  }

  private static func delivery(in row: Row) throws -> Delivery {
    Delivery(
      item: ItemRef(id: row.text(0), room: RoomID(row.text(2))), key: row.integer(4),
      kind: try row.parsed(5, by: Item.Kind.init),
      recipient: try row.parsed(1) { PeerID($0) },
      text: row.text(3))
  }
}
