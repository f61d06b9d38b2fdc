import EarshotCore

/// Names a room among all rooms anywhere.
package struct RoomID: Hashable, Sendable, CustomStringConvertible {
  package static let byteCount: Int = 16

  package let bytes: [UInt8]

  package init() { bytes = (0..<Self.byteCount).map { _ in .random(in: 0 ... .max) } }

  package init?(bytes: [UInt8]) {
    guard bytes.count == Self.byteCount else { return nil }
    self.bytes = bytes
  }

  package init?(_ text: String) { self.init(bytes: Hex.decode(text) ?? []) }

  package var description: String { Hex.encode(bytes) }
}

/// A group chat, and our own standing in it.
package struct Room: Hashable, Sendable {
  package enum Status: String, Sendable {
    case invited
    /// We have accepted, and wait for the list of members.
    case joining
    case member, left
  }

  let key: Int64
  package let id: RoomID
  /// Unique on this machine.
  package let name: String
  package var status: Status
  /// As `Member.epoch`, for ourselves.
  package var epoch: Int64
  package var inviter: PeerID?

  package var isActive: Bool { status == .member || status == .joining }

  /// With or without the plus sign, in any letter case.
  package func isCalled(_ typed: String) -> Bool { name.folded == typed.trimmingPrefix("+").folded }
}

/// Somebody else's standing in a room.
package struct Member: Hashable, Sendable {
  package let peer: StoredPeer
  /// Counts their joins and leaves, so it is odd while they are in, and the higher of two is the newer.
  package var epoch: Int64 = 0
  /// By us, and they have not answered.
  package var isInvited: Bool = false
  /// They know that we are in the room, so they would tell us themselves if they left.
  package var hasMet: Bool = false
  /// Only others have said that they left, so what they wrote before may still come.
  package var isLingering: Bool = false

  package init(_ peer: StoredPeer) { self.peer = peer }

  package var isIn: Bool { epoch % 2 == 1 }
}

/// Rooms and their members. Changes belong inside a transaction.
package struct RoomTable {
  private static let selectRoom: String = "SELECT key, id, name, status, epoch, inviter FROM rooms"
  private static let selectMember: String =
    "SELECT \(PeerTable.columns), epoch, is_invited, has_met, is_lingering FROM members JOIN peers ON key = peer WHERE room = ?"

  private let database: Database

  package init(_ database: Database) { self.database = database }

  package func all() throws -> [Room] { try database.rows("\(Self.selectRoom) ORDER BY key", read: Self.room) }

  package func room(_ id: RoomID) throws -> Room? {
    try database.rows("\(Self.selectRoom) WHERE id = ?", .text(id.description), read: Self.room).first
  }

  /// If the name is taken, it gets a number.
  package func add(_ id: RoomID, name: String, status: Room.Status) throws -> Room {
    let free = try freeName(like: name)
    let room = Room(
      key: try ConversationTable(database).add(), id: id, name: free, status: status, epoch: status == .member ? 1 : 0)
    try database.run(
      "INSERT INTO rooms (key, id, name, status, epoch) VALUES (?, ?, ?, ?, ?)", .integer(room.key),
      .text(id.description), .text(free), .text(status.rawValue), .integer(room.epoch))
    return room
  }

  package func store(_ room: Room) throws {
    try database.run(
      "UPDATE rooms SET status = ?, epoch = ?, inviter = ? WHERE key = ?", .text(room.status.rawValue),
      .integer(room.epoch), .optional(room.inviter?.description), .integer(room.key))
  }

  /// Frees the name of a room that we are not in. Its ID is kept, for what is still queued in it.
  package func setAside(_ room: Room) throws {
    try database.run(
      "UPDATE rooms SET name = name || '-' || substr(id, 1, 6) WHERE key = ?", .integer(room.key))
  }

  /// Gives a room that was set aside the name under which it is offered again.
  package func rename(_ room: Room, like name: String) throws {
    guard !room.isCalled(name) else { return }
    try database.run("UPDATE rooms SET name = ? WHERE key = ?", .text(freeName(like: name)), .integer(room.key))
  }

  /// Removes the rooms that we declined or never got into, but for the newest.
  package func removeNeverJoined(keeping count: Int) throws {
    for room in try all().filter({ $0.status == .left && $0.epoch == 0 }).dropLast(count) {
      let statements = [
        "DELETE FROM deliveries WHERE item IN (SELECT key FROM items WHERE conversation = ?)",
        "DELETE FROM members WHERE room = ?", "DELETE FROM rooms WHERE key = ?",
      ]
      for statement in statements { try database.run(statement, .integer(room.key)) }
      try ConversationTable(database).erase(.room(room))
    }
  }

  /// Also those who have left or are only invited.
  package func members(of room: Room) throws -> [Member] {
    try database.rows("\(Self.selectMember) ORDER BY peers.id", .integer(room.key), read: Self.member)
  }

  package func member(_ peer: StoredPeer, of room: Room) throws -> Member {
    try database.rows("\(Self.selectMember) AND peer = ?", .integer(room.key), .integer(peer.key), read: Self.member)
      .first ?? Member(peer)
  }

  package func store(_ member: Member, in room: Room) throws {
    try database.run(
      """
      INSERT INTO members (room, peer, epoch, is_invited, has_met, is_lingering) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT (room, peer) DO UPDATE SET epoch = ?3, is_invited = ?4, has_met = ?5, is_lingering = ?6
      """, .integer(room.key), .integer(member.peer.key), .integer(member.epoch), .flag(member.isInvited),
      .flag(member.hasMet), .flag(member.isLingering && !member.isIn))
  }

  package func stopWaiting(for peer: StoredPeer) throws {
    try database.run("UPDATE members SET is_lingering = 0 WHERE peer = ? AND is_lingering", .integer(peer.key))
  }

  /// Members of the rooms that we are in, and those for whom something is still queued in any room.
  package func roommates() throws -> [(peer: StoredPeer, isMember: Bool)] {
    try database.rows(
      """
      WITH current AS (
        SELECT peer FROM members JOIN rooms ON key = room
        WHERE (members.epoch % 2 OR is_lingering) AND status IN ('member', 'joining'))
      SELECT \(PeerTable.columns), key IN current FROM peers
      WHERE NOT is_blocked AND (key IN current
        OR NOT is_contact AND EXISTS (SELECT 1 FROM deliveries WHERE recipient = key AND status = 'queued'))
      """
    ) { (try PeerTable.read($0), $0.integer(PeerTable.columnCount) != 0) }
  }

  private func freeName(like name: String) throws -> String {
    let taken = Set(try all().map(\.name.folded))
    return (1...).lazy.map { $0 == 1 ? name : "\(name)-\($0)" }.first { !taken.contains($0.folded) } ?? name
  }

  private static func room(in row: Row) throws -> Room {
    Room(
      key: row.integer(0), id: try row.parsed(1) { RoomID($0) }, name: row.text(2),
      status: try row.parsed(3, by: Room.Status.init), epoch: row.integer(4),
      inviter: row.optionalText(5).flatMap { PeerID($0) })
  }

  private static func member(in row: Row) throws -> Member {
    var member = Member(try PeerTable.read(row))
    let first = PeerTable.columnCount
    (member.epoch, member.isInvited, member.hasMet) = (
      row.integer(first), row.integer(first + 1) != 0, row.integer(first + 2) != 0
    )
    member.isLingering = row.integer(first + 3) != 0
    return member
  }
}
