import Testing

@testable import ChatCore
@testable import EngineSimulation

/// One core, whose two contacts are played by the test.
struct CoreTests {
  let core: ChatCore
  let bob = PeerID(digest: [UInt8](repeating: 1, count: 16))
  let cy = PeerID(digest: [UInt8](repeating: 2, count: 16))
  let room: Room

  init() throws {
    let database = try Database.inMemory()
    var random = SeededRandom(9)
    room = try database.rooms.add(RoomID(using: &random), name: "trip", status: .member)
    for (id, name) in [(bob, "bob"), (cy, "cy")] {
      try database.peers.addContact(id, name: name, code: "123456")
      var member = Member(try database.peers.add(id, name: name))
      member.epoch = 1
      try database.rooms.store(member, in: room)
    }
    core = try ChatCore(
      database: database, id: PeerID(digest: [UInt8](repeating: 3, count: 16)), settings: Settings(defaultName: "ada"),
      random: SeededRandom(1), sha256: SeededRandom.hash)
  }

  /// Returns what is sent to bob.
  @discardableResult
  func handle(_ input: Input) -> [Record] {
    core.handle(input, at: Time(instant: Instant(nanoseconds: 0), date: 0)).flatMap { effect -> [Record] in
      guard case .send(let messages, bob) = effect else { return [] }
      return messages.flatMap(Record.unpack) + handle(.sent(to: bob, succeeded: true))
    }
  }

  @discardableResult
  func connectBob(_ capabilities: Capabilities) -> [Record] {
    handle(.connected(bob, .contacts))
    return handle(.opened(bob, capabilities))
  }

  @discardableResult
  func receive(_ records: Record...) -> [Record] {
    Incoming.batches(of: Record.pack(records).map { (bob, "tcp", $0) }, in: .contacts).flatMap { handle(.received($0)) }
  }

  func items(in records: [Record]) -> [Item] {
    records.compactMap { if case .item(let item) = $0 { item } else { nil } }
  }

  @Test func kindsAreListedOnlyToAPeerThatListsItsOwn() {
    let list = Record.capabilities(kinds: [0, 1, 2, 3, 4, 5])
    #expect(!connectBob([]).contains(list))
    #expect(connectBob(.listsItemKinds).first == list)
  }

  @Test func anItemOfAnUnknownKindIsRefusedAndWhatFollowsIsStored() {
    connectBob(.listsItemKinds)
    let (strange, text) = (ItemRef(id: "a"), Item(id: "b", text: "hi"))
    #expect(
      receive(.unknownItem(strange, kind: 200), .item(text)) == [.refusal(strange, .unknownKind), .receipt(text.ref)])
  }

  @Test func aRefusalOfAKindFailsThatItemAlone() throws {
    connectBob([])
    let card = try #require(items(in: handle(.request(.sendCard(to: "bob", Card(caption: "lunch"))))).first)
    let text = try #require(items(in: handle(.request(.send(to: "bob", drafts: [Draft(text: "hi")])))).first)
    receive(.refusal(card.ref, .unknownKind), .receipt(text.ref))
    let shortfall = try #require(try core.shortfall(in: [1...2]))
    #expect(shortfall.queued == [] && shortfall.failed == [1...1])
    #expect(shortfall.reason == "not delivered to bob, as their Earshot cannot take that kind of message")
  }

  @Test(arguments: [([0], .text), ([0, 1], .card)] as [(Set<UInt8>, Item.Kind)])
  func aCardWaitsForTheListAndGoesAsTextToAPeerThatLacksCards(kinds: Set<UInt8>, sentAs: Item.Kind) {
    handle(.request(.sendCard(to: "bob", Card(caption: "lunch"))))
    handle(.request(.send(to: "bob", drafts: [Draft(text: "hi")])))
    #expect(items(in: connectBob(.listsItemKinds)) == [])
    let sent = items(in: receive(.capabilities(kinds: kinds)))
    #expect(sent.map(\.kind) == [sentAs, .text])
    #expect(sent.map(\.text) == [sentAs == .text ? "lunch" : "", "hi"])
  }

  @Test(arguments: [(2, false), (Room.greatestClock, true)])
  func anothersRosterRemovesAMemberOnlyIfItCouldBeOutbid(epoch: Int, stays: Bool) {
    receive(.roster(room.id, [RosterEntry(id: cy, name: "cy", epoch: Int64(epoch))]))
    #expect(core.directory.isMember(cy, of: room) == stays)
  }
}
