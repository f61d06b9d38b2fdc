/// What is particular to one kind of item that people write. Order, receipts and retries are the same for all.
protocol ContentRule {
  /// Brings a peer's item into the form that is stored. False if it makes no sense.
  static func check(_ item: inout Item) -> Bool
  /// Runs once for each new item, which has just been stored under `key`. Our own have no `author`.
  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
}

extension Item.Kind {
  var rule: (any ContentRule.Type)? {
    switch self {
    case .text: Texts.self
    case .card, .revision: Cards.self
    case .invitation, .join, .decline, .leave: nil
    }
  }
}

enum Texts: ContentRule {
  static func check(_ item: inout Item) -> Bool {
    item.body = []
    return true
  }

  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
  {
    try tx.events.append(.message, peer: author, in: conversation.room, item: key)
  }
}
