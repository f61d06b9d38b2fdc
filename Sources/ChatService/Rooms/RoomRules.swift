import ChatStore
import Earshot

/// What others may do to our rooms: members add others, and remove only themselves. It belongs inside a transaction.
struct RoomRules {
  /// What must follow the commit.
  enum News: Hashable {
    case invited(RoomID, by: PeerID)
    /// By our invitation, so we tell the others.
    case admitted(PeerID, to: RoomID)
    case joined(PeerID, RoomID)
    case declined(PeerID, RoomID)
    case left(PeerID, RoomID)
    /// We are in, or know of other changes that need no words.
    case changed(RoomID)
    case disagrees(PeerID, on: RoomID)
  }

  private static let unansweredInvitations: Int = 64
  private static let mostRooms: Int = 1024

  private(set) var news: [News] = []
  private let database: Database
  private let table: RoomTable
  private let ownID: PeerID

  init(_ database: Database, ownID: PeerID) {
    (self.database, table, self.ownID) = (database, RoomTable(database), ownID)
  }

  func hasStored(_ item: Item, in id: RoomID, from sender: StoredPeer) throws -> Bool {
    try table.room(id).map { try ItemTable(database).has(item.id, in: .room($0), from: sender) } ?? false
  }

  /// Takes an item that is no content. Returns why it is refused.
  mutating func apply(_ item: Item, to id: RoomID, from sender: StoredPeer, time: Int64) throws -> Payload.Refusal? {
    guard try !hasStored(item, in: id, from: sender) else { return nil }
    if item.kind == .invitation, try !noteInvitation(to: id, named: item.text, by: sender) { return .unwanted }
    guard let room = try table.room(id) else { return .notInRoom }
    var member = try table.member(sender, of: room)
    switch item.kind {
    case .join:
      guard room.status == .member else { return .notInRoom }
      guard member.isInvited || member.isIn else { return .unwanted }
      let wasIn = member.isIn
      // Those who knew of a later leave would ignore a lower epoch.
      member.epoch = min(max(member.epoch, item.clock) | 1, Int64(RoomOrder.greatestClock) - 1)
      (member.isInvited, member.hasMet) = (false, true)
      try table.store(member, in: room)
      news.append(wasIn ? .disagrees(sender.id, on: id) : .admitted(sender.id, to: id))
    case .decline where member.isInvited:
      member.isInvited = false
      try table.store(member, in: room)
      news.append(.declined(sender.id, id))
    case .leave:
      // The leaver may have admitted us, and gone before its roster could reach us.
      var reader = ByteReader(item.body)
      let roster = (try? reader.list(atMost: RosterEntry.limit, RosterEntry.init)) ?? []
      if room.status == .joining { try merge(roster, into: id, from: sender) }
      try noteDeparture(of: sender, from: id, epoch: item.clock)
    default: break
    }
    _ = try ItemTable(database).add(Item(id: item.id, kind: item.kind), in: .room(room), from: sender, time: time)
    return nil
  }

  /// Whether there is room for it.
  mutating func noteInvitation(to id: RoomID, named name: String, by inviter: StoredPeer) throws -> Bool {
    let known = try table.room(id)
    if known == nil {
      try table.removeNeverJoined(keeping: Self.unansweredInvitations)
      let rooms = try table.all()
      guard rooms.count < Self.mostRooms, rooms.count(where: { $0.status == .invited }) < Self.unansweredInvitations
      else { return false }
    }
    var room = try known ?? table.add(id, name: RoomName.mended(name), status: .invited)
    if room.status == .left { try table.rename(room, like: RoomName.mended(name)) }
    if !room.isActive {
      (room.status, room.inviter) = (.invited, inviter.id)
      try table.store(room)
    }
    news.append(.invited(id, by: inviter.id))
    return true
  }

  /// On the member's own word. With no epoch, it has just said that it is not there.
  mutating func noteDeparture(of peer: StoredPeer, from id: RoomID, epoch: Int64?) throws {
    guard var room = try table.room(id), case var member = try table.member(peer, of: room) else { return }
    if room.inviter == peer.id, room.status == .joining || room.status == .invited {
      room.status = .left
      try table.store(room)
      news.append(.changed(id))
    }
    if member.isLingering {
      member.isLingering = false
      try table.store(member, in: room)
      news.append(.changed(id))
    }
    guard member.isIn, epoch ?? .max >= member.epoch else { return }
    member.epoch = max(member.epoch + 1, (epoch ?? 0) & ~1)
    try remove(member, from: room)
  }

  /// The peer will not have us in a room that we were about to join by its invitation.
  mutating func noteRejection(by peer: StoredPeer, in id: RoomID? = nil) throws {
    for room in try table.all() where room.status == .joining && room.inviter == peer.id && room.id == id ?? room.id {
      try noteDeparture(of: peer, from: room.id, epoch: nil)
    }
  }

  mutating func compare(_ digest: [UInt8], of id: RoomID, from sender: StoredPeer) throws {
    guard let room = try table.room(id), room.status == .member, case var member = try table.member(sender, of: room),
      member.isIn
    else { return }
    if !member.hasMet {
      member.hasMet = true
      try table.store(member, in: room)
    }
    let entries =
      try table.members(of: room).map(RosterEntry.init) + [RosterEntry(id: ownID, name: "", epoch: room.epoch)]
    if RosterEntry.digest(of: entries) != digest { news.append(.disagrees(sender.id, on: id)) }
  }

  mutating func merge(_ entries: [RosterEntry], into id: RoomID, from sender: StoredPeer) throws {
    guard var room = try table.room(id), room.isActive, try table.member(sender, of: room).isIn else { return }
    let wasMember = room.status == .member
    var members = Dictionary(try table.members(of: room).map { ($0.peer.id, $0) }) { first, _ in first }
    // The greatest epoch says "left", and could not be outbid.
    for entry in entries where entry.epoch < RoomOrder.greatestClock {
      if entry.id == ownID {
        // Word that we have left, while we have not, is outbid.
        guard entry.epoch % 2 == 1 || room.status == .member, entry.epoch > room.epoch
        else { continue }
        (room.status, room.epoch) = (.member, entry.epoch | 1)
        try table.store(room)
        news.append(.changed(id))
        continue
      }
      let known = members[entry.id]
      // Nobody else's word removes a member who would have told us.
      guard entry.epoch > known?.epoch ?? 0, entry.epoch % 2 == 1 || known?.isIn != true || known?.hasMet == false,
        known != nil || members.count < RosterEntry.limit - 1
      else { continue }
      var member = try known ?? Member(PeerTable(database).add(entry.id, name: entry.name))
      (member.epoch, member.isInvited) = (entry.epoch, member.isInvited && entry.epoch % 2 == 0)
      members[entry.id] = member
      guard member.isIn || known?.isIn != true else {
        member.isLingering = true
        try remove(member, from: room)
        continue
      }
      try table.store(member, in: room)
      if member.isIn, try PeerTable(database).addresses(of: member.peer).isEmpty {
        try PeerTable(database).setAddresses(entry.addresses, of: member.peer)
      }
      news.append(wasMember && member.isIn && known?.isIn != true ? .joined(entry.id, id) : .changed(id))
    }
  }

  private mutating func remove(_ member: Member, from room: Room) throws {
    var gone = member
    gone.hasMet = false
    try table.store(gone, in: room)
    try OutboxTable(database).failAll(for: member.peer, in: .room(room), reason: "they have left the room")
    if room.isActive { try EventTable(database).append(.left, peer: member.peer, in: room) }
    news.append(.left(member.peer.id, room.id))
  }
}
