/// Stores what peers send, and answers each item. The answers leave only if the transaction commits.
struct Inbox {
  /// A member that did not hear of us while we were in a room never will. So many tries take four minutes or more.
  private static let mostTriesSinceLeaving: Int = 10

  private static let orderRowBytes: Int = 32

  private var triesSinceLeaving: [PeerID: [RoomID: Int]] = [:]
  /// Rooms in which we have answered "not yet", and nil once we have dropped an item outside any. Their next items are
  /// dropped too until the sender rewinds, to keep the order.
  private var heldBack: [SessionMember: Set<RoomID?>] = [:]
  /// Those who are over their quota, and of whom the user has been told.
  private var overQuota: Set<PeerID> = []
  // These two are written once for each batch.
  private var unread: [Conversation: Int] = [:]
  private var orders: [RoomID: RoomOrder] = [:]

  /// Returns the transfers that their senders have called off.
  mutating func store(
    _ batch: [Incoming], membership: inout RoomMembership, in tx: Transaction
  ) throws -> [(id: String, sender: PeerID)] {
    var withdrawn: [(String, PeerID)] = []
    var quota = Quota(tx: tx)
    let peers = try tx.directory.book.peers
    for incoming in batch {
      if case .capabilities(let kinds) = incoming.record { tx.tellSender(.capabilities(incoming.sender, kinds: kinds)) }
      guard let sender = peers[incoming.sender], !sender.isBlocked else { continue }
      let source = SessionMember(peer: sender.id, session: incoming.session)
      switch incoming.record {
      case .item(let item):
        // A roommate who has accepted our invitation can write before we have heard of that.
        if item.room == nil, !sender.isContact { heldBack[source, default: []].insert(nil) }
        guard heldBack[source]?.contains(item.room) != true else { continue }
        let refusal = try store(item, from: sender, via: incoming.via, membership: &membership, quota: &quota, in: tx)
        if refusal == .overQuota { try warnOfQuota(of: sender, in: tx) }
        if refusal == .notYet, let room = item.room { heldBack[source, default: []].insert(room) }
        tx.tellSender(.answer(refusal.map { .refusal(item.ref, $0) } ?? .receipt(item.ref), to: sender.id))
      case .unknownItem(let ref, _): tx.tellSender(.answer(.refusal(ref, .unknownKind), to: sender.id))
      case .receipt(let ref):
        if let conversation = try conversation(of: ref, with: sender, in: tx) {
          try tx.outbox.markDelivered(id: ref.id, in: conversation, to: sender)
        }
        if ref.room != nil { triesSinceLeaving[sender.id] = nil }
        tx.tellSender(.answered(ref, by: sender.id))
      case .refusal(let ref, .notYet):
        tx.tellSender(.retryLater(sender.id))
        guard let room = try ref.room.flatMap(tx.rooms.room), room.status == .left else { continue }
        triesSinceLeaving[sender.id, default: [:]][room.id, default: 0] += 1
        guard triesSinceLeaving[sender.id]?[room.id]?.isMultiple(of: Self.mostTriesSinceLeaving) == true else {
          continue
        }
        try tx.outbox.failAll(for: sender, in: .room(room), reason: .noSharedRoom)
        tx.tellSender(.answered(ref, by: sender.id))
      case .refusal(let ref, let refusal):
        tx.tellSender(.answered(ref, by: sender.id))
        guard let conversation = try conversation(of: ref, with: sender, in: tx) else { continue }
        let reason: DeliveryFailure = [.unknownKind: .unsupported, .overQuota: .overQuota][refusal] ?? .refused
        let isNews = try tx.outbox.markRefused(id: ref.id, in: conversation, by: sender, reason: reason)
        guard let room = ref.room else { continue }
        try membership.noteRejection(by: sender, in: room)
        // A refusal of what had failed already may be from before the peer joined again.
        if isNews, refusal == .notInRoom { try membership.noteDeparture(of: sender, from: room, epoch: nil) }
      case .cannotStore(let reason): tx.tellSender(.cannotStore(sender.id, reason: reason))
      case .fileWithdrawn(let id): withdrawn.append((id, sender.id))
      case .fileWanted(let id):
        guard let transfer = try tx.unfinishedTransfer(id), transfer.isOutgoing, transfer.peer == sender.id else {
          continue
        }
        tx.tellSender(.fileDue(id, to: sender.id))
      case .rewind: heldBack[source] = nil
      case .rosterDigest(let room, let digest): try membership.compare(digest, of: room, from: sender)
      case .roster(let room, let entries):
        guard try quota.allows(0, from: sender, isMembership: true) else {
          try warnOfQuota(of: sender, in: tx)
          continue
        }
        try membership.merge(entries, into: room, from: sender)
        quota.charge(membership.takeStoredBytes(), to: sender)
      case .capabilities: break
      }
    }
    try quota.save()
    for order in orders.values { try order.finish() }
    for (conversation, count) in unread { try tx.database.conversations.addUnread(count, to: conversation) }
    (orders, unread) = ([:], [:])
    return withdrawn
  }

  private func conversation(of ref: ItemRef, with peer: StoredPeer, in tx: Transaction) throws -> Conversation? {
    try ref.room.map { try tx.rooms.room($0).map(Conversation.room) } ?? .direct(peer)
  }

  private mutating func warnOfQuota(of sender: StoredPeer, in tx: Transaction) throws {
    guard overQuota.insert(sender.id).inserted else { return }
    let remedy = "raise the setting `quota`, or erase a chat with `earshot forget`"
    tx.notice("Messages from \(try tx.label(sender.id)) have filled their quota and are refused; \(remedy).", .warning)
  }

  /// Returns why the item is refused; nil if it is stored, now or from before.
  private mutating func store(
    _ item: Item, from sender: StoredPeer, via: String, membership: inout RoomMembership, quota: inout Quota,
    in tx: Transaction
  ) throws -> Record.Refusal? {
    let items = tx.database.items
    let conversation = try conversation(of: item.ref, with: sender, in: tx)
    func isStored() throws -> Bool {
      guard let conversation else { return false }
      return try items.has(item, in: conversation, from: sender)
        || items.has(Self.renamed(item, in: tx), in: conversation, from: sender)
    }
    guard try quota.allows(item.storedBytes, from: sender, isMembership: !item.kind.isContent) else {
      return try isStored() ? nil : .overQuota
    }
    guard let rule = item.kind.rule else {
      guard let room = item.room else { return .unwanted }
      guard try !isStored() else { return nil }
      let refusal = try membership.apply(item, to: room, from: sender)
      quota.charge(membership.takeStoredBytes() + (refusal == nil ? UsageTable.rowBytes : 0), to: sender)
      return refusal
    }
    guard let conversation, conversation.room?.isActive != false else { return try isStored() ? nil : .notInRoom }
    if let room = conversation.room {
      let member = try tx.rooms.member(sender, of: room)
      // What a former member wrote may stand before its new `join`.
      guard member.isIn || member.mayStillSend || member.isInvited else { return try isStored() ? nil : .notYet }
      if orders[room.id] == nil { orders[room.id] = try RoomOrder(tx.database, in: room, ownID: tx.shared.ownID) }
    }
    var item = item
    guard rule.check(&item) else { return .unwanted }
    func add(_ item: Item) throws -> Int64? {
      try items.add(item, in: conversation, from: sender, time: tx.now.date, via: via)
    }
    guard let key = try add(item) ?? (isStored() ? nil : add(Self.renamed(item, in: tx))) else { return nil }
    let rows = try item.room.flatMap { try orders[$0]?.note(item, key: key, from: sender) } ?? 0
    quota.charge(item.storedBytes + rows * Self.orderRowBytes, to: sender)
    try rule.apply(item, key: key, by: sender, in: conversation, tx)
    unread[conversation, default: 0] += 1
    return nil
  }

  /// A sender that has erased the chat, or restored a backup, may use an ID again. The other text gets one of its own.
  private static func renamed(_ item: Item, in tx: Transaction) -> Item {
    var renamed = item
    renamed.id += "~" + Hex.encode(tx.shared.sha256(Array(item.text.utf8)).prefix(8))
    return renamed
  }
}
