/// Keeps every message of a room below all that its sender had seen.
///
/// Messages stand in the order of their arrival, so news is at the bottom. When one arrives that an earlier arrival
/// had seen, everything from that one on is sorted by its clock, which agrees with every such relation.
package struct RoomOrder {
  /// The start of an ID stands for a member. Two that share it cause only needless sorting.
  private static let tagBytes: Int = 4

  private let database: Database
  private let room: Int64
  private let ownTag: String
  /// The latest clock from each member, by tag.
  private var heard: [String: Int64]
  private var speakers: [StoredPeer: Int64] = [:]
  /// For each member, the lowest clock among the items noted here.
  private var earliest: [String: Int64] = [:]

  package init(_ database: Database, in room: Room, ownID: PeerID) throws {
    (self.database, self.room, ownTag) = (database, room.key, Self.tag(of: ownID))
    let rows = try database.rows(
      "SELECT substr(id, 1, \(2 * Self.tagBytes)), heard FROM members JOIN peers ON key = peer WHERE room = ? AND heard",
      self.room
    ) { ($0.text(0), $0.integer(1)) }
    heard = Dictionary(rows, uniquingKeysWith: max)
  }

  /// Gives an item of ours its clock, and says what we have seen.
  package func stamp(_ item: inout Item) throws {
    let advance = "UPDATE rooms SET clock = min(clock + 1, \(Room.greatestClock)) WHERE key = ? RETURNING clock"
    item.clock = try database.rows(advance, room) { $0.integer(0) }.first ?? 0
    var writer = ByteWriter()
    for (tag, clock) in heard {
      writer.raw(Hex.decode(tag) ?? [])
      writer.int(Int(clock))
    }
    item.seen = writer.bytes
  }

  /// Takes note of an item that has just been stored under `key`. Call `finish` after the last.
  /// Returns how many rows that has taken.
  @discardableResult
  package mutating func note(_ item: Item, key: Int64, from sender: StoredPeer) throws -> Int {
    let own = Self.tag(of: sender.id)
    speakers[sender] = max(speakers[sender] ?? 0, item.clock)
    heard[own] = max(heard[own] ?? 0, item.clock)
    earliest[own] = min(earliest[own] ?? .max, item.clock)
    var (reader, rows) = (ByteReader(item.seen), 0)
    while let bytes = try? reader.raw(Self.tagBytes), let clock = try? Int64(reader.int(atMost: Room.greatestClock)) {
      let tag = Hex.encode(bytes)
      guard tag != ownTag, clock > heard[tag] ?? 0 else { continue }
      // One row is enough: the sender's later items lie below this one, and are sorted with it.
      rows += try database.run(
        "INSERT OR IGNORE INTO awaited (room, tag, clock, sender, item) VALUES (?, ?, ?, ?, ?)", room, tag, clock,
        sender.key, key)
    }
    return rows
  }

  package func finish() throws {
    var start: Int64?
    for (sender, clock) in speakers {
      let tag = Self.tag(of: sender.id)
      try database.run("UPDATE rooms SET clock = max(clock, ?2) WHERE key = ?1", room, clock)
      try database.run(
        "UPDATE members SET heard = max(heard, ?2) WHERE room = ?1 AND peer = ?3", room, clock, sender.key)
      let places = try database.rows(
        """
        SELECT min(place) FROM awaited JOIN items ON key = item
        WHERE room = ? AND tag = ? AND awaited.clock >= ? HAVING count(*)
        """, room, tag, earliest[tag] ?? 0
      ) { $0.integer(0) }
      start = (places + [start].compactMap(\.self)).min()
      try database.run("DELETE FROM awaited WHERE room = ? AND tag = ? AND clock <= ?", room, tag, clock)
    }
    if let start { try sort(from: start) }
  }

  private func sort(from start: Int64) throws {
    let tail = try database.rows(
      "SELECT key, place, clock FROM items WHERE conversation = ? AND place >= ? ORDER BY place", room, start
    ) { (key: $0.integer(0), place: $0.integer(1), clock: $0.integer(2)) }
    let sorted = tail.sorted { ($0.clock, $0.place) < ($1.clock, $1.place) }
    for (slot, item) in zip(tail, sorted) where slot.place != item.place {
      try database.run("UPDATE items SET place = ? WHERE key = ?", slot.place, item.key)
    }
  }

  private static func tag(of id: PeerID) -> String { Hex.encode(id.bytes.prefix(tagBytes)) }
}
