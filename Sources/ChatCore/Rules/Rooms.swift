/// Our own place in rooms: making one, being invited, joining and leaving.
struct Rooms {
  private static let mostUnanswered: Int = 64
  private static let mostRooms: Int = 1024

  let tx: Transaction

  func create(_ typed: String, sharesHistory: Bool) throws -> RoomSummary {
    let room = try RoomAdmin(tx: tx).create(reserve(name: typed), sharesHistory: sharesHistory)
    return try tx.directory.summary(of: room)
  }

  /// Checks a name for a room, and takes it from one that we have left.
  @discardableResult
  func reserve(name typed: String) throws -> String {
    let name = String(typed.trimmingPrefix("+"))
    guard RoomName.isValid(name) else {
      throw Failure(.usage, "\"\(typed)\" cannot name a room; use one word of 1 to \(Limits.nameBytes) bytes")
    }
    if let namesake = try tx.directory.book.room(called: name) {
      guard namesake.status == .left else {
        throw Failure(.usage, "there is a room +\(name) already; choose another name")
      }
      try tx.rooms.releaseName(namesake)
    }
    return name
  }

  /// Nil if there are too many rooms or unanswered invitations.
  func storeInvitation(to id: RoomID, named name: String, from inviter: StoredPeer) throws -> Room? {
    let known = try tx.rooms.room(id)
    if known == nil {
      try tx.rooms.removeNeverJoined(keeping: Self.mostUnanswered)
      let rooms = try tx.rooms.all()
      guard rooms.count(where: { $0.status != .left }) < Self.mostRooms,
        rooms.count(where: { $0.status == .invited }) < Self.mostUnanswered
      else { return nil }
    }
    var room = try known ?? tx.rooms.add(id, name: RoomName.sanitised(name), status: .invited)
    guard !room.isActive else { return room }
    if room.status == .left { try tx.rooms.rename(room, like: RoomName.sanitised(name)) }
    (room.status, room.inviter) = (.invited, inviter.id)
    try tx.rooms.store(room)
    return try tx.rooms.room(id)
  }

  func answerInvitation(to invited: Room, accepting: Bool) throws {
    guard invited.status == .invited, let inviter = try invited.inviter.flatMap(tx.directory.stored) else {
      throw Failure(.failed, "there is no invitation to +\(invited.name); ask a member for one")
    }
    var room = invited
    room.status = accepting ? .joining : .left
    try tx.rooms.store(room)
    try tx.enqueue(accepting ? .join : .decline, in: room, for: [inviter])
    guard accepting else { return room.epoch == 0 ? try tx.rooms.releaseName(room) : () }
    var member = try tx.rooms.member(inviter, of: room)
    member.epoch |= 1
    try tx.rooms.store(member, in: room)
  }

  /// Answers an inviter who does not know that we are in already.
  func confirmMembership(of room: Room, to inviter: PeerID) throws {
    guard let peer = try tx.directory.stored(inviter), try tx.directory.isMember(inviter, of: room) else { return }
    try tx.enqueue(.join, in: room, for: [peer])
  }

  /// What was sent before still goes first.
  func leave(_ joined: Room) throws -> Reply {
    let directory = try tx.directory
    guard joined.isActive else {
      throw Failure(.usage, "you are not in +\(joined.name); `earshot room list` shows your rooms")
    }
    let (members, roster) = (directory.members(of: joined), directory.roster(of: joined))
    let room = try markLeft(joined)
    try tx.enqueue(.leave, in: room, for: members.filter(\.isIn).map(\.peer), body: roster.encoded)
    try tx.enqueue(.leave, in: room, for: members.filter { $0.isInvited && !$0.isIn }.map(\.peer))
    return .rooms([try tx.directory.summary(of: room)])
  }

  /// Tells nobody.
  @discardableResult
  func markLeft(_ joined: Room) throws -> Room {
    var room = joined
    // While we are still joining, the inviter may have admitted us already, with the next odd epoch.
    (room.status, room.epoch) = (.left, (room.epoch | 1) + 1)
    try tx.rooms.store(room)
    try tx.database.gaps.giveUp(on: nil, in: room)
    for var member in try tx.rooms.members(of: room) {
      (member.knowsUs, member.isInvited) = (false, false)
      try tx.rooms.store(member, in: room)
    }
    return room
  }

  /// Leaves the room if need be, and frees its name.
  func forget(_ room: Room) throws -> Reply {
    let reply = try room.isActive ? leave(room) : .rooms([tx.directory.summary(of: room)])
    try tx.rooms.releaseName(room)
    try tx.rooms.removeMembers(of: room)
    return reply
  }
}
