import Testing

@testable import ChatCore
@testable import ChatStore
@testable import EngineSimulation

extension Record {
  var entry: SignedEntry? { if case .log(_, .entry(let entry, _)) = self { entry } else { nil } }
  var text: String? { entry.flatMap { try? EntryContent(decoding: $0.content).item.text } }
}

extension Team.Member {
  /// The entry with another text or clock, and signed by this member.
  func rewriting(_ record: Record, _ edit: (inout Item) -> Void) -> Record {
    guard case .log(let room, .entry(var entry, let wantsAnswer)) = record,
      var item = try? EntryContent(decoding: entry.content).item
    else { return record }
    edit(&item)
    entry.content = EntryContent(item).encoded
    entry.signature = keys.signature(of: entry.statement(hash: entry.hash(by: keys)))
    return .log(room, .entry(entry, wantsAnswer: wantsAnswer))
  }

  /// For each message, the names of those who were left out; empty if it is unsigned.
  var caveats: [[String]?] {
    history.map { $0.omission.map { if case .members(let members) = $0 { members.map(\.name) } else { [] } } }
  }

  func status(of text: String, at other: Team.Member) -> MessageStatus? {
    history.first { $0.text == text }?.deliveries.first { $0.key.id == other.id }?.value
  }
}

struct CarryingTests {
  @Test func twoWhoAreNeverOnTogetherConverseAndLearnOfDelivery() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.say("question", as: ada)
    team.meet(ada, bob)
    #expect(ada.status(of: "question", at: cy) == .queued)
    try team.crash(bob)
    team.meet(bob, cy)
    team.say("answer", as: cy)
    team.meet(bob, cy)
    team.meet(ada, bob)
    #expect(team.members.allSatisfy { $0.texts == ["question", "answer"] })
    #expect(ada.status(of: "question", at: cy) == .delivered)
  }

  @Test(arguments: [false, true]) func aGapIsShownUntilItIsFilled(hasSomebodyJoined: Bool) throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.say("warning", as: ada)
    team.meet(ada, bob)
    if hasSomebodyJoined { _ = try team.admit(by: bob) }
    team.say("agreed", as: bob)
    bob.tamper = { record, _ in record.text == "warning" ? [] : [record] }
    team.meet(bob, cy, for: 20)
    #expect(cy.history.map { $0.missing.map(\.name) } == [["m0"]])
    #expect(!hasSomebodyJoined || team[3].history.map(\.missing) == [[]])
    team.meet(ada, cy)
    #expect(cy.texts == ["warning", "agreed"] && cy.history.allSatisfy(\.missing.isEmpty))
  }

  @Test func aCarrierCanNeitherAlterNorForgeNorHoldBackForLong() throws {
    let team = try Team(of: 4)
    let (ada, liar, honest, dan) = (team[0], team[1], team[2], team[3])
    team.say("go left", as: ada)
    for carrier in [liar, honest] { team.meet(ada, carrier) }
    liar.tamper = { [unowned liar] record, _ in [liar.rewriting(record) { $0.text = "go right" }] }
    team.link(liar, dan)
    team.run(for: 0.5)
    #expect(dan.texts == [])

    let log = try ada.disk.database.logs.logs(by: ada.id, in: ada.room, limit: 1)[0]
    var receipt = SignedReceipt(at: log.position, hash: log.head, key: dan.keys.publicKey)
    receipt.signature = liar.keys.signature(of: receipt.statement)
    team.deliver([.log(ada.room.id, .receipt(receipt))], from: liar, to: ada)
    #expect(ada.status(of: "go left", at: dan) == .queued)

    team.meet(honest, dan, for: 7)
    #expect(dan.texts == ["go left"])
  }

  @Test(arguments: [0, 2])
  func anAuthorWhoTellsMembersDifferentThingsIsExposed(furtherMessages: Int) throws {
    let team = try Team(of: 4)
    let (liar, bob, cy, dan) = (team[0], team[1], team[2], team[3])
    team.say("go left", as: liar)
    liar.tamper = { [unowned liar] record, to in [to === cy ? liar.rewriting(record) { $0.text = "go right" } : record]
    }
    team.meet(liar, cy, for: 1)
    for number in 0..<furtherMessages { team.say("\(number)", as: liar) }
    team.meet(liar, bob)
    team.meet(bob, cy)
    team.meet(cy, dan)
    for member in [bob, cy, dan] {
      #expect(Set(member.texts).isSuperset(of: ["go left", "go right"]))
      #expect(member.news.count { $0.contains("m0 has told members of +team different things") } == 1)
    }
  }

  @Test func aMessageThatLeavesMembersOutSaysWhom() throws {
    let team = try Team(of: 3)
    let (liar, bob, cy) = (team[0], team[1], team[2])
    for (text, other) in [("go left", cy), ("go right", bob)] {
      team.ask(liar, .block(peer: other.name))
      team.say(text, as: liar)
      team.ask(liar, .unblock(peer: other.name))
    }
    team.say("to all", as: liar)
    for other in [bob, cy] { team.meet(liar, other) }
    #expect(bob.texts == ["go left", "to all"] && bob.caveats == [["m2"], nil])
    #expect(cy.texts == ["go right", "to all"] && cy.caveats == [["m1"], nil])
  }

  @Test func whatWasWrittenBeforeSomebodyJoinedLeavesNobodyOut() throws {
    let team = try Team(of: 2)
    team.say("early", as: team[0])
    team.say("later", as: team[1])
    _ = try team.admit(by: team[1])
    team.meet(team[0], team[1])
    #expect(team[1].texts.count == 2 && team[1].caveats == [nil, nil])
  }

  @Test(arguments: ["plain", "number 0", "out of turn", "bad signature"])
  func aMessageThatNobodyCanCompareIsMarked(trick: String) throws {
    let team = try Team(of: 3)
    let (liar, bob) = (team[0], team[1])
    team.meet(liar, bob)
    liar.tamper = { [unowned liar] record, _ in
      guard case .log(let room, .entry(var entry, let wantsAnswer)) = record else { return [record] }
      var item = try! EntryContent(decoding: entry.content).item
      item.room = room
      if trick == "plain" { return [.item(item)] }
      let number: Int64 = ["number 0": 0, "out of turn": 3][trick] ?? 1
      let previous = number == 1 ? entry.previous : []
      entry = SignedEntry(at: LogPosition(entry.position.log, number), after: previous, content: entry.content)
      let signer = trick == "bad signature" ? team[2] : liar
      entry.signature = signer.keys.signature(of: entry.statement(hash: entry.hash(by: liar.keys)))
      return [.log(room, .entry(entry, wantsAnswer: wantsAnswer))]
    }
    team.say("go left", as: liar)
    team.meet(liar, bob)
    #expect(bob.history.map(\.omission) == [.unsigned])
    liar.tamper = nil
    try team.crash(bob)
    team.meet(liar, bob)
    #expect(bob.history.map(\.omission) == [nil])
  }

  @Test func aRestoredBackupGoesOnAndGetsBackWhatOthersWrote() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.say("first", as: ada)
    try ada.disk.backUp()
    team.say("lost here", as: ada)
    team.say("from bob", as: bob)
    team.meet(ada, bob)
    _ = try ada.disk.restore()
    try team.crash(ada)
    team.meet(ada, bob)
    team.say("after", as: ada)
    team.meet(ada, bob)
    team.meet(bob, cy)
    #expect(cy.texts == bob.texts && cy.texts.count == 4 && cy.texts.last == "after")
    #expect(ada.texts.contains("from bob") && team.members.allSatisfy(\.news.isEmpty))
  }

  @Test(arguments: [0, 0x100_0000_0000, 0x100_0100_0000, 0x4_0000_0000_0000, Int64(Room.greatestClock)] as [Int64])
  func aFalseClockLeavesTheOthersInOrder(clock: Int64) throws {
    let team = try Team(of: 4)
    let liar = team[3]
    liar.tamper = { [unowned liar] record, _ in [liar.rewriting(record) { $0.clock = clock }] }
    for one in team.members { for other in team.members { team.link(one, other) } }
    for number in 0..<9 {
      if number == 2 { team.say("lie", as: liar) }
      team.say("\(number)", as: team[number * 2 % 3])
      team.run(for: 0.5)
    }
    for member in team.members.dropLast() {
      #expect(member.texts.filter { $0 != "lie" } == (0..<9).map(String.init) && member.texts.last == "8")
    }
    let newcomer = try team.admit(by: team[1])
    team.say("hello", as: newcomer)
    team.run(for: 4)
    #expect(team.members.dropLast(2).allSatisfy { $0.texts.suffix(2) == ["8", "hello"] })
  }

  @Test(arguments: [false, true])
  func aNewcomerReadsWhatCameBeforeOnlyWhereHistoryIsShared(isShared: Bool) throws {
    let team = try Team(of: 2, sharesHistory: isShared)
    let (ada, bob) = (team[0], team[1])
    for number in 0..<3 { team.say("old \(number)", as: ada) }
    team.meet(ada, bob)
    var overheard: [String] = []
    team.onAir = { record, _, to in if to.name == "new" { overheard += [record.text].compactMap(\.self) } }
    let newcomer = try team.admit(by: bob, named: "new")
    let log = try ada.disk.database.logs.logs(by: ada.id, in: ada.room, limit: 1)[0]
    team.deliver([.log(ada.room.id, .want([LogPosition(log.id, 0)]))], from: newcomer, to: bob)
    team.say("hello", as: newcomer)
    team.run(for: 4)
    team.say("welcome", as: bob)
    team.meet(ada, bob)
    let all = ["old 0", "old 1", "old 2", "hello", "welcome"]
    #expect(ada.texts == all && bob.texts == all && newcomer.texts == all.suffix(isShared ? 5 : 2))
    #expect(overheard.contains("old 0") == isShared && newcomer.history.allSatisfy(\.missing.isEmpty))
  }

  @Test func whatIsCancelledOrExpiresIsNotCarriedAndHoldsNothingUp() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    let id = try #require(team.say("oops", as: ada))
    team.say("for a minute", as: ada, lifetime: 60)
    team.say("kept", as: ada)
    team.ask(ada, .cancel(id: id))
    for (one, other) in [(ada, bob), (bob, cy), (ada, bob)] { team.meet(one, other) }
    #expect(bob.texts == ["for a minute", "kept"] && cy.texts == ["kept"])
    #expect(["oops", "for a minute", "kept"].map { ada.status(of: $0, at: cy) } == [.failed, .queued, .delivered])
  }

  @Test func aBlockHoldsBothWaysThroughCarriers() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.ask(ada, .block(peer: "m2"))
    for other in [ada, cy] {
      team.link(bob, other)
      team.say("from \(other.name)", as: other)
    }
    team.run(for: 4)
    team.say("from m1", as: bob)
    team.run(for: 10)
    #expect(ada.texts == ["from m0", "from m1"] && cy.texts == ["from m2", "from m1"])
    #expect(team.members.allSatisfy { $0.history.allSatisfy(\.missing.isEmpty) })
    #expect(cy.status(of: "from m2", at: ada) == .queued)
  }

  @Test func aFileIsPassedOnOnlyToThoseWhomItsAuthorOfferedIt() throws {
    let team = try Team(of: 4, sharesHistory: true)
    let (ada, bob, cy, blocked) = (team[0], team[1], team[2], team[3])
    team.ask(ada, .block(peer: "m3"))
    let source = SourceFile(path: "/map", name: "map", size: 9, entries: 1, fingerprint: "x")
    team.post(.sendFiles([source], to: "+team", hashes: [team.random.bytes(32)]), to: ada)
    team.meet(ada, bob)
    let held = try #require(try bob.disk.database.transfers.unfinished().first)
    team.post(.transfer(held.id, .named), to: bob)
    for other in [cy, blocked] { team.link(bob, other) }
    team.run(for: 4)
    #expect(try [cy, blocked].map { try $0.disk.database.transfers.unfinished().map(\.name) } == [["map"], []])
    let query = LogRecord.fileQuery(try #require(held.roomFile).id, author: ada.id, wantsOffer: true)
    for other in [cy, blocked] { team.deliver([.log(bob.room.id, query)], from: other, to: bob) }
    #expect(bob.uploads.map(\.peer) == [cy.id])

    let context = try bob.room.id.bytes + #require(held.roomFile).encoded
    team.post(
      .offer(Offer(number: 1, id: "0123456789ab", peer: bob.id, context: context, name: "x", nameBytes: 1, size: 9)),
      to: cy)
    #expect(try cy.disk.database.transfers.unfinished().count == 1)
  }

  @Test func aReceiptDoesNotCoverWhatTheQuotaHasRefused() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    try cy.disk.database.usage.add(cy.core.settings.quotaBytes - 2000, to: #require(cy.core.directory.stored(ada.id)))
    let long = String(repeating: "x", count: 5000)
    for text in ["short", long] { team.say(text, as: ada) }
    var tries = 0
    team.onAir = { record, _, to in if to === cy, record.text == long { tries += 1 } }
    for (one, other) in [(ada, bob), (bob, cy), (ada, bob)] { team.meet(one, other, for: 100) }
    #expect(tries <= 2)
    #expect(cy.texts == ["short"] && cy.news.contains { $0.contains("quota") })
    #expect(["short", long].map { ada.status(of: $0, at: cy) } == [.delivered, .queued])
  }

  @Test func inARoomOfThirtyTwoEachMessageReachesEachMemberOnceAndAMeetingIsBrief() throws {
    let team = try Team(of: 32)
    for number in 0..<32 { for step in [1, 7] { team.link(team[number], team[(number + step) % 32]) } }
    var (crossings, bytes) = (0, 0)
    team.onAir = { record, _, _ in crossings += record.entry == nil ? 0 : 1 }
    for member in team.members.prefix(6) {
      team.say(member.name, as: member)
      team.run(for: 0.1)
    }
    team.run(for: 10)
    #expect(team.members.allSatisfy { $0.texts == team[0].texts } && team[0].texts.count == 6)
    #expect(crossings == 6 * 31)

    team.unlink(team[0], team[1])
    team.onAir = { record, _, _ in bytes += Record.pack([record])[0].count }
    team.meet(team[0], team[1])
    #expect((1..<400).contains(bytes))
  }
}
