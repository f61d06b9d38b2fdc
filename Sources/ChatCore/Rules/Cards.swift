/// Cards: messages with state, which any participant can replace.
package enum Cards: ContentRule {
  /// A card with an ID replaces the one that has it, and keeps its kind unless it names another.
  static func send(_ draft: Card, to name: String, in tx: Transaction) throws -> Reply {
    let audience = try tx.directory.audience(name)
    var card = draft
    if card.id.isEmpty {
      (card.id, card.revision) = (tx.shared.ids.short(), 1)
    } else {
      let old = try Card(decoding: find(card.id, in: audience.conversation, of: tx.database).body)
      guard old.revision < Card.greatestRevision else {
        throw Failure(.failed, "that card can be replaced no more; send a new one")
      }
      (card.id, card.revision) = (old.id, old.revision + 1)
      if card.kind.isEmpty { card.kind = old.kind }
    }
    if let fault = card.fault { throw Failure(.usage, fault) }
    let item = Item(id: tx.shared.ids.item(), kind: .card, text: card.caption, body: card.encoded)
    let key = try tx.enqueue([item], for: audience)[0]
    try apply(item, key: key, by: nil, in: audience.conversation, tx)
    return .queued(to: audience.conversation.address, [Ticket(id: card.id, key: key)])
  }

  package static func find(_ typed: String, in conversation: Conversation?, of database: Database) throws -> StoredCard
  {
    let found = try database.cards.find(typed, in: conversation)
    guard let first = found.first else {
      let place = conversation == nil ? "" : " in that chat"
      throw Failure(.usage, "there is no card \"\(typed)\"\(place); `earshot history` shows their IDs")
    }
    guard try found.count == 1 || Card(decoding: first.body).id == typed.lowercased() else {
      throw Failure(.usage, "several cards start with \"\(typed)\"; give more of the ID")
    }
    return first
  }

  static func check(_ item: inout Item, by author: PeerID) -> Bool {
    guard let card = try? Card(decoding: item.body) else { return false }
    item.text = card.caption
    return true
  }

  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
  {
    let card = try Card(decoding: item.body)
    let isNewest = try tx.database.cards.add(
      item: key, as: card.id, revision: Int64(card.revision), caption: card.caption, by: author?.id ?? tx.shared.ownID,
      in: conversation)
    if isNewest { try tx.events.append(.card, peer: author, in: conversation.room, item: key) }
  }
}
