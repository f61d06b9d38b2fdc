/// Stores the messages and cards of one batch, each once, whoever has brought them. Call `finish` after the last.
struct ItemWriter {
  var quota: Quota
  private var scrubber: LogScrubber
  private let tx: Transaction
  private var unread: [Conversation: Int] = [:]
  private var orders: [RoomID: RoomOrder] = [:]

  init(tx: Transaction) { (self.tx, quota, scrubber) = (tx, Quota(tx: tx), LogScrubber(tx: tx)) }

  /// Under its own ID, or under the one that it has been given.
  func key(of item: Item, in conversation: Conversation?, from author: StoredPeer) throws -> Int64? {
    guard let conversation else { return nil }
    return try tx.database.items.key(of: item, in: conversation, from: author)
      ?? tx.database.items.key(of: renamed(item), in: conversation, from: author)
  }

  /// Returns why the item is refused; nil if it is stored, now or from before. `floor` is as for `RoomOrder.note`.
  mutating func store(_ item: Item, in conversation: Conversation, by author: StoredPeer, via: String, floor: Int64 = 0)
    throws -> Record.Refusal?
  {
    var item = item
    guard let rule = item.kind.rule, rule.check(&item, by: author.id) else { return .unwanted }
    func isStored() throws -> Bool { try key(of: item, in: conversation, from: author) != nil }
    guard try quota.allows(item.storedBytes, from: author, usingSlack: item.kind == .deletion) else {
      return try isStored() ? nil : .overQuota
    }
    if let room = conversation.room {
      guard try tx.database.items.key(of: item, in: conversation, from: author) == nil else { return nil }
      if orders[room.id] == nil { orders[room.id] = try RoomOrder(tx.database, in: room, ownID: tx.shared.ownID) }
      orders[room.id]?.note(&item, from: author, floor: floor)
    }
    func insert(_ item: Item) throws -> Int64? {
      try tx.database.items.add(item, in: conversation, from: author, time: tx.now.date, via: via)
    }
    var added = try insert(item)
    if added == nil, try !isStored() {
      item = renamed(item)
      added = try insert(item)
    }
    guard let key = added else { return nil }
    quota.charge(item.storedBytes, to: author)
    try rule.apply(item, key: key, by: author, in: conversation, tx)
    if !item.kind.isCorrection { unread[conversation, default: 0] += 1 }
    if let room = conversation.room { try scrubber.note(item, by: author, in: room) }
    return nil
  }

  /// A new entry may hold a text that was stored before, and has been deleted since.
  mutating func noteEntry(of item: Item, by author: StoredPeer, in room: Room) throws {
    try scrubber.note(item, by: author, in: room)
  }

  func finish() throws {
    try quota.save()
    try scrubber.finish()
    for order in orders.values { try order.finish(at: tx.now.date) }
    for (conversation, count) in unread { try tx.database.conversations.addUnread(count, to: conversation) }
  }

  /// A sender that has erased the chat, or restored a backup, may use an ID again. The other text gets one of its own.
  private func renamed(_ item: Item) -> Item {
    var renamed = item
    renamed.id += "~" + Hex.encode(tx.shared.cryptography.sha256(Array(item.text.utf8)).prefix(8))
    return renamed
  }
}
