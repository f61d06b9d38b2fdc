import ChatControl
import ChatStore
import Earshot

/// Stores one batch of what peers have sent, inside one transaction, and gathers what must follow its commit.
struct Intake {
  /// What one peer's records have led to.
  struct Outcome {
    var answers: [Payload] = []
    /// Our items that it has taken or refused for good.
    var settled: [ItemRef] = []
    var obstacle: String?
    var asksForRetry: Bool = false
    var withdrawnFiles: [String] = []
    /// Rooms whose next items are dropped until the sender rewinds, so that they keep their order.
    var stalledRooms: Set<RoomID>
  }

  private(set) var outcomes: [PeerID: Outcome] = [:]
  private(set) var rooms: RoomRules
  private let database: Database
  private let ownID: PeerID
  private let stalled: [PeerID: Set<RoomID>]
  private let time: Int64 = millisecondsSince1970()
  private var unread: [Conversation: Int] = [:]
  private var orders: [RoomID: RoomOrder] = [:]

  init(_ database: Database, ownID: PeerID, stalled: [PeerID: Set<RoomID>]) {
    (self.database, self.ownID, self.stalled) = (database, ownID, stalled)
    rooms = RoomRules(database, ownID: ownID)
  }

  mutating func take(_ payloads: [Payload], from sender: StoredPeer, via: String) throws {
    var outcome = outcomes.removeValue(forKey: sender.id) ?? Outcome(stalledRooms: stalled[sender.id] ?? [])
    var (direct, outbox) = (0, OutboxTable(database))
    for payload in payloads {
      switch payload {
      case .item(let item):
        guard let room = item.room else {
          guard sender.isContact else { continue }
          let isNew = try store(item, in: .direct(sender), from: sender, via: via)
          direct += isNew == true ? 1 : 0
          outcome.answers.append(isNew == nil ? .refusal(item.ref, .unwanted) : .receipt(item.ref))
          continue
        }
        guard !outcome.stalledRooms.contains(room) else { continue }
        let refusal = try take(item, inRoom: room, from: sender, via: via)
        if refusal == .notYet { outcome.stalledRooms.insert(room) }
        outcome.answers.append(refusal.map { .refusal(item.ref, $0) } ?? .receipt(item.ref))
      case .receipt(let ref):
        if let conversation = try conversation(of: ref, with: sender) {
          try outbox.markDelivered(id: ref.id, in: conversation, to: sender)
        }
        outcome.settled.append(ref)
        outcome.obstacle = nil
      case .refusal(_, .notYet): outcome.asksForRetry = true
      case .refusal(let ref, let refusal):
        if let room = ref.room { try rooms.noteRejection(by: sender, in: room) }
        if refusal == .notInRoom, let room = ref.room { try rooms.noteDeparture(of: sender, from: room, epoch: nil) }
        if let conversation = try conversation(of: ref, with: sender) {
          try outbox.markRefused(id: ref.id, in: conversation, by: sender, reason: "their Earshot refused it")
        }
        outcome.settled.append(ref)
      case .cannotStore(let reason): outcome.obstacle = reason
      case .fileWithdrawn(let id): outcome.withdrawnFiles.append(id)
      case .rewind: outcome.stalledRooms = []
      case .rosterDigest(let room, let digest): try rooms.compare(digest, of: room, from: sender)
      case .roster(let room, let entries): try rooms.merge(entries, into: room, from: sender)
      }
    }
    if direct > 0 { unread[.direct(sender), default: 0] += direct }
    outcomes[sender.id] = outcome
  }

  func finish() throws {
    for order in orders.values { try order.settle() }
    for (conversation, count) in unread { try ConversationTable(database).addUnread(count, to: conversation) }
  }

  private func conversation(of ref: ItemRef, with peer: StoredPeer) throws -> Conversation? {
    guard let room = ref.room else { return .direct(peer) }
    return try RoomTable(database).room(room).map(Conversation.room)
  }

  private mutating func take(_ item: Item, inRoom id: RoomID, from sender: StoredPeer, via: String) throws
    -> Payload.Refusal?
  {
    guard item.kind.isContent else { return try rooms.apply(item, to: id, from: sender, time: time) }
    guard let room = try RoomTable(database).room(id), room.isActive else {
      return try rooms.hasStored(item, in: id, from: sender) ? nil : .notInRoom
    }
    guard case let member = try RoomTable(database).member(sender, of: room), member.isIn || member.isLingering else {
      return try rooms.hasStored(item, in: id, from: sender) ? nil : .notYet
    }
    if orders[id] == nil { orders[id] = try RoomOrder(database, in: room, ownID: ownID) }
    guard let isNew = try store(item, in: .room(room), from: sender, via: via) else { return .unwanted }
    if isNew { unread[.room(room), default: 0] += 1 }
    return nil
  }

  /// Whether it is new; nil if it makes no sense.
  private mutating func store(_ item: Item, in conversation: Conversation, from sender: StoredPeer, via: String) throws
    -> Bool?
  {
    let card = item.kind == .card ? try? Card(decoding: item.body) : nil
    guard item.kind == .text || card != nil else { return nil }
    var item = item
    if let card { item.text = card.caption } else { item.body = [] }
    guard let key = try ItemTable(database).add(item, in: conversation, from: sender, time: time, via: via) else {
      return false
    }
    if let room = conversation.room { try orders[room.id]?.note(item, key: key, from: sender) }
    let isShown = try card.map { try CardTable(database).add($0, item: key, by: sender.id, in: conversation) } ?? true
    if isShown {
      try EventTable(database).append(card == nil ? .message : .card, peer: sender, in: conversation.room, item: key)
    }
    return true
  }
}
