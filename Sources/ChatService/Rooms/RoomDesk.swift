import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// What the user does with rooms, and what follows from what others have done.
@MainActor
final class RoomDesk {
  /// How long `accept` waits for the list of members, and `leave` for the receipts, from those in reach.
  private static let patience: Duration = .seconds(10)

  var onDeparture: () -> Void = {}
  private let database: Database
  private let table: RoomTable
  private let directory: Directory
  private let outbox: Outbox
  private let roommates: Roommates
  private let network: NetworkSettings
  private let hub: EventHub
  private let changed: Signal = Signal()

  init(
    database: Database, directory: Directory, outbox: Outbox, roommates: Roommates, network: NetworkSettings,
    hub: EventHub
  ) {
    (self.database, self.directory, self.outbox) = (database, directory, outbox)
    (self.roommates, self.network, self.hub) = (roommates, network, hub)
    table = RoomTable(database)
  }

  var list: [RoomSummary] { directory.rooms.filter(\.isActive).map(directory.summary) }

  var invitations: [InvitationSummary] { directory.rooms.compactMap { invitation(to: $0) } }

  func create(_ typed: String) throws -> RoomSummary {
    let name = String(typed.trimmingPrefix("+"))
    guard RoomName.isValid(name) else {
      throw Failure(.usage, "\"\(typed)\" cannot name a room; use one word of 1 to \(Limits.nameBytes) bytes")
    }
    let namesake = directory.rooms.first { $0.isCalled(name) }
    guard namesake == nil || namesake?.status == .left else {
      throw Failure(.usage, "there is a room +\(name) already; choose another name")
    }
    let room = try change {
      try namesake.map(table.setAside)
      return try table.add(RoomID(), name: name, status: .member)
    }
    return directory.summary(of: room)
  }

  func accept(_ name: String) async throws -> RoomSummary {
    let room = try directory.resolveRoom(name)
    if !room.isActive { try answer(room, accepting: true) }
    let isInReach = room.inviter.map { directory.state(of: $0) != .away } ?? false
    _ = try await changed.wait(atMost: isInReach ? Self.patience : .zero, on: Reactor.shared) {
      directory.room(room.id)?.status == .joining ? nil : true
    }
    guard let now = directory.room(room.id), now.isActive else {
      throw Failure(.failed, "whoever invited you has left +\(room.name); ask another member for an invitation")
    }
    return directory.summary(of: now)
  }

  func decline(_ name: String) throws -> RoomSummary {
    let room = try directory.resolveRoom(name)
    try answer(room, accepting: false)
    return directory.summary(of: room)
  }

  /// For a stranger's invitation, which the user has accepted.
  func join(_ id: RoomID, named name: String, invitedBy peer: Peer) throws -> Room {
    try change {
      var rules = RoomRules(database, ownID: directory.ownID)
      guard try rules.noteInvitation(to: id, named: name, by: PeerTable(database).add(peer.id, name: peer.name.text))
      else { throw Failure(.failed, "too many invitations to rooms are unanswered; decline some first") }
    }
    guard let room = directory.room(id) else { throw ControlClient.unexpectedReply }
    if room.status == .member {
      try confirmMembership(of: room, to: peer.id)
    } else {
      try answer(room, accepting: true)
    }
    return room
  }

  /// What was sent before still goes first.
  func leave(_ name: String) throws -> RoomSummary {
    var room = try directory.resolveRoom(name)
    guard room.isActive else {
      throw Failure(.usage, "you are not in +\(room.name); `earshot room list` shows your rooms")
    }
    let (members, roster) = (directory.members(of: room), roommates.encodedRoster(of: room))
    // One who is still joining may have been admitted already.
    (room.status, room.epoch) = (.left, (room.epoch | 1) + 1)
    try change {
      try table.store(room)
      try tell(members.filter(\.isIn).map(\.peer), .leave, in: room, body: roster)
      try tell(members.filter { $0.isInvited && !$0.isIn }.map(\.peer), .leave, in: room)
      for var member in members {
        (member.hasMet, member.isInvited) = (false, false)
        try table.store(member, in: room)
      }
    }
    onDeparture()
    return directory.summary(of: room)
  }

  /// Records that the peer may join. With `isQueued`, the invitation goes through the outbox; its key is returned.
  @discardableResult
  func noteInvited(_ peer: NamedPeer, to room: Room, isQueued: Bool) throws -> Int64? {
    try change {
      var member = try table.member(PeerTable(database).add(peer.id, name: peer.name), of: room)
      member.isInvited = true
      try table.store(member, in: room)
      return isQueued ? try tell([member.peer], .invitation, in: room) : nil
    }
  }

  func noteUnanswered(by id: PeerID, in room: Room) {
    guard var member = directory.members(of: room).first(where: { $0.peer.id == id }) else { return }
    member.isInvited = false
    try? change { try table.store(member, in: room) }
  }

  /// A stranger has not confirmed the code of an invitation that we had accepted.
  func noteWithdrawal(by id: PeerID) {
    guard let peer = directory.stored(id) else { return }
    var rules = RoomRules(database, ownID: directory.ownID)
    guard (try? database.transaction { try rules.noteRejection(by: peer) }) != nil else { return }
    follow(rules.news)
    hub.notice("\(directory.ref(id).label) did not confirm the invitation, so you are not in the room.")
  }

  /// A former roommate is let go once it has our goodbye.
  func noteAnswers(from peer: PeerID) { if roommates.isOnlyOwed(peer) { try? roommates.reconcile() } }

  /// Call this after the commit.
  func follow(_ news: [RoomRules.News]) {
    guard !news.isEmpty else { return }
    do {
      if !news.allSatisfy({ if case .disagrees = $0 { true } else { false } }) { try refresh() }
      var seen: Set<RoomRules.News> = []
      for piece in news where seen.insert(piece).inserted { try follow(piece) }
    } catch {
      hub.notice("A change of a room cannot be recorded: \(error).", .error)
    }
  }

  private func follow(_ news: RoomRules.News) throws {
    switch news {
    case .invited(let id, let inviter):
      guard let room = directory.room(id) else { return }
      if room.status == .member { return try confirmMembership(of: room, to: inviter) }
      guard let invitation = invitation(to: room) else { return }
      switch (network.settings.acceptance, directory.contact(inviter) != nil) {
      case (.none, _), (.contacts, false): try answer(room, accepting: false)
      case (let acceptance, _):
        hub.publish(.invitation(invitation))
        if acceptance == .all { try answer(room, accepting: true) }
      }
    case .admitted(let peer, let id), .joined(let peer, let id):
      guard let room = directory.room(id) else { return }
      if case .admitted = news { roommates.introduce(peer, to: room) }
      roommates.noteChange(of: id)
      hub.publish(.roomNews(room: room.name, "\(directory.ref(peer).label) has joined +\(room.name)."))
    case .declined(let peer, let id):
      guard let name = directory.room(id)?.name else { return }
      hub.publish(.roomNews(room: name, "\(directory.ref(peer).label) declined the invitation to +\(name)."))
    case .left(_, let id):
      roommates.noteChange(of: id)
      onDeparture()
    case .changed(let id): roommates.noteChange(of: id)
    case .disagrees(let peer, let id): roommates.sendRoster(of: id, to: peer)
    }
  }

  private func invitation(to room: Room) -> InvitationSummary? {
    guard room.status == .invited, let inviter = room.inviter else { return nil }
    return InvitationSummary(from: directory.ref(inviter), code: nil, note: "", room: room.name)
  }

  private func answer(_ invited: Room, accepting: Bool) throws {
    guard invited.status == .invited, let inviter = invited.inviter.flatMap(directory.stored) else {
      throw Failure(.failed, "there is no invitation to +\(invited.name); ask a member for one")
    }
    var room = invited
    room.status = accepting ? .joining : .left
    try change {
      try table.store(room)
      try tell([inviter], accepting ? .join : .decline, in: room)
      guard accepting else { return room.epoch == 0 ? try table.setAside(room) : () }
      var member = try table.member(inviter, of: room)
      member.epoch |= 1
      try table.store(member, in: room)
    }
  }

  /// The inviter did not know that we are in already.
  private func confirmMembership(of room: Room, to inviter: PeerID) throws {
    guard let peer = directory.stored(inviter), directory.isMember(inviter, of: room) else { return }
    try change { _ = try tell([peer], .join, in: room) }
  }

  @discardableResult
  private func tell(_ peers: [StoredPeer], _ kind: Item.Kind, in room: Room, body: [UInt8] = []) throws -> Int64 {
    var item = Item(id: outbox.newID(), kind: kind, text: kind == .invitation ? room.name : "", body: body)
    item.clock = room.epoch
    let recipients = peers.filter { !$0.isBlocked }
    // The couriers look once this turn, and with it the transaction, has ended.
    defer { outbox.dispatch(to: recipients) }
    return try outbox.add([item], for: Audience(conversation: .room(room), recipients: recipients))[0]
  }

  private func change<Value>(_ body: () throws -> Value) throws -> Value {
    let value = try database.transaction(body)
    try refresh()
    return value
  }

  private func refresh() throws {
    try directory.reload()
    try roommates.reconcile()
    changed.notify()
    hub.noteChange()
  }
}
