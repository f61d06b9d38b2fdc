/// Keeps a room's messages sorted by clock and then by author, so that every member has them in the same order.
///
/// A message's clock is higher than that of any that its author had, which puts a reply below its question.
package struct RoomOrder {
  /// No honest room counts this far. Above it a clock may gain only `step` with each message, so it never runs out.
  private static let honestClock: Int64 = 1 << 40
  private static let step: Int64 = 1 << 24
  /// In `Item.seen`, the start of an ID stands for a member.
  private static let tagBytes: Int = 4

  private let database: Database
  private let room: Room
  private let ownID: PeerID
  private var clock: Int64
  private var speakers: [StoredPeer: Int64] = [:]
  /// The lowest among the items noted here.
  private var earliest: Int64 = .max
  private var seen: [UInt8]?

  package init(_ database: Database, in room: Room, ownID: PeerID) throws {
    (self.database, self.room, self.ownID, clock) = (database, room, ownID, try database.rooms.clock(of: room))
  }

  /// How far another member's word may raise our clock. Only one whom we trust can tell of a liar's earlier steps.
  package static func highestClock(fromTrusted isTrusted: Bool) -> Int64 { isTrusted ? 1 << 52 : honestClock }

  /// Gives an item of ours its clock, and says what we have seen, which members on the first release sort by.
  package mutating func stamp(_ item: inout Item) throws {
    clock += 1
    seen =
      try seen
      ?? database.rows("SELECT id, heard FROM members JOIN peers ON key = peer WHERE room = ? AND heard", room.key) {
        var writer = ByteWriter(Array(Hex.decode($0.text(0))?.prefix(Self.tagBytes) ?? []))
        writer.int(Int($0.integer(1)))
        return writer.bytes
      }.flatMap(\.self)
    (item.clock, item.seen) = (clock, seen ?? [])
  }

  /// Takes note of a peer's item that is about to be stored, and corrects a clock that cannot be true.
  /// The first release begins at 1 when it joins, so its items get `floor`, our clock when we heard of it, at least.
  package mutating func note(_ item: inout Item, from sender: StoredPeer, floor: Int64 = 0) {
    let limit = max(clock, Self.honestClock) + Self.step
    item.clock = item.clock > limit ? clock + 1 : max(item.clock, floor)
    clock = max(clock, item.clock)
    if !item.kind.isCorrection { earliest = min(earliest, item.clock) }
    speakers[sender] = max(speakers[sender] ?? 0, item.clock)
  }

  /// Call it after the last item is stored.
  package func finish(at time: Int64) throws {
    try database.rooms.advanceClock(of: room, to: clock)
    for (sender, clock) in speakers {
      try database.run(
        "UPDATE members SET heard = max(heard, ?2), last_heard = ?4 WHERE room = ?1 AND peer = ?3", room.key, clock,
        sender.key, time)
    }
    if earliest < .max { try sortTail() }
  }

  private func sortTail() throws {
    var tail: [(key: Int64, place: Int64, clock: Int64, sender: Int64)] = []
    try database.scan(
      "SELECT key, place, clock, sender FROM items WHERE conversation = ? AND place > 0 AND \(OutboxTable.isContent) ORDER BY place DESC",
      [room.key]
    ) { row in
      guard row.integer(2) >= earliest else { return false }
      tail.append((row.integer(0), row.integer(1), row.integer(2), row.integer(3)))
      return true
    }
    guard tail.count > 1 else { return }
    var ids: [Int64: PeerID] = [0: ownID]
    for sender in Set(tail.map(\.sender)) where sender != 0 {
      ids[sender] = try database.rows("SELECT id FROM peers WHERE key = ?", sender) { PeerID($0.text(0)) }.first ?? nil
    }
    let sorted = tail.sorted {
      $0.clock != $1.clock ? $0.clock < $1.clock : (ids[$0.sender] ?? ownID, $0.key) < (ids[$1.sender] ?? ownID, $1.key)
    }
    for (slot, item) in zip(tail.reversed(), sorted) where slot.place != item.place {
      try database.run("UPDATE items SET place = ? WHERE key = ?", slot.place, item.key)
    }
  }
}
