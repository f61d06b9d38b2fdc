/// What other members may do to our rooms: they add others, and remove only themselves.
struct RoomMembership {
  /// Gathered while records are stored, and announced once each at the end.
  private enum Change: Hashable {
    case invited(RoomID, by: PeerID)
    /// By our invitation, so we tell the others.
    case admitted(PeerID, to: RoomID)
    case joined(PeerID, RoomID)
    case declined(PeerID, RoomID)
    /// Any other change of who is in.
    case changed(RoomID)
    case disagrees(PeerID, on: RoomID)
  }

  /// A member can make up any number of keys, and every stored peer is held in memory.
  private static let mostStoredPeers: Int = 8192

  private let tx: Transaction
  private let table: RoomTable
  private var changes: [Change] = []
  private var mergedEntries: Int = 0
  private var hasRemovedUnheardOf: Bool = false
  private var isOutOfSpace: Bool = false

  init(tx: Transaction) { (self.tx, table) = (tx, tx.rooms) }

  /// What rosters have added since the last call: for each entry a peer, a member, addresses and perhaps an event.
  mutating func takeStoredBytes() -> Int {
    defer { mergedEntries = 0 }
    return mergedEntries * 8 * UsageTable.rowBytes
  }

  /// Returns the invitations that have come.
  func announceChanges() throws -> [(room: RoomID, inviter: PeerID)] {
    var (seen, invitations): (Set<Change>, [(RoomID, PeerID)]) = ([], [])
    for change in changes where seen.insert(change).inserted {
      switch change {
      case .invited(let id, let inviter): invitations.append((id, inviter))
      case .admitted(let newcomer, let id):
        for member in try tx.directory.book.members[id] ?? [] where member.isIn {
          tx.tellSender(.roster(member.peer.id == newcomer ? .wholeRoster : .entry(newcomer), id, to: member.peer.id))
        }
        fallthrough
      case .joined(let newcomer, let id):
        tx.tellSender(.roomChanged(id))
        guard let room = try tx.directory.room(id), let peer = try tx.directory.stored(newcomer) else { break }
        try tx.database.happenings.add(.joined, by: peer, in: .room(room), time: tx.now.date)
        tx.emit(.publish(.joined(room: room.name, "\(try tx.label(newcomer)) has joined +\(room.name).")))
      case .declined(let peer, let id): try publish(in: id, about: peer) { "\($0) declined the invitation to +\($1)." }
      case .changed(let id): tx.tellSender(.roomChanged(id))
      case .disagrees(let peer, let id): tx.tellSender(.roster(.wholeRoster, id, to: peer))
      }
    }
    return invitations
  }

  /// A member that turns us away may only have yet to hear of us, so we go on asking. Anybody else is given up.
  func noteDisconnection(of id: PeerID, _ reason: DisconnectReason, wasConnected: Bool) throws {
    if wasConnected, let peer = try tx.directory.stored(id) {
      try tx.database.memberNotes.noteHeard(peer, at: tx.now.date)
    }
    guard reason == .left || reason == .withdrawn, let peer = try tx.directory.stored(id) else { return }
    if reason == .withdrawn {
      try noteRejection(by: peer)
      tx.notice("\(try tx.label(id)) did not confirm the invitation, so you are not in the room.")
    }
    let isFormerMember = try table.roommates().contains { $0.peer.id == id && !$0.isMember }
    try table.expectNothingMore(from: peer)
    if isFormerMember { try tx.outbox.failAll(for: peer, in: nil, reason: .noSharedRoom) }
    // An inviter that has forgotten us, as in a crash, would never get our `join`.
    guard !wasConnected, !peer.isContact else { return }
    for room in try table.all() where room.status == .joining && room.inviter == id {
      _ = try Rooms(tx: tx).leave(room)
      try publish(in: room.id, about: id) { "\($0) has lost the invitation to +\($1); ask for a new one." }
    }
  }

  /// Takes an invitation, a join, a decline or a leave that is new to us. Returns why it is refused.
  mutating func apply(_ item: Item, to id: RoomID, from sender: StoredPeer) throws -> Record.Refusal? {
    if item.kind == .invitation {
      guard try Rooms(tx: tx).storeInvitation(to: id, named: item.text, from: sender) != nil else { return .unwanted }
      changes.append(.invited(id, by: sender.id))
    }
    guard let room = try table.room(id) else { return .notInRoom }
    var member = try table.member(sender, of: room)
    switch item.kind {
    case .join:
      guard room.status == .member else { return .notInRoom }
      guard member.isInvited || member.isIn else { return .unwanted }
      let wasIn = member.isIn
      // Members who know of a later leave would ignore a lower epoch.
      member.epoch = min(max(member.epoch, item.clock) | 1, Int64(Room.greatestClock) - 1)
      (member.isInvited, member.knowsUs, member.inviter) = (false, true, wasIn ? member.inviter : tx.shared.ownID)
      try table.store(member, in: room)
      changes.append(wasIn ? .disagrees(sender.id, on: id) : .admitted(sender.id, to: id))
    case .decline where member.isInvited:
      member.isInvited = false
      try table.store(member, in: room)
      changes.append(.declined(sender.id, id))
    case .leave:
      // The leaver may have admitted us or another, and gone before it could tell everybody.
      let entries = [RosterEntry](decoding: item.body)
      try merge(entries, into: id, from: sender)
      if !room.isActive, room.epoch > 0, member.isIn { try sendLeave(toNewcomersAmong: entries, in: room) }
      try noteDeparture(of: sender, from: id, epoch: item.clock)
    default: break
    }
    _ = try tx.database.items.add(
      Item(id: item.id, kind: item.kind), in: .room(room), from: sender, time: tx.now.date)
    return nil
  }

  /// The member itself has said so. With no epoch, it has refused an item, and its `leave` may still come.
  mutating func noteDeparture(of peer: StoredPeer, from id: RoomID, epoch: Int64?) throws {
    guard var room = try table.room(id), case var member = try table.member(peer, of: room) else { return }
    if room.inviter == peer.id, room.status == .joining || room.status == .invited {
      room.status = .left
      try table.store(room)
      changes.append(.changed(id))
    }
    if member.mayStillSend {
      member.mayStillSend = false
      try table.store(member, in: room)
      changes.append(.changed(id))
    }
    if !member.isIn, member.epoch > 0, let epoch, epoch & ~1 > member.epoch {
      // It has come back and left again, and the news of its return may still be on its way.
      member.epoch = epoch & ~1
      try table.store(member, in: room)
    }
    guard member.isIn, epoch ?? .max >= member.epoch else { return }
    (member.epoch, member.mayStillSend) = (max(member.epoch + 1, (epoch ?? 0) & ~1), epoch == nil)
    try remove(member, from: room)
  }

  /// The peer will not have us in a room that we were about to join by its invitation. With no ID, in any.
  func noteRejection(by peer: StoredPeer, in id: RoomID? = nil) throws {
    for var room in try table.all() where room.status == .joining && room.inviter == peer.id && room.id == id ?? room.id
    {
      room.status = .left
      try table.store(room)
      try tx.outbox.failAll(for: peer, in: .room(room), reason: .refused)
    }
  }

  mutating func compare(_ digest: [UInt8], of id: RoomID, from sender: StoredPeer) throws {
    guard let room = try table.room(id), room.status == .member, case var member = try table.member(sender, of: room),
      member.isIn
    else { return }
    try tx.database.memberNotes.noteHeard(sender, at: tx.now.date)
    try tx.database.memberNotes.noteCarries(false, sender, in: room)
    if !member.knowsUs {
      member.knowsUs = true
      try table.store(member, in: room)
    }
    if try tx.directory.roster(of: room).digest(by: tx.shared.cryptography.sha256) != digest {
      changes.append(.disagrees(sender.id, on: id))
    }
  }

  mutating func merge(_ entries: [RosterEntry], into id: RoomID, from sender: StoredPeer) throws {
    guard var room = try table.room(id), room.isActive, case let source = try table.member(sender, of: room),
      source.isIn || source.mayStillSend
    else { return }
    let wasMember = room.status == .member
    var members = Dictionary(try table.members(of: room).map { ($0.peer.id, $0) }) { first, _ in first }
    let removals = try tx.directory.authority(of: room).removals
    if wasMember { sendMissing(from: entries, of: members.values, in: id, to: sender.id) }
    // The greatest epoch means "left", and nobody could ever answer it with a higher one.
    for entry in entries where entry.epoch < Room.greatestClock && members[entry.id]?.isRemoved != true {
      if entry.id == tx.shared.ownID {
        // If others think that we have left while we have not, we take the next odd epoch.
        guard entry.epoch % 2 == 1 || room.status == .member, entry.epoch > room.epoch else { continue }
        (room.status, room.epoch) = (.member, entry.epoch | 1)
        try table.store(room)
        changes.append(.changed(id))
        continue
      }
      // Whom we have invited is not for others to say.
      let inviter = entry.inviter == tx.shared.ownID ? nil : entry.inviter
      if var member = members[entry.id], member.inviter == nil, inviter != nil, entry.epoch == member.epoch {
        member.inviter = inviter
        try table.store(member, in: room)
        members[entry.id] = member
      }
      let known = members[entry.id]
      if entry.epoch < known?.epoch ?? 0 { tx.tellSender(.roster(.entry(entry.id), id, to: sender.id)) }
      guard entry.epoch > known?.epoch ?? 0 else { continue }
      // Somebody who is in takes the place of somebody who has left.
      let isComing = entry.epoch % 2 == 1 && known?.isIn != true
      let taken = isComing ? members.values.count(where: \.isIn) : known == nil ? members.count : 0
      guard taken < Room.mostRosterEntries - 1 else { continue }
      // A member who knows us would tell us itself that it left. It gets the claim instead, so that it can correct it.
      if entry.epoch % 2 == 0, known?.isIn == true, known?.knowsUs == true {
        tx.tellSender(.roster(.reportedGone, id, to: entry.id))
        continue
      }
      guard try known != nil || hasSpace(for: entry.id) else { continue }
      var member = try known ?? Member(tx.peers.add(entry.id, name: entry.name))
      (member.epoch, member.isInvited) = (entry.epoch, member.isInvited && entry.epoch % 2 == 0)
      (member.inviter, member.isRemoved) = (inviter ?? member.inviter, removals[entry.id] != nil)
      members[entry.id] = member
      mergedEntries += 1
      guard member.isIn || known?.isIn != true else {
        member.mayStillSend = true
        try remove(member, from: room)
        continue
      }
      try table.store(member, in: room)
      if known == nil, entry.id != sender.id {
        try tx.database.memberNotes.setInformant(sender.id, of: member.peer, in: room)
      }
      if member.isIn, try tx.peers.addresses(of: member.peer).isEmpty {
        try tx.peers.setAddresses(entry.addresses, of: member.peer)
      }
      changes.append(wasMember && member.isIn && known?.isIn != true ? .joined(entry.id, id) : .changed(id))
    }
  }

  /// We left before hearing of them, and whoever could have told them so has left too. They would wait for us for ever.
  private mutating func sendLeave(toNewcomersAmong entries: [RosterEntry], in room: Room) throws {
    let known = Dictionary(try table.members(of: room).map { ($0.peer.id, $0) }) { first, _ in first }
    let present = entries.filter { $0.epoch % 2 == 1 && $0.id != tx.shared.ownID && known[$0.id]?.isIn != true }
    for entry in present.prefix(max(0, Room.mostRosterEntries - 1 - known.count)) {
      guard entry.epoch > known[entry.id]?.epoch ?? 0, entry.epoch < Room.greatestClock, try hasSpace(for: entry.id)
      else { continue }
      var member = try known[entry.id] ?? Member(tx.peers.add(entry.id, name: entry.name))
      guard !member.isRemoved else { continue }
      member.epoch = entry.epoch
      mergedEntries += 1
      try table.store(member, in: room)
      if try tx.peers.addresses(of: member.peer).isEmpty { try tx.peers.setAddresses(entry.addresses, of: member.peer) }
      try tx.enqueue(.leave, in: room, for: [member.peer])
    }
  }

  /// A member answers a digest that differs with its whole roster, although it may be the one that knows less.
  private func sendMissing(
    from entries: [RosterEntry], of members: some Sequence<Member>, in id: RoomID, to peer: PeerID
  ) {
    let listed = Set(entries.map(\.id))
    guard listed.contains(tx.shared.ownID), entries.contains(where: { $0.id == peer && $0.epoch % 2 == 1 }) else {
      return
    }
    for missing in members.filter(\.isIn).map(\.peer.id).sorted() where !listed.contains(missing) {
      tx.tellSender(.roster(.entry(missing), id, to: peer))
    }
  }

  private mutating func hasSpace(for id: PeerID) throws -> Bool {
    if try tx.peers.has(id) || tx.peers.count() < Self.mostStoredPeers { return true }
    if !hasRemovedUnheardOf {
      hasRemovedUnheardOf = true
      try tx.peers.removeUnheardOf()
      return try hasSpace(for: id)
    }
    if !isOutOfSpace {
      let remedy = "`earshot forget +ROOM` makes space"
      tx.notice("Rooms have named \(Self.mostStoredPeers) people, so new members are left out; \(remedy).", .warning)
    }
    isOutOfSpace = true
    return false
  }

  private mutating func remove(_ member: Member, from room: Room) throws {
    var gone = member
    gone.knowsUs = false
    try table.store(gone, in: room)
    try tx.outbox.failAll(for: member.peer, in: .room(room), reason: .leftRoom)
    if room.isActive { try tx.noteDeparture(of: member.peer, from: room) }
    changes.append(.changed(room.id))
  }

  private func publish(in id: RoomID, about peer: PeerID, _ sentence: (String, String) -> String) throws {
    guard let name = try tx.directory.room(id)?.name else { return }
    tx.emit(.publish(.roomNews(room: name, sentence(try tx.label(peer), name))))
  }
}
