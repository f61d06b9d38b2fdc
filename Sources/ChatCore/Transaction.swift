/// What every rule may read, and that is not in the database.
struct SharedState {
  let ownID: PeerID
  let ids: IDSource
  let cryptography: any Cryptography
  var settings: Settings
  var transfers: ActiveTransfers
  /// The library's latest word on each peer who is around or is stored.
  var reports: [PeerID: PeerReport] = [:]
  /// In each room, the log that this run of the service writes to.
  var openLogs: [RoomID: (id: LogID, readers: [[UInt8]])] = [:]
}

typealias Output = (effects: [Effect], commands: [SenderCommand])

/// All that a rule sees while one input is handled, and all that it can do.
final class Transaction {
  let database: Database
  let now: Time
  var shared: SharedState
  /// What it leads to, if it commits.
  var output: Output = ([], [])
  var hasErased: Bool = false

  init(database: Database, now: Time, shared: SharedState) {
    (self.database, self.now, self.shared) = (database, now, shared)
  }

  /// With this transaction's own changes.
  var directory: Directory { get throws { Directory(book: try database.addressBook, shared: shared) } }

  var peers: PeerTable { database.peers }
  var rooms: RoomTable { database.rooms }
  var outbox: OutboxTable { database.outbox }
  var events: EventTable { database.events }

  func emit(_ effect: Effect) { output.effects.append(effect) }

  func tellSender(_ command: SenderCommand) { output.commands.append(command) }

  func notice(_ text: String, _ level: LogLevel = .info) { emit(.notice(text, level)) }

  func label(_ peer: PeerID) throws -> String { try directory.ref(peer).label }

  func addContact(_ id: PeerID, name: String, code: String) throws {
    try peers.addContact(id, name: name, code: code)
    // The peer's addresses may have been reported while it was still a stranger.
    emit(.setTimer(.storeAddresses(id), after: .zero))
  }

  /// Nil for `room` is the end of a contact.
  func noteDeparture(of peer: StoredPeer, from room: Room?, wasRemoved: Bool = false) throws {
    try events.append(wasRemoved ? .removed : .left, peer: peer, in: room)
    try database.happenings.add(
      wasRemoved ? .removed : .left, by: peer, in: room.map(Conversation.room) ?? .direct(peer), time: now.date)
  }

  /// Puts items in the outbox of each recipient, and returns their keys.
  func enqueue(_ items: [Item], for audience: Audience, expiry: Int64? = nil) throws -> [Int64] {
    let room = items.allSatisfy(\.kind.isContent) ? audience.conversation.room : nil
    var order = try room.map { try RoomOrder(database, in: $0, ownID: shared.ownID) }
    var added: [(key: Int64, item: Item)] = []
    let keys = try items.map { item in
      var item = item
      try order?.stamp(&item)
      let (key, isNew) = try outbox.enqueue(
        item, in: audience.conversation, for: audience.recipients, time: now.date, expiry: expiry)
      // Nobody else could keep to its expiry, so such a message is not carried.
      if isNew, room != nil, expiry == nil { added.append((key, item)) }
      return key
    }
    try order?.finish(at: now.date)
    if let room { try OwnLog(tx: self).append(added, in: room) }
    for peer in audience.recipients { tellSender(.queued(peer.id, isCarried: added.count == items.count)) }
    return keys
  }

  func conversation(of ref: ItemRef, with peer: StoredPeer) throws -> Conversation? {
    try ref.room.map { try rooms.room($0).map(Conversation.room) } ?? .direct(peer)
  }

  /// Queues one of the items that keep a room's membership.
  @discardableResult
  func enqueue(_ kind: Item.Kind, in room: Room, for peers: [StoredPeer], body: [UInt8] = []) throws -> Ticket {
    var item = Item(id: shared.ids.item(), kind: kind, text: kind == .invitation ? room.name : "", body: body)
    item.clock = room.epoch
    let audience = Audience(conversation: .room(room), recipients: peers.filter { !$0.isBlocked })
    return Ticket(id: item.id, key: try enqueue([item], for: audience)[0])
  }
}
