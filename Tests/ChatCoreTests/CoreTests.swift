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
    room = try database.rooms.add(RoomID(digest: random.bytes(16)), name: "trip", status: .member)
    for (id, name) in [(bob, "bob"), (cy, "cy")] {
      try database.peers.addContact(id, name: name, code: "123456")
      var member = Member(try database.peers.add(id, name: name))
      member.epoch = 1
      try database.rooms.store(member, in: room)
    }
    let keys = CheapCryptography(publicKey: random.bytes(32))
    core = try ChatCore(
      database: database, id: keys.id, settings: Settings(defaultName: "ada"),
      random: SeededRandom(1), cryptography: keys)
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
    let list = Record.capabilities(kinds: [0, 1, 2, 3, 4, 5, 8, 9, 10, 11])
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

  @Test func anIDThatComesWithAnotherTextIsStoredOnceMore() throws {
    connectBob([])
    for text in ["first", "second", "second", "first"] {
      #expect(receive(.item(Item(id: "job-1", text: text))) == [.receipt(ItemRef(id: "job-1"))])
    }
    #expect(try core.database.events.page(after: 0, through: .max).map(\.text) == ["first", "second"])
  }

  @Test func membersWhoHaveLeftMakeWayForNewOnes() throws {
    func entry(_ number: Int, epoch: Int64) -> RosterEntry {
      let id = PeerID(digest: [9, UInt8(number >> 8), UInt8(number & 255)] + [UInt8](repeating: 0, count: 13))
      return RosterEntry(id: id, name: "guest", epoch: epoch)
    }
    for start in [0, 300] { receive(.roster(room.id, (start..<start + 300).map { entry($0, epoch: 2) })) }
    receive(.roster(room.id, [entry(600, epoch: 1)]))
    #expect(core.directory.isMember(entry(600, epoch: 1).id, of: room))
    #expect(core.directory.roster(of: room).count == Room.mostRosterEntries)
    #expect(try core.directory.room(called: "trip", forInviting: 100).id == room.id)
  }

  @Test func roomsThatWereLeftMakeWayForNewOnes() throws {
    for number in 0..<1024 {
      var random = SeededRandom(100 + number)
      var old = try core.database.rooms.add(RoomID(digest: random.bytes(16)), name: "r\(number)", status: .left)
      old.epoch = 2
      try core.database.rooms.store(old)
    }
    connectBob([])
    var random = SeededRandom(11)
    let invitation = Item(id: "a", kind: .invitation, text: "fresh", room: RoomID(digest: random.bytes(16)))
    #expect(receive(.item(invitation)).contains(.receipt(invitation.ref)))
  }

  @Test func whatIsTakenUnaskedAddsUpForADay() throws {
    var settings = core.settings
    try settings.set(.acceptFiles, to: "contacts")
    handle(.settings(settings))
    let statuses = try [0, 23, 24].map { hour in
      let id = "00000\(100 + hour)"
      let offer = Offer(number: hour, id: id, peer: bob, context: [], name: "x", nameBytes: 1, size: 40 << 30)
      _ = core.handle(.offer(offer), at: Time(instant: Instant(nanoseconds: 0) + .seconds(hour * 3600), date: 0))
      return try core.database.transfers.transfer(id)?.status
    }
    #expect(statuses == [.moving, .offered, .moving])
  }

  @Test func thoseWhoAreNoContactsShareOneQuotaUntilOneIsBlocked() throws {
    var settings = core.settings
    try settings.set(.quota, to: "1")
    handle(.settings(settings))
    let ids = (4...8).map { PeerID(digest: [UInt8](repeating: $0, count: 16)) }
    receive(.roster(room.id, ids.map { RosterEntry(id: $0, name: "guest", epoch: 1) }))
    for id in ids.dropLast() { try core.database.usage.add(1_000_000, to: #require(core.directory.stored(id))) }
    func isStored() throws -> Bool {
      let messages = Record.pack([.item(Item(id: "a", text: "hi", room: room.id))]).map { (ids[4], "tcp", $0) }
      for batch in Incoming.batches(of: messages, in: .rooms) { handle(.received(batch)) }
      return try core.database.events.page(after: 0, through: .max).contains { $0.text == "hi" }
    }
    #expect(try !isStored())
    handle(.request(.block(peer: ids[0].description)))
    #expect(try isStored())
  }

  @Test func whatARoommateWritesWhileBecomingAContactKeepsItsOrder() throws {
    let dan = PeerID(digest: [UInt8](repeating: 4, count: 16))
    func write(_ records: Record..., in session: SessionName) {
      let messages = Record.pack(records).map { (dan, "tcp", $0) }
      for batch in Incoming.batches(of: messages, in: session) { handle(.received(batch)) }
    }
    let (first, second) = (Record.item(Item(id: "a", text: "first")), Record.item(Item(id: "b", text: "second")))
    receive(.roster(room.id, [RosterEntry(id: dan, name: "dan", epoch: 1)]))
    write(first, in: .rooms)
    let peer = Peer(id: dan, name: try DisplayName("dan"))
    handle(.invitation(from: peer, (digits: "123456", earlierTries: 0), context: []))
    handle(.request(.accept("dan", code: nil)))
    write(second, in: .rooms)
    write(.rewind, first, second, in: .contacts)
    let texts = try core.database.events.page(after: 0, through: .max).map(\.text)
    #expect(texts.filter { !$0.isEmpty } == ["first", "second"])
  }

  @Test func madeUpMembersDoNotPileUp() throws {
    for round in 0..<20 {
      let ids = (0..<500).map {
        PeerID(digest: [9, UInt8(round), UInt8($0 >> 8), UInt8($0 & 255)] + repeatElement(0, count: 12))
      }
      for epoch: Int64 in [1, 2] {
        receive(.roster(room.id, ids.map { RosterEntry(id: $0, name: "guest", epoch: epoch) }))
      }
    }
    #expect(try core.database.peers.count() < 8192)
    #expect(core.directory.isMember(cy, of: room))
  }

  @Test func aFileIsOfferedAfterOthersWereErased() throws {
    func uploads(to name: String) -> Int {
      let file = SourceFile(path: "/x", name: "x", size: 1, entries: 1, fingerprint: "")
      let effects = core.handle(.sendFiles([file], to: name), at: Time(instant: Instant(nanoseconds: 0), date: 0))
      return effects.count { if case .upload = $0 { true } else { false } }
    }
    // With a room in common still, the connection is not opened anew.
    var random = SeededRandom(10)
    let other = try core.database.rooms.add(RoomID(digest: random.bytes(16)), name: "work", status: .member)
    try core.database.rooms.store(core.directory.members(of: room)[0], in: other)
    connectBob([])
    #expect(uploads(to: "+trip") == 1)
    handle(.request(.forget("+trip")))
    #expect(uploads(to: "bob") == 1)
  }

  @Test func rostersCountAgainstTheQuota() throws {
    var settings = core.settings
    try settings.set(.quota, to: "1")
    handle(.settings(settings))
    try core.database.usage.add(17_770_000, to: #require(core.directory.contact(bob)))
    for epoch: Int64 in 2...20 { receive(.roster(room.id, [RosterEntry(id: cy, name: "cy", epoch: epoch)])) }
    #expect(core.directory.roster(of: room).first { $0.id == cy }?.epoch == 5)
  }

  @Test(arguments: [(1, 10, "moving"), (1, 65 << 30, "offered"), (1_000_001, 10, nil)] as [(Int, Int, String?)])
  func anOfferIsBoundedInEntriesAndInWhatIsTakenUnasked(entries: Int, size: Int, status: String?) throws {
    var settings = core.settings
    try settings.set(.acceptFiles, to: "contacts")
    handle(.settings(settings))
    var offer = Offer(number: 1, id: "0123456789ab", peer: bob, context: [], name: "x", nameBytes: 1, size: size)
    offer.entries = entries
    handle(.offer(offer))
    #expect(try core.database.transfers.transfer(offer.id)?.status.rawValue == status)
  }

  @Test(arguments: [(2, false), (Room.greatestClock, true)])
  func anothersRosterRemovesAMemberOnlyIfItCouldBeOutbid(epoch: Int, stays: Bool) {
    receive(.roster(room.id, [RosterEntry(id: cy, name: "cy", epoch: Int64(epoch))]))
    #expect(core.directory.isMember(cy, of: room) == stays)
  }
}
