import EarshotCore
import Testing

@testable import ChatStore

struct RoomOrderTests {
  /// One member's copy of a room of four.
  private struct Copy {
    let scratch: Scratch
    let database: Database
    let room: Room
    let id: PeerID
    let peers: [StoredPeer]

    init(of number: Int) throws {
      scratch = try Scratch()
      database = try Database.openForWriting(at: scratch.profile.databasePath)
      try database.execute("PRAGMA synchronous = OFF")
      room = try database.rooms.add(
        #require(RoomID(bytes: [UInt8](repeating: 1, count: 16))), name: "room", status: .member)
      peers = try (0..<4).map { [database] in try database.peers.add(peerID("\($0 + 1)0"), name: "\($0)") }
      id = peers[number].id
      for peer in peers where peer.id != id { try database.rooms.store(Member(peer), in: room) }
    }

    func write(_ text: String) throws -> Item {
      var item = Item(id: text, text: text)
      var order = try RoomOrder(database, in: room, ownID: id)
      try order.stamp(&item)
      _ = try database.items.add(item, in: .room(room), from: nil, time: 0)
      try order.finish(at: 0)
      return item
    }

    func receive(_ items: [Item], from sender: Int, floor: Int64 = 0) throws {
      var order = try RoomOrder(database, in: room, ownID: id)
      for var item in items {
        order.note(&item, from: peers[sender], floor: floor)
        _ = try database.items.add(item, in: .room(room), from: peers[sender], time: 0)
      }
      try order.finish(at: 0)
    }

    func texts() throws -> [String] {
      var texts: [String] = []
      try HistoryTable(database, of: .room(room)).forEach { texts.append($0.text) }
      return texts
    }
  }

  @Test(arguments: 1...UInt64(12))
  func allEndInOneOrderWithNoMessageAboveOneThatItsSenderHadSeen(seed: UInt64) throws {
    var state = seed
    func random(_ limit: Int) -> Int {
      state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return Int(state >> 33) % limit
    }
    let copies = try (0..<4).map(Copy.init)
    var underWay = [[[Item]]](repeating: [[], [], [], []], count: 4)
    var seenBefore: [String: [String]] = [:]
    for step in 0..<160 {
      let (from, to) = (random(4), random(4))
      if from == to {
        seenBefore["\(step)"] = try copies[from].texts()
        let item = try copies[from].write("\(step)")
        for other in 0..<4 where other != from { underWay[from][other].append(item) }
        continue
      }
      let batch = Array(underWay[from][to].prefix(random(3)))
      underWay[from][to].removeFirst(batch.count)
      try copies[to].receive(batch, from: from)
      let texts = try copies[to].texts()
      for (index, text) in texts.enumerated() { #expect(Set(texts[index...]).isDisjoint(with: seenBefore[text] ?? [])) }
    }
    for from in 0..<4 { for to in 0..<4 { try copies[to].receive(underWay[from][to], from: from) } }
    #expect(try Set(copies.map { try $0.texts() }).count == 1)
  }

  @Test func whatANewcomerOnTheFirstReleaseWritesStandsBelowWhatCameBeforeIt() throws {
    let (reader, newcomer) = (try Copy(of: 0), try Copy(of: 1))
    for text in ["one", "two", "three"] { _ = try reader.write(text) }
    try reader.receive([newcomer.write("hello"), newcomer.write("all")], from: 1, floor: 4)
    #expect(try reader.texts() == ["one", "two", "three", "hello", "all"])
  }
}
