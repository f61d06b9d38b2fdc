/// Hands each record that peers send to its rule, and answers each item. The answers leave only if the batch commits.
struct Inbox {
  /// The rules that last for one batch.
  private struct Batch {
    var membership: RoomMembership
    var items: ItemWriter
    var logs: LogInbox
    var actions: [RoomID: [AdminAction]] = [:]
    var fileNews: [FileNews] = []
  }

  private var answers: Answers = Answers()
  /// Rooms in which we have answered "not yet", and nil once we have dropped an item outside any. Their next items are
  /// dropped too until the sender rewinds, to keep the order.
  private var heldBack: [SessionMember: Set<RoomID?>] = [:]
  /// Those who are over their quota, and of whom the user has been told.
  private var overQuota: Set<PeerID> = []

  mutating func store(
    _ records: [Incoming], membership: inout RoomMembership, in tx: Transaction
  ) throws -> [FileNews] {
    var batch = Batch(membership: membership, items: ItemWriter(tx: tx), logs: LogInbox(tx: tx))
    let peers = try tx.directory.book.peers
    for incoming in records {
      if case .capabilities(let kinds) = incoming.record { tx.tellSender(.capabilities(incoming.sender, kinds: kinds)) }
      guard let sender = peers[incoming.sender], !sender.isBlocked else { continue }
      try take(incoming, from: sender, &batch, in: tx)
    }
    try batch.logs.finish(&batch.items)
    try batch.items.finish()
    for (room, actions) in batch.actions.sorted(by: { $0.key < $1.key }) {
      try RoomAdmin(tx: tx).receive(actions, in: room)
    }
    for peer in batch.items.quota.exceeded.sorted() where overQuota.insert(peer).inserted {
      let remedy = "raise the setting `quota`, or erase a chat with `earshot forget`"
      tx.notice("Messages from \(try tx.label(peer)) have filled their quota and are refused; \(remedy).", .warning)
    }
    membership = batch.membership
    return batch.logs.fileNews + batch.fileNews
  }

  private mutating func take(_ incoming: Incoming, from sender: StoredPeer, _ batch: inout Batch, in tx: Transaction)
    throws
  {
    switch incoming.record {
    case .item(let item): try answer(item, nil, incoming, from: sender, &batch, in: tx)
    case .log(let room, .entry(let entry, wantsAnswer: true)):
      guard let content = try? EntryContent(decoding: entry.content), !entry.isWithdrawn else { return }
      var item = content.item
      (item.room, item.age) = (room, entry.age)
      guard content.isOfKnownKind else {
        return tx.tellSender(.answer(.refusal(item.ref, .unknownKind), to: sender.id))
      }
      try answer(item, entry, incoming, from: sender, &batch, in: tx)
    case .log(let id, let record):
      guard let room = try tx.directory.room(id), try tx.directory.isMember(sender.id, of: room) else { return }
      switch record {
      case .entry(let entry, _): try batch.logs.receive(entry, in: room, from: sender, via: incoming.via, &batch.items)
      case .receipt(let receipt):
        try CarriedReceipts(tx: tx).receive(receipt, in: room, from: sender.id, &batch.items.quota)
      case .action(let action): batch.actions[id, default: []].append(action)
      case .fileQuery(let file, let author, let wantsOffer):
        batch.fileNews.append(.query(file, author: author, wantsOffer: wantsOffer, from: sender.id, in: id))
      case .fileState(let transfer, let hops): batch.fileNews.append(.state(transfer, hops: hops, from: sender.id))
      case .summary(let summary):
        try tx.database.memberNotes.noteCarries(true, sender, in: room)
        // A newcomer's first message belongs below all that was written before it came.
        let isTrusted = try room.inviter == sender.id || tx.directory.authority(of: room).admins.contains(sender.id)
        try tx.rooms.advanceClock(of: room, to: min(summary.clock, RoomOrder.highestClock(fromTrusted: isTrusted)))
        fallthrough
      case .heads, .want: tx.tellSender(.carry(.heard(record, id, from: sender.id)))
      }
    case .unknownItem(let ref, _): tx.tellSender(.answer(.refusal(ref, .unknownKind), to: sender.id))
    case .receipt(let ref): try answers.noteReceipt(for: ref, from: sender, in: tx)
    case .refusal(let ref, let refusal):
      try answers.note(refusal, of: ref, from: sender, membership: &batch.membership, in: tx)
    case .cannotStore(let reason): tx.tellSender(.cannotStore(sender.id, reason: reason))
    case .fileWithdrawn(let id): batch.fileNews.append(.withdrawn(id: id, by: sender.id))
    case .fileWanted(let id):
      guard let transfer = try tx.unfinishedTransfer(id), transfer.isOutgoing, transfer.peer == sender.id else {
        return
      }
      tx.tellSender(.fileDue(id, to: sender.id))
    case .rewind: heldBack[SessionMember(peer: sender.id, session: incoming.session)] = nil
    case .rosterDigest(let room, let digest):
      try RoomAdmin(tx: tx).tellIfRemoved(sender.id, from: room)
      try batch.membership.compare(digest, of: room, from: sender)
    case .roster(let room, let entries):
      guard try batch.items.quota.allows(0, from: sender, usingSlack: true) else { return }
      try batch.membership.merge(entries, into: room, from: sender)
      batch.items.quota.charge(batch.membership.takeStoredBytes(), to: sender)
    case .capabilities, .typing: break
    }
  }

  /// For an item from its author's outbox, which has come in `entry` if the author carries rooms.
  private mutating func answer(
    _ item: Item, _ entry: SignedEntry?, _ incoming: Incoming, from sender: StoredPeer, _ batch: inout Batch,
    in tx: Transaction
  ) throws {
    let source = SessionMember(peer: sender.id, session: incoming.session)
    // A roommate who has accepted our invitation can write before we have heard of that.
    if item.room == nil, !sender.isContact { heldBack[source, default: []].insert(nil) }
    guard heldBack[source]?.contains(item.room) != true else { return }
    let conversation = try tx.conversation(of: item.ref, with: sender)
    var refusal = try store(
      item, isEntry: entry != nil, in: conversation, from: sender, via: incoming.via, &batch, in: tx)
    if refusal == nil, item.kind.isContent, let room = conversation?.room {
      let isLogged = try entry.map {
        try batch.logs.receive($0, in: room, from: sender, via: incoming.via, &batch.items)
      }
      // `room members` names those on the first release, who can sign nothing.
      if isLogged != true, !item.kind.isCorrection,
        try tx.database.memberNotes.notes(on: sender, in: room)?.carries != false,
        let key = try batch.items.key(of: item, in: conversation, from: sender)
      {
        try tx.database.omissions.set(.unsigned, of: key)
      }
    }
    if refusal != nil, try batch.items.key(of: item, in: conversation, from: sender) != nil { refusal = nil }
    if refusal == .notYet, let room = item.room { heldBack[source, default: []].insert(room) }
    tx.tellSender(.answer(refusal.map { .refusal(item.ref, $0) } ?? .receipt(item.ref), to: sender.id))
  }

  /// Returns why the item would be refused if it were new.
  private func store(
    _ item: Item, isEntry: Bool, in conversation: Conversation?, from sender: StoredPeer, via: String,
    _ batch: inout Batch, in tx: Transaction
  ) throws -> Record.Refusal? {
    let member = try conversation?.room.map { try tx.rooms.member(sender, of: $0) }
    guard member?.isRemoved != true else { return .unwanted }
    guard item.kind.isContent else {
      guard let room = item.room else { return .unwanted }
      guard try batch.items.key(of: item, in: conversation, from: sender) == nil else { return nil }
      guard try batch.items.quota.allows(item.storedBytes, from: sender, usingSlack: true) else { return .overQuota }
      let refusal = try batch.membership.apply(item, to: room, from: sender)
      let bytes = batch.membership.takeStoredBytes() + (refusal == nil ? UsageTable.rowBytes : 0)
      batch.items.quota.charge(bytes, to: sender)
      return refusal
    }
    guard let conversation, conversation.room?.isActive != false else { return .notInRoom }
    // What a former member wrote may stand before its new `join`.
    if let member, !member.isIn, !member.mayStillSend, !member.isInvited { return .notYet }
    let notes = try isEntry ? nil : conversation.room.flatMap { try tx.database.memberNotes.notes(on: sender, in: $0) }
    return try batch.items.store(item, in: conversation, by: sender, via: via, floor: notes?.firstClock ?? 0)
  }
}
