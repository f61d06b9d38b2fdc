import EarshotCore
import EarshotLinux
import TestSupport
import Testing

@testable import ChatStore

struct DatabaseTests {
  private let scratch: Scratch
  private let database: Database
  private let outbox: OutboxTable
  private let bob: StoredPeer
  private let eve: StoredPeer

  init() throws {
    scratch = try Scratch()
    database = try Database.openForWriting(at: scratch.profile.databasePath)
    outbox = database.outbox
    let peers = database.peers
    try database.transaction {
      try peers.addContact(peerID("11"), name: "bob", code: "111111")
      try peers.addContact(peerID("22"), name: "eve", code: "222222")
    }
    (bob, eve) = (try peers.all()[0], try peers.all()[1])
  }

  private func history(containing search: String? = nil, newest: Int? = nil) throws -> [String] {
    var texts: [String] = []
    try HistoryTable(database, of: .direct(bob)).forEach(HistoryFilter(containing: search), newest: newest) {
      texts.append($0.text)
    }
    return texts
  }

  @Test func filesFromBeforeTheyHadAPlaceGetOneByTheirTime() throws {
    let old = try Database.inMemory(version: 3)
    let peer = try old.peers.add(peerID("11"), name: "bob")
    for (key, time) in [(1, 10), (2, 30)] {
      try old.run(
        "INSERT INTO items (key, conversation, sender, id, kind, place, time, clock, text) VALUES (?1, ?2, 0, ?1, 'text', ?1, ?3, 0, ?3)",
        key, peer.key, time)
    }
    for time in [20, 5, 40] as [Int64] {
      try old.transfers.store(
        Transfer(id: "\(time)", peer: peer.id, isOutgoing: false, name: "f", size: 1, status: .done, time: time))
    }
    let room = try old.rooms.add(RoomID(digest: [UInt8](repeating: 7, count: 16)), name: "trip", status: .member)
    let other = try old.peers.add(peerID("99"), name: "cy")
    for (index, member) in [peer, other, peer, other].enumerated() {
      var sent = Transfer(
        id: "sent\(index)", peer: member.id, isOutgoing: true, name: "Café.pdf", size: 1, status: .done, time: 50)
      (sent.room, sent.path) = (room.id, "/Café.pdf")
      try old.transfers.store(sent)
    }
    try Schema.migrate(old)
    var times: [Int64] = []
    try Timeline(old, of: .direct(peer)).forEach { times.append($0.time) }
    #expect(times == [5, 10, 20, 30, 40])
    let sql = "SELECT transfer || ' ' || transfers || ' ' || searchable FROM happenings WHERE conversation = ?"
    #expect(try old.rows(sql, room.key) { $0.text(0) } == ["4 2 cafe.pdf", "6 2 cafe.pdf"])
  }

  @discardableResult
  private func send(_ id: String, _ text: String, to peer: StoredPeer, expiry: Int64? = nil) throws -> Int64 {
    try outbox.enqueue(Item(id: id, text: text), in: .direct(peer), for: [peer], time: 0, expiry: expiry).key
  }

  private func receive(_ texts: [String]) throws {
    for (index, text) in texts.enumerated() {
      _ = try database.items.add(
        Item(id: "\(index)", text: text), in: .direct(bob), from: bob, time: Int64(-index))
    }
  }

  private func queued(at time: Int64 = 0) throws -> [String] {
    try outbox.queued(for: bob, after: 0, at: time).map(\.item.id)
  }

  @Test func aReceiptCountsOnlyFromTheAddresseeAndOnlyOnce() throws {
    try send("a", "hello", to: bob)
    try outbox.markDelivered(id: "a", in: .direct(bob), to: eve)
    #expect(try queued() == ["a"])
    for _ in 0..<2 { try outbox.markDelivered(id: "a", in: .direct(bob), to: bob) }
    #expect(try queued() == [])
    #expect(try database.events.page(after: 0, through: .max).map(\.kind) == [.delivered])
  }

  @Test func anIDNamesOneMessagePerRecipient() throws {
    let first = try send("a", "hello", to: bob)
    #expect(try send("a", "hello", to: bob) == first)
    #expect(try send("a", "hello", to: eve) != first)
    #expect(throws: EarshotError.self) { try send("a", "other", to: bob) }
  }

  @Test func aFailedMessageThatIsSentAgainJoinsTheEndOfTheQueue() throws {
    try send("a", "old", to: bob)
    #expect(try outbox.failAll(for: bob, in: nil, reason: .chatEnded) == 1)
    try send("b", "new", to: bob)
    try send("a", "old", to: bob)
    #expect(try queued() == ["b", "a"])
  }

  @Test func whatHasExpiredNeverLeaves() throws {
    try send("a", "soon", to: bob, expiry: 10)
    try send("b", "later", to: bob, expiry: 20)
    #expect(try queued(at: 10) == ["b"])
    #expect(try outbox.expire(at: 10).map(\.item.id) == ["a"])
    #expect(try outbox.nextExpiry() == 20)
  }

  @Test func historyIgnoresClocksAndDuplicatesAndKeepsAnyText() throws {
    let texts = ["'); DROP TABLE items; --", "a\0b", "", "Grüße"]
    for _ in 0..<2 { try receive(texts) }
    #expect(try history() == texts)
    #expect(try history(newest: 2) == ["", "Grüße"])
    #expect(try history(newest: 0) == [])
  }

  @Test(arguments: [
    ("Grüße", "GRU\u{308}SSE"), ("Đi Việt Nam", "di viet"), ("cafe", "CAFÉ"), ("ΚΑΛΗΜΈΡΑΣ", "καλημερας"),
    ("Ёлка", "елка"),
    ("我们去北京吧", "北京"), ("مَرْحَبًا", "مرحبا"), ("ﾃｽﾄ", "テスト"), ("a\0b 50%_", "b 50%_"),
  ])
  func aSearchIgnoresCaseAndAccentsInAnyScript(text: String, wanted: String) throws {
    try receive(["something else 50 times", text, "한국"])
    #expect(try history(containing: wanted) == [text])
    #expect(try history(containing: wanted, newest: 1) == [text])
    #expect(try history(containing: "하") == [])
  }

  @Test func aFailedTransactionLeavesNothing() throws {
    #expect(throws: EarshotError.self) {
      try database.transaction { for text in ["one", "two"] { try send("a", text, to: bob) } }
    }
    #expect(try history() == [])
  }

  @Test(arguments: [[0, 1, 2], [2, 1, 0], [1, 0, 2], [2, 0, 1]])
  func aCardSettlesAlikeInAnyOrder(order: [Int]) throws {
    let revisions: [(number: Int64, author: StoredPeer)] = [(1, eve), (2, bob), (2, eve)]
    for index in order {
      let (number, author) = revisions[index]
      let item = Item(id: "\(index)", kind: .card, text: "\(index)")
      let key = try #require(try database.items.add(item, in: .direct(bob), from: author, time: 0))
      _ = try database.cards.add(
        item: key, as: "ab", revision: number, caption: item.text, by: author.id, in: .direct(bob))
    }
    #expect(try history() == ["2"])
  }

  @Test func aContactKeepsItsName() throws {
    try database.peers.addContact(bob.id, name: "eve", code: "333333")
    #expect(try database.peers.all().map(\.name) == ["bob", "eve"])
  }

  @Test func aNewerDatabaseIsRefusedUntouched() throws {
    let path = scratch.profile.databasePath
    try database.transaction { try database.execute("PRAGMA user_version = 99") }
    try database.checkpoint()
    let before = try Files.read(path)
    let error = thrown(EarshotError.self) { try Database.openForWriting(at: path) }
    #expect(error?.code == .incompatible)
    #expect(try Files.read(path) == before)
  }
}
