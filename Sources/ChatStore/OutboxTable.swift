import EarshotCore

/// Where a message stands.
package enum MessageStatus: String, Sendable {
  case queued, delivered, failed, received
}

/// An item's place in one recipient's outbox.
package struct Delivery: Hashable, Sendable {
  package let position: Int64
  package let status: MessageStatus
}

/// A message that awaits its receipt.
package struct QueuedMessage: Hashable, Sendable {
  package let position: Int64
  package let id: String
  package let text: String
}

/// What we send: one ordered queue per recipient. Changes belong inside a transaction.
///
/// Our own items have sender 0, which is no peer's key.
package struct OutboxTable {
  private let database: Database

  package init(_ database: Database) { self.database = database }

  /// An ID that was used before adds nothing, except that a failed message is queued again.
  package func enqueue(id: String, text: String, to peer: StoredPeer, time: Int64) throws -> Delivery {
    let added = try database.run(
      "INSERT OR IGNORE INTO items (conversation, sender, id, kind, text, time) VALUES (?, 0, ?, 'text', ?, ?)",
      .integer(peer.key), .text(id), .text(text), .integer(time))
    if added == 1 { return try enqueue(item: database.lastInsertedKey, to: peer) }
    let earlier = try database.rows(
      """
      SELECT position, status, item FROM items JOIN deliveries ON item = key AND recipient = ?1
      WHERE conversation = ?1 AND sender = 0 AND id = ?2 AND text = ?3
      """, .integer(peer.key), .text(id), .text(text)
    ) { (delivery: try Self.delivery(in: $0), item: $0.integer(2)) }
    guard let earlier = earlier.first else {
      throw EarshotError(
        .invalidArgument, "the ID \"\(id.printable)\" belongs to a message with other text; choose a new --id")
    }
    return earlier.delivery.status == .failed ? try enqueue(item: earlier.item, to: peer) : earlier.delivery
  }

  /// The next page of the queue.
  package func queued(for peer: StoredPeer, after position: Int64) throws -> [QueuedMessage] {
    try database.page(
      """
      SELECT position, id, text FROM deliveries JOIN items ON key = item
      WHERE recipient = ? AND status = 'queued' AND position > ? ORDER BY position
      """, .integer(peer.key), .integer(position)
    ) { QueuedMessage(position: $0.integer(0), id: $0.text(1), text: $0.text(2)) }
  }

  /// The position at the head of the queue; nil if it is empty.
  package func head(for peer: StoredPeer) throws -> Int64? {
    try database.rows(
      "SELECT position FROM deliveries WHERE recipient = ? AND status = 'queued' ORDER BY position LIMIT 1",
      .integer(peer.key)
    ) { $0.integer(0) }.first
  }

  package func firstUndelivered(for peer: StoredPeer, in positions: ClosedRange<Int64>) throws -> Delivery? {
    try database.rows(
      """
      SELECT position, status FROM deliveries
      WHERE position BETWEEN ? AND ? AND recipient = ? AND status != 'delivered' ORDER BY position LIMIT 1
      """, .integer(positions.lowerBound), .integer(positions.upperBound), .integer(peer.key), read: Self.delivery
    ).first
  }

  /// Records a receipt from `peer`. One for anything that was not addressed to that peer changes nothing.
  package func markDelivered(id: String, to peer: StoredPeer) throws {
    let items = try database.rows(
      "SELECT key FROM items WHERE conversation = ? AND sender = 0 AND id = ?", .integer(peer.key), .text(id)
    ) { $0.integer(0) }
    guard let item = items.first else { return }
    let changed = try database.run(
      "UPDATE deliveries SET status = 'delivered' WHERE item = ? AND recipient = ? AND status != 'delivered'",
      .integer(item), .integer(peer.key))
    if changed == 1 { try EventTable(database).append(.delivered, peer: peer, item: item) }
  }

  /// Gives up on all that is queued, and returns how much that was.
  package func failAll(for peer: StoredPeer) throws -> Int {
    try database.run(
      "UPDATE deliveries SET status = 'failed' WHERE recipient = ? AND status = 'queued'", .integer(peer.key))
  }

  private func enqueue(item: Int64, to peer: StoredPeer) throws -> Delivery {
    try database.run(
      "REPLACE INTO deliveries (item, recipient, status) VALUES (?, ?, 'queued')", .integer(item), .integer(peer.key))
    return Delivery(position: database.lastInsertedKey, status: .queued)
  }

  private static func delivery(in row: Row) throws -> Delivery {
    Delivery(position: row.integer(0), status: try row.parsed(1, by: MessageStatus.init))
  }
}
