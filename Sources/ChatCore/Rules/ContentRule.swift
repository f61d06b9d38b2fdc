/// What is particular to one kind of item that people write. Order, receipts and retries are the same for all.
protocol ContentRule {
  /// Brings a peer's item into the form that is stored. False if it makes no sense.
  static func check(_ item: inout Item, by author: PeerID) -> Bool
  /// Runs once for each new item, which has just been stored under `key`. Our own have no `author`.
  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
}

extension Item.Kind {
  var rule: (any ContentRule.Type)? {
    switch self {
    case .text, .reply: Texts.self
    case .edit, .deletion, .reaction: Corrections.self
    case .card, .revision: Cards.self
    case .invitation, .join, .decline, .leave, .deleted: nil
    }
  }
}

enum Texts: ContentRule {
  static func check(_ item: inout Item, by author: PeerID) -> Bool {
    if item.kind == .text, item.room == nil || item.body != GuestPost.mark { item.body = [] }
    return item.kind == .text || (try? Reference(decoding: item.body)) != nil
  }

  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
  {
    if item.kind == .reply {
      try tx.database.corrections.link(key, to: tx.name(of: Reference(decoding: item.body)), revision: 0)
    }
    guard let author else { return }
    try tx.events.append(.message, peer: author, in: conversation.room, item: key)
    try Corrections.noteArrival(of: item.id, by: author, in: conversation, tx)
  }
}
