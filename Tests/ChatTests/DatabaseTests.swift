import EarshotCore
import EarshotLinux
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
    outbox = OutboxTable(database)
    let peers = PeerTable(database)
    try peers.addContact(peerID("11"), name: "bob", code: "111111")
    try peers.addContact(peerID("22"), name: "eve", code: "222222")
    (bob, eve) = (try peers.all()[0], try peers.all()[1])
  }

  private func history(containing search: String? = nil, newest: Int? = nil) throws -> [String] {
    var texts: [String] = []
    try HistoryTable(database).forEach(with: bob, containing: search, newest: newest) { texts.append($0.text) }
    return texts
  }

  @Test func aReceiptCountsOnlyFromTheAddresseeAndOnlyOnce() throws {
    let delivery = try outbox.enqueue(id: "a", text: "hello", to: bob, time: 0)
    try outbox.markDelivered(id: "a", to: eve)
    #expect(try outbox.head(for: bob) == delivery.position)
    for _ in 0..<2 { try outbox.markDelivered(id: "a", to: bob) }
    #expect(try outbox.head(for: bob) == nil)
    #expect(try EventTable(database).page(after: 0, through: .max).map(\.kind) == [.delivered])
  }

  @Test func anIDNamesOneMessagePerRecipient() throws {
    let first = try outbox.enqueue(id: "a", text: "hello", to: bob, time: 0)
    #expect(try outbox.enqueue(id: "a", text: "hello", to: bob, time: 1) == first)
    #expect(try outbox.enqueue(id: "a", text: "hello", to: eve, time: 1) != first)
    #expect(throws: EarshotError.self) { try outbox.enqueue(id: "a", text: "other", to: bob, time: 2) }
  }

  @Test func aFailedMessageThatIsSentAgainJoinsTheEndOfTheQueue() throws {
    _ = try outbox.enqueue(id: "a", text: "old", to: bob, time: 0)
    #expect(try outbox.failAll(for: bob) == 1)
    _ = try outbox.enqueue(id: "b", text: "new", to: bob, time: 0)
    _ = try outbox.enqueue(id: "a", text: "old", to: bob, time: 0)
    #expect(try outbox.queued(for: bob, after: 0).map(\.id) == ["b", "a"])
  }

  @Test func historyIgnoresClocksAndDuplicatesAndKeepsAnyText() throws {
    let texts = ["'); DROP TABLE items; --", "a\0b", "", "Grüße"]
    for (index, text) in Array(texts.enumerated()) + Array(texts.enumerated()) {
      try HistoryTable(database).receive(id: "\(index)", text: text, from: bob, time: Int64(-index), via: "tcp")
    }
    #expect(try history() == texts)
    #expect(try history(newest: 2) == ["", "Grüße"])
    #expect(try history(newest: 0) == [])
    #expect(try history(containing: "GRU\u{308}SSE", newest: 5) == ["Grüße"])
  }

  @Test func aFailedTransactionLeavesNothing() throws {
    #expect(throws: EarshotError.self) {
      try database.transaction {
        for text in ["one", "two"] { _ = try outbox.enqueue(id: "a", text: text, to: bob, time: 0) }
      }
    }
    #expect(try history() == [])
  }

  @Test func aContactKeepsItsName() throws {
    try PeerTable(database).addContact(bob.id, name: "eve", code: "333333")
    #expect(try PeerTable(database).all().map(\.name) == ["bob", "eve"])
  }

  @Test func aNewerDatabaseIsRefusedUntouched() throws {
    let path = scratch.profile.databasePath
    try database.execute("PRAGMA user_version = 99")
    try database.checkpoint()
    let before = try Files.read(path)
    let error = #expect(throws: EarshotError.self) { try Database.openForWriting(at: path) }
    #expect(error?.code == .incompatible)
    #expect(try Files.read(path) == before)
  }
}
