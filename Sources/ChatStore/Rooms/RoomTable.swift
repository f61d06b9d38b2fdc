/// Rooms and their members.
package struct RoomTable {
  private static let isRemoved: String =
    "EXISTS (SELECT 1 FROM removed WHERE removed.room = members.room AND peer_id = peers.id)"

  let database: Database

  private var selectRoom: String {
    """
    SELECT key, id, name, status, epoch, inviter, \(database.hasCorrections ? "accepts_files" : "0")
    FROM rooms JOIN conversations USING (key)
    """
  }

  private var selectMember: String {
    """
    SELECT \(PeerTable.columns), epoch, is_invited, has_met, is_lingering,
      \(database.hasSignedRooms ? "\(Self.isRemoved), inviter" : "0, NULL")
    FROM members JOIN peers ON key = peer WHERE room = ?
    """
  }

  package func all() throws -> [Room] { try database.rows("\(selectRoom) ORDER BY key", read: Self.room) }

  package func room(_ id: RoomID) throws -> Room? { try database.loadedRoom(id) ?? read(id) }

  func read(_ id: RoomID) throws -> Room? {
    try database.rows("\(selectRoom) WHERE id = ?", id.description, read: Self.room).first
  }

  /// If the name is taken, it gets a number.
  package func add(_ id: RoomID, name: String, status: Room.Status) throws -> Room {
    let free = try freeName(like: name, for: id)
    let room = Room(
      key: try database.conversations.add(), id: id, name: free, status: status, epoch: status == .member ? 1 : 0)
    try database.change(
      room, "INSERT INTO rooms (key, id, name, status, epoch) VALUES (?, ?, ?, ?, ?)", room.key,
      id.description, free, status.rawValue, room.epoch)
    return room
  }

  package func store(_ room: Room) throws {
    try database.change(
      room, "UPDATE rooms SET status = ?, epoch = ?, inviter = ? WHERE key = ?", room.status.rawValue,
      room.epoch, room.inviter?.description, room.key)
  }

  /// The highest clock of any of its messages.
  package func clock(of room: Room) throws -> Int64 {
    try database.rows("SELECT clock FROM rooms WHERE key = ?", room.key) { $0.integer(0) }.first ?? 0
  }

  package func advanceClock(of room: Room, to clock: Int64) throws {
    guard try clock > self.clock(of: room) else { return }
    try database.run("UPDATE rooms SET clock = ? WHERE key = ?", clock, room.key)
  }

  /// Frees the name of a room that we are not in. Its ID is kept, for what is still queued in it.
  package func releaseName(_ room: Room) throws {
    try database.change(room, "UPDATE rooms SET name = name || '-' || substr(id, 1, 6) WHERE key = ?", room.key)
  }

  /// If the name is taken, it gets a number.
  package func rename(_ room: Room, like name: String) throws {
    let free = try freeName(like: name, for: room.id)
    try database.change(room, "UPDATE rooms SET name = ? WHERE key = ?", free, room.key)
  }

  /// Removes the rooms that we declined or never got into, but for the newest.
  package func removeNeverJoined(keeping count: Int) throws {
    for room in try all().filter({ $0.status == .left && $0.epoch == 0 }).dropLast(count) {
      let statements = [
        "DELETE FROM deliveries WHERE item IN (SELECT key FROM items WHERE conversation = ?)",
        "DELETE FROM members WHERE room = ?", "DELETE FROM actions WHERE room = ?",
        "DELETE FROM removed WHERE room = ?",
        "DELETE FROM rooms WHERE key = ?",
      ]
      for statement in statements { try database.change(room, statement, room.key) }
      try database.conversations.erase(.room(room))
    }
  }

  /// Also those who have left or are only invited.
  package func members(of room: Room) throws -> [Member] {
    try database.rows("\(selectMember) ORDER BY peers.id", room.key, read: Self.member)
  }

  package func member(_ peer: StoredPeer, of room: Room) throws -> Member {
    if let known = try database.rows("\(selectMember) AND peer = ?", room.key, peer.key, read: Self.member).first {
      return known
    }
    var member = Member(peer)
    let sql = "SELECT 1 FROM removed WHERE room = ? AND peer_id = ?"
    member.isRemoved = try !database.rows(sql, room.key, peer.id.description) { _ in }.isEmpty
    return member
  }

  /// A roster has a limit, so those who have left are forgotten once it is full.
  package func store(_ member: Member, in room: Room) throws {
    try database.change(
      room,
      """
      INSERT INTO members (room, peer, epoch, is_invited, has_met, is_lingering, inviter, first_clock)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT clock + 1 FROM rooms WHERE key = ?1))
      ON CONFLICT (room, peer) DO UPDATE SET epoch = ?3, is_invited = ?4, has_met = ?5, is_lingering = ?6, inviter = ?7,
        first_clock = iif(?3 % 2 AND NOT epoch % 2, excluded.first_clock, first_clock)
      """, room.key, member.peer.key, member.epoch, member.isInvited,
      member.knowsUs, member.mayStillSend && !member.isIn, member.inviter?.description)
    try database.run(
      """
      DELETE FROM members WHERE room = ?1 AND peer IN (
        SELECT peer FROM members JOIN peers ON key = peer
        WHERE room = ?1 AND peer != ?2 AND (epoch % 2 = 0 OR \(Self.isRemoved)) ORDER BY is_invited, is_lingering, peer
        LIMIT max(0, (SELECT count(*) FROM members WHERE room = ?1) - ?3))
      """, room.key, member.peer.key, Room.mostRosterEntries - 1)
  }

  /// But for those who still have something to come.
  package func removeMembers(of room: Room) throws {
    try database.change(
      room,
      "DELETE FROM members WHERE room = ? AND peer NOT IN (SELECT recipient FROM deliveries WHERE status = 'queued')",
      room.key)
  }

  package func expectNothingMore(from peer: StoredPeer) throws {
    try database.changeAddressBook("UPDATE members SET is_lingering = 0 WHERE peer = ? AND is_lingering", peer.key)
  }

  /// Members of the rooms that we are in, and those for whom something is still queued in any room.
  package func roommates() throws -> [(peer: StoredPeer, isMember: Bool)] {
    try database.rows(
      """
      WITH current AS (
        SELECT peer FROM members JOIN rooms ON rooms.key = room JOIN peers ON peers.key = peer
        WHERE (members.epoch % 2 OR is_lingering) AND status IN ('member', 'joining') AND NOT \(Self.isRemoved))
      SELECT \(PeerTable.columns), key IN current FROM peers
      WHERE NOT is_blocked AND (key IN current
        OR NOT is_contact AND EXISTS (SELECT 1 FROM deliveries WHERE recipient = key AND status = 'queued'))
      """
    ) { (try PeerTable.read($0), $0.integer(PeerTable.columnCount) != 0) }
  }

  private func freeName(like name: String, for id: RoomID) throws -> String {
    let book = try database.addressBook
    return (1...).lazy.map { $0 == 1 ? name : "\(name)-\($0)" }.first { book.room(called: $0)?.id ?? id == id } ?? name
  }

  private static func room(in row: Row) throws -> Room {
    var room = Room(
      key: row.integer(0), id: try row.parsed(1) { RoomID($0) }, name: row.text(2),
      status: try row.parsed(3, by: Room.Status.init), epoch: row.integer(4),
      inviter: row.optionalText(5).flatMap { PeerID($0) })
    room.acceptsFiles = row.integer(6) != 0
    return room
  }

  private static func member(in row: Row) throws -> Member {
    var member = Member(try PeerTable.read(row))
    let first = PeerTable.columnCount
    (member.epoch, member.isInvited, member.knowsUs) = (
      row.integer(first), row.integer(first + 1) != 0, row.integer(first + 2) != 0
    )
    (member.isRemoved, member.inviter) = (
      row.integer(first + 4) != 0, row.optionalText(first + 5).flatMap { PeerID($0) }
    )
    member.mayStillSend = row.integer(first + 3) != 0 && !member.isRemoved
    if member.isRemoved { member.isInvited = false }
    return member
  }
}
