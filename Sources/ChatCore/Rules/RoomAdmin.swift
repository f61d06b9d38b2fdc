/// Signs and takes admin actions, and brings a room into line with what they add up to.
struct RoomAdmin {
  let tx: Transaction

  private var cryptography: any Cryptography { tx.shared.cryptography }

  func create(_ name: String, sharesHistory: Bool) throws -> Room {
    let kind = AdminAction.Kind.create(nonce: tx.shared.ids.item(), sharesHistory: sharesHistory)
    let id = AdminAction(kind, key: cryptography.publicKey).roomID(by: cryptography)
    let room = try tx.rooms.add(id, name: name, status: .member)
    try sign(kind, in: room)
    // So that this name comes back if a later one turns out not to count.
    try sign(.rename(name, version: 1), in: room)
    return room
  }

  /// A room from the first release has no admin until its creator, the one member whom nobody invited, says so.
  func claimOldRooms() throws {
    for room in try tx.directory.rooms
    where try room.status == .member && room.inviter == nil && tx.directory.authority(of: room).creator == nil {
      try sign(.create(nonce: "", sharesHistory: false), in: room)
    }
  }

  func appoint(_ typed: String, in room: Room) throws {
    let (peer, authority) = (try member(typed, of: room), try authority(asAdminOf: room))
    guard !authority.admins.contains(peer) else { return }
    guard authority.signers.count < AdminAction.mostAdmins else {
      throw Failure(.failed, "+\(room.name) has had \(AdminAction.mostAdmins) admins, the most there can be")
    }
    try sign(.appoint(peer), in: room)
  }

  func remove(_ typed: String, from room: Room) throws {
    let (peer, authority) = (try member(typed, of: room, orFormer: true), try authority(asAdminOf: room))
    guard peer != tx.shared.ownID else { throw Failure(.usage, "that is you; `earshot leave +\(room.name)` leaves") }
    guard authority.removals[peer] == nil else { return }
    let logs = try tx.database.logs.logs(by: peer, in: room, limit: AdminAction.mostKeptLogs).map(\.position)
    try sign(.remove(peer, keeping: authority.actions.filter { $0.signer == peer }.map(\.name), logs: logs), in: room)
  }

  func rename(_ room: Room, to typed: String) throws {
    let version = min(try authority(asAdminOf: room).name?.version ?? 0, Int64(Room.greatestClock) - 1) + 1
    let name = String(typed.trimmingPrefix("+"))
    if !room.isCalled(name) || !RoomName.isValid(name) { try Rooms(tx: tx).reserve(name: typed) }
    try sign(.rename(name, version: version), in: room)
  }

  /// They come in an order in which each follows its signer's appointment. One that does not is left out.
  func receive(_ actions: [AdminAction], in id: RoomID) throws {
    guard let room = try tx.directory.room(id), room.isActive, case let before = try tx.directory.authority(of: room)
    else { return }
    var (signers, names) = (before.signers, Set(before.actions.map(\.name)))
    var counts = Dictionary(before.actions.map { ($0.signer, 1) }, uniquingKeysWith: +)
    for action in actions {
      let stored = StoredAction(
        signer: cryptography.id(of: action.key), name: action.name(by: cryptography), action: action)
      guard !names.contains(stored.name), counts[stored.signer, default: 0] < AdminAction.mostPerAdmin,
        Self.fits(stored, signers: signers, isNamed: action.roomID(by: cryptography) == id, in: id),
        cryptography.isSignature(action.signature, of: action.statement(in: id), by: action.key)
      else { continue }
      try tx.database.actions.add(stored, to: room)
      names.insert(stored.name)
      counts[stored.signer, default: 0] += 1
      if case .appoint(let peer) = action.kind { signers.insert(peer) } else { signers.insert(stored.signer) }
    }
    if names.count > before.actions.count { try apply(changesSince: before, to: room) }
  }

  /// A removed member gets this and nothing else, so that it stops writing to the room.
  func tellIfRemoved(_ peer: PeerID, from id: RoomID) throws {
    guard let authority = try tx.directory.book.authorities[id], authority.removals[peer] != nil else { return }
    for stored in authority.actions {
      switch stored.action.kind {
      case .create, .appoint, .remove(peer, _, _): tx.tellSender(.answer(.log(id, .action(stored.action)), to: peer))
      default: break
      }
    }
  }

  private static func fits(_ stored: StoredAction, signers: Set<PeerID>, isNamed: Bool, in room: RoomID) -> Bool {
    switch stored.action.kind {
    case .create(_, let sharesHistory): signers.isEmpty && (AdminAction.provesCreator(room) ? isNamed : !sharesHistory)
    // Admins who appoint at the same time may pass the limit together.
    case .appoint: signers.contains(stored.signer) && signers.count < 2 * AdminAction.mostAdmins
    case .remove, .rename: signers.contains(stored.signer)
    }
  }

  private func authority(asAdminOf room: Room) throws -> RoomAuthority {
    let (directory, authority) = (try tx.directory, try tx.directory.authority(of: room))
    guard authority.admins.contains(tx.shared.ownID) else {
      let admins = authority.admins.filter { directory.isMember($0, of: room) }.map { directory.ref($0).label }.sorted()
      let remedy =
        !admins.isEmpty
        ? "ask \(admins.joined(separator: " or "))"
        : authority.creator == nil
          ? "it has none until its creator runs this release, and you have heard of that"
          : "none is left, so make a new room"
      throw Failure(.refused, "only an admin of +\(room.name) can do that; \(remedy)")
    }
    guard authority.actions.count(where: { $0.signer == tx.shared.ownID }) < AdminAction.mostPerAdmin else {
      throw Failure(.failed, "an admin can do \(AdminAction.mostPerAdmin) such things in a room; ask another admin")
    }
    return authority
  }

  private func member(_ typed: String, of room: Room, orFormer: Bool = false) throws -> PeerID {
    let members = try tx.directory.members(of: room).filter { $0.isIn || orFormer }
    // A contact's name does not outrank a namesake here, or the wrong one might be removed.
    let named =
      members.map { NamedPeer(id: $0.peer.id, name: $0.peer.name, isContact: false) }
      + [NamedPeer(id: tx.shared.ownID, name: tx.shared.settings.name, isContact: false)]
    guard let peer = try PeerQuery(typed).match(among: named) else {
      throw Failure(
        .usage, "nobody in +\(room.name) is called \"\(typed)\"; `earshot room members \(room.name)` lists them")
    }
    return peer.id
  }

  private func sign(_ kind: AdminAction.Kind, in room: Room) throws {
    let before = try tx.directory.authority(of: room)
    var action = AdminAction(kind, key: cryptography.publicKey)
    action.signature = cryptography.signature(of: action.statement(in: room.id))
    try tx.database.actions.add(
      StoredAction(signer: tx.shared.ownID, name: action.name(by: cryptography), action: action), to: room)
    try apply(changesSince: before, to: room)
  }

  private func apply(changesSince before: RoomAuthority, to room: Room) throws {
    let (directory, now) = (try tx.directory, try tx.directory.authority(of: room))
    func label(_ id: PeerID) -> String { id == tx.shared.ownID ? "you" : directory.ref(id).label }
    tx.tellSender(.carry(.actionsAdded(room.id)))
    if let (text, version, admin) = now.name, (text, version) != (before.name?.text, before.name?.version) {
      try tx.rooms.rename(room, like: RoomName.sanitised(text))
      if let name = try tx.directory.room(room.id)?.name, name != room.name, before.creator != nil {
        tx.emit(.publish(.roomNews(room: name, "+\(room.name) was renamed to +\(name) by \(label(admin)).")))
      }
    }
    let name = try tx.directory.room(room.id)?.name ?? room.name
    func tell(_ news: String) { tx.emit(.publish(.roomNews(room: name, news))) }
    for admin in now.admins.subtracting(before.admins).sorted() where before.creator != nil {
      tell("\(admin == tx.shared.ownID ? "You are" : "\(label(admin)) is") now an admin of +\(name).")
    }
    guard Set(now.removals.keys) != Set(before.removals.keys) else { return }
    try tx.database.actions.setRemoved(now.removals.keys, in: room)
    tx.tellSender(.roomChanged(room.id))
    for id in now.removals.keys.sorted() where before.removals[id] == nil {
      try tx.database.gaps.giveUp(on: id, in: room)
      guard let member = directory.members(of: room).first(where: { $0.peer.id == id }) else { continue }
      try tx.outbox.failAll(for: member.peer, in: .room(room), reason: .removed)
      try tellIfRemoved(id, from: room.id)
      if member.isIn { try tx.noteDeparture(of: member.peer, from: room, wasRemoved: true) }
    }
    guard let removal = now.removals[tx.shared.ownID] else { return }
    for member in directory.members(of: room) {
      try tx.outbox.failAll(for: member.peer, in: .room(room), reason: .weWereRemoved)
    }
    try Rooms(tx: tx).markLeft(room)
    tx.notice("You were removed from +\(name) by \(label(removal.admin)). Its history stays here.", .warning)
  }
}
