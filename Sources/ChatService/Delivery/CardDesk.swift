import ChatControl
import ChatStore
import Earshot

/// Sends, replaces and looks up cards.
@MainActor
struct CardDesk {
  let database: Database
  let directory: Directory
  let outbox: Outbox
  let images: CardImages
  let hub: EventHub

  /// A card with an ID replaces the one that has it, and keeps its kind unless it names another.
  func send(_ draft: Card, to name: String) throws -> Reply {
    let audience = try directory.audience(name)
    var card = draft
    if card.id.isEmpty {
      (card.id, card.revision) = (.randomID(), 1)
    } else {
      let old = try Card(decoding: find(card.id, in: audience.conversation).body)
      guard old.revision < Card.greatestRevision else {
        throw Failure(.failed, "that card can be replaced no more; send a new one")
      }
      (card.id, card.revision) = (old.id, old.revision + 1)
      if card.kind.isEmpty { card.kind = old.kind }
    }
    if let fault = card.fault { throw Failure(.usage, fault) }
    let item = Item(id: outbox.newID(), kind: .card, text: card.caption, body: card.encoded)
    let key = try database.transaction {
      let key = try outbox.add([item], for: audience)[0]
      if try CardTable(database).add(card, item: key, by: directory.ownID, in: audience.conversation) {
        try EventTable(database).append(.card, peer: nil, in: audience.conversation.room, item: key)
      }
      return key
    }
    outbox.dispatch(to: audience.recipients)
    hub.noteStoredEvents()
    return .queued(to: audience.conversation.address, [Ticket(id: card.id, key: key)])
  }

  func show(_ typed: String) throws -> CardSummary {
    let stored = try find(typed, in: nil)
    return try images.summary(of: stored.body, by: stored.author, in: stored.room)
  }

  private func find(_ typed: String, in conversation: Conversation?) throws -> StoredCard {
    let found = try CardTable(database).find(typed, in: conversation)
    guard let first = found.first else {
      throw Failure(
        .usage,
        "there is no card \"\(typed)\"\(conversation == nil ? "" : " in that chat"); `earshot history` shows their IDs")
    }
    guard try found.count == 1 || Card(decoding: first.body).id == typed.lowercased() else {
      throw Failure(.usage, "several cards start with \"\(typed)\"; give more of the ID")
    }
    return first
  }
}

extension CardTable {
  func add(_ card: Card, item: Int64, by author: PeerID, in conversation: Conversation) throws -> Bool {
    try add(
      item: item, as: card.id, revision: Int64(card.revision), caption: card.caption, by: author, in: conversation)
  }
}
