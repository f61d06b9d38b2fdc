/// Answers the commands that run a room.
struct RoomRequests {
  let tx: Transaction

  func answer(_ request: RoomRequest, about typed: String) throws -> Reply {
    if case .createSharingHistory = request { return .rooms([try Rooms(tx: tx).create(typed, sharesHistory: true)]) }
    let (room, admin) = (try tx.directory.resolveRoom(typed), RoomAdmin(tx: tx))
    guard room.status == .member else {
      throw Failure(.usage, "you are not in +\(room.name); `earshot room list` shows your rooms")
    }
    switch request {
    case .appoint(let peer): try admin.appoint(peer, in: room)
    case .remove(let peer): try admin.remove(peer, from: room)
    case .rename(let name):
      try admin.rename(room, to: name)
      return try .rooms([tx.directory.summary(of: tx.directory.room(room.id) ?? room)])
    case .acceptFiles(let accepts):
      try tx.database.conversations.setAcceptsFiles(accepts, room)
      return try .rooms([tx.directory.summary(of: tx.directory.room(room.id) ?? room)])
    case .members, .createSharingHistory: break
    }
    return .members(try members(of: room))
  }

  /// We come first, and those who were removed last.
  private func members(of room: Room) throws -> [MemberSummary] {
    let (directory, forkers) = (try tx.directory, try tx.database.logs.authorsOfForks(in: room))
    let authority = directory.authority(of: room)
    func ref(_ id: PeerID) -> PeerRef { id == tx.shared.ownID ? directory.own : directory.ref(id) }
    func summary(of id: PeerID, inviter: PeerID?) -> MemberSummary {
      let role: MemberSummary.Role =
        authority.removals[id] != nil ? .removed : authority.admins.contains(id) ? .admin : .member
      var summary = MemberSummary(peer: ref(id), role: role, invitedBy: inviter.map(ref))
      (summary.removedBy, summary.hasForked) = (authority.removals[id].map { ref($0.admin) }, forkers.contains(id))
      return summary
    }
    let others = try directory.members(of: room).filter { $0.isIn || $0.isRemoved }.map { member in
      var summary = summary(of: member.peer.id, inviter: member.inviter)
      let notes = try tx.database.memberNotes.notes(on: member.peer, in: room)
      summary.isInReach = member.isIn && directory.state(of: member.peer.id) == .connected
      summary.lastHeard = summary.isInReach ? tx.now.date : notes?.lastHeard
      (summary.isOnFirstRelease, summary.isBlocked) = (notes?.carries == false, member.peer.isBlocked)
      return summary
    }
    var own = summary(of: tx.shared.ownID, inviter: room.inviter)
    (own.isInReach, own.lastHeard) = (true, tx.now.date)
    return [own]
      + others.sorted {
        ($0.role == .removed ? 1 : 0, $0.peer.name.folded, $0.peer.id)
          < ($1.role == .removed ? 1 : 0, $1.peer.name.folded, $1.peer.id)
      }
  }
}
