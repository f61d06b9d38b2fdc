import Testing

@testable import ChatCore
@testable import ChatStore
@testable import EngineSimulation

extension Team {
  @discardableResult
  func correct(_ id: String?, _ correction: Correction, as member: Member) -> Reply? {
    ask(member, .correct(.id(id ?? "", chat: nil), correction))
  }
}

extension Team.Member {
  /// Whether any table has the word.
  func holds(_ word: String) throws -> Bool {
    let sql = """
      SELECT 1 FROM items WHERE instr(text, ?1) OR instr(original, ?1) OR instr(searchable, ?1) OR instr(body, ?2)
      UNION ALL SELECT 1 FROM entries WHERE instr(content, ?2)
      """
    return try !disk.database.rows(sql, word, Array(word.utf8)) { _ in }.isEmpty
  }

  /// All that members must agree on. One who never had a deleted message has no trace of it.
  var view: [String] {
    history.filter { !$0.isDeleted }.map { entry in
      let reactions = entry.reactions.map { "\($0.peer?.name ?? name) \($0.emoji)" }.sorted()
      return "\(entry.id) \(entry.text) \(entry.isEdited) \(entry.quote?.start ?? "") \(reactions)"
    }
  }
}

struct CorrectionTests {
  @Test func aCarriedMessageTellsWhenItWasWritten() throws {
    let team = try Team(of: 3)
    team.run(for: 100)
    team.say("early", as: team[0])
    team.run(for: 3600)
    team.meet(team[0], team[1])
    team.run(for: 3600)
    team.meet(team[1], team[2])
    for (member, waited) in zip(team.members, [0, 3600, 7204]) {
      #expect(member.history.map { [$0.written / 1000, ($0.time - $0.written) / 1000] } == [[100, Int64(waited)]])
    }
  }

  @Test func aDeletedTextLeavesTheLogsOfThoseWhoCarryIt() throws {
    let team = try Team(of: 4)
    let (ada, bob, cy, dan) = (team[0], team[1], team[2], team[3])
    let id = team.say("sécret one", as: ada)
    team.correct(id, .edit("sécret two"), as: ada)
    team.meet(ada, bob)
    team.meet(bob, cy)
    #expect(try cy.texts == ["sécret two"] && cy.holds("cret one"))
    try team.crash(ada)
    team.correct(id, .delete, as: ada)
    team.say("after", as: ada)
    for (one, other) in [(ada, bob), (bob, cy), (cy, dan), (cy, ada), (dan, ada)] { team.meet(one, other) }
    #expect(try team.members.allSatisfy { try !$0.holds("cret") && $0.history.allSatisfy(\.missing.isEmpty) })
    #expect(team.members.map(\.texts) == [["", "after"], ["", "after"], ["", "after"], ["after"]])
    #expect(ada.history[0].correctionDeliveries.values.allSatisfy { $0 == .delivered })
    #expect(ada.history[0].deliveries.first { $0.key.id == dan.id }?.value == .failed)
  }

  @Test func aDeletionThatComesFirstStillErases() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    let id = team.say("secret", as: ada)
    team.meet(ada, bob)
    try team.crash(ada)
    team.correct(id, .delete, as: ada)
    ada.tamper = { record, _ in record.entry?.isWithdrawn == true ? [] : [record] }
    team.meet(ada, cy)
    #expect(cy.history.isEmpty)
    cy.tamper = { record, _ in record.entry == nil ? [record] : [] }
    team.meet(bob, cy, for: 20)
    #expect(try !cy.holds("secret") && bob.holds("secret") && cy.history.map(\.isDeleted) == [true])
    #expect(try cy.disk.database.conversations.all().map(\.unread) == [0])
  }

  @Test func onlyTheAuthorEditsOrDeletes() throws {
    let team = try Team(of: 2)
    let id = try #require(team.say("mine", as: team[0]))
    team.meet(team[0], team[1])
    guard case .failure(let failure)? = team.correct(id, .delete, as: team[1]) else { throw Failure.unexpectedReply }
    #expect(failure.message.contains("only its author"))
    for kind in [Item.Kind.edit, .deletion] {
      let body = Reference(author: team[0].id, id: id).encoded
      let forged = Item(id: kind.rawValue, kind: kind, text: "theirs", body: body, room: team[0].room.id)
      team.deliver([.item(forged)], from: team[1], to: team[0])
    }
    #expect(team[0].texts == ["mine"])
  }

  @Test func theFirstReleaseGetsALineThatQuotesOnlyWhatItMayRead() throws {
    let team = try Team(of: 2)
    let (ada, before) = (team[0], team.say("before", as: team[0]))
    let old = try team.admit(by: ada)
    team.unlink(ada, old)
    old.capabilities = []
    team.link(ada, old)
    let id = try #require(team.say("lunch", as: ada))
    team.ask(ada, .reply(to: "+team", about: .id(id, chat: nil), drafts: [Draft(text: "at one")]))
    team.correct(before, .react("👍"), as: ada)
    team.correct(id, .edit("dinner"), as: ada)
    team.run(for: 1)
    team.correct(id, .delete, as: ada)
    team.run(for: 1)
    #expect(
      old.texts == [
        "lunch", "[in reply to \"lunch\"] at one", "[reacts with 👍 to an earlier message]",
        "[corrects \"lunch\"] dinner",
        "[has deleted an earlier message]",
      ])
  }

  @Test(arguments: 1...20) func membersAgreeWhateverTheOrderOfArrival(seed: Int) throws {
    let team = try Team(of: 4, seed: seed)
    var deleted: [String] = []
    for step in 0..<80 {
      let (member, other) = (team[team.random.int(0...3)], team[team.random.int(0...3)])
      let known = member.history.filter { !$0.isDeleted }
      let target = known.isEmpty ? nil : known[team.random.int(0...known.count - 1)]
      switch (team.random.int(0...7), target) {
      case (0, _): try team.crash(member)
      case (1, _), (2, _): team.meet(member, other, for: Double(team.random.int(1...40)) / 100)
      case (3, let target?): team.correct(target.id, .react(["👍", "🎉", nil][step % 3]), as: member)
      case (4, let target?) where target.sender == nil:
        team.correct(target.id, .edit("\(target.text) and \(step)"), as: member)
      case (5, let target?) where target.sender == nil:
        deleted.append(String(target.text.prefix { $0 != " " }))
        team.correct(target.id, .delete, as: member)
      case (6, let target?):
        team.ask(member, .reply(to: "+team", about: .key(target.key), drafts: [Draft(text: "<text\(step)>")]))
      default: team.say("<text\(step)>", as: member)
      }
    }
    for one in team.members { for other in team.members { team.link(one, other) } }
    team.run(for: 30)
    for member in team.members {
      #expect(member.view == team[0].view && !member.view.isEmpty)
      #expect(try deleted.filter(member.holds) == [])
      #expect(try member.disk.database.outbox.waiting() == [])
      #expect(
        try member.disk.database.conversations.all()[0].unread
          == member.history.count { $0.sender != nil && !$0.isDeleted })
    }
  }
}

extension CoreTests {
  private var texts: [String] {
    get throws {
      var texts: [String] = []
      try HistoryTable(core.database, of: core.database.conversations.resolve("bob")).forEach { texts.append($0.text) }
      return texts
    }
  }

  private func item(_ kind: Item.Kind, _ text: String = "", of id: String, revision: Int64) -> Record {
    var reference = Reference(author: bob, id: id)
    reference.revision = revision
    return .item(Item(id: "\(kind)\(revision)", kind: kind, text: text, body: reference.encoded))
  }

  @Test func aMessageThatComesAgainUndoesNoCorrection() throws {
    let message = Record.item(Item(id: "0123456789abcdef00000001", text: "one"))
    receive(item(.edit, "three", of: "0123456789abcdef00000001", revision: 3), message)
    receive(item(.edit, "two", of: "0123456789abcdef00000001", revision: 2), message)
    #expect(try texts == ["three"])
    receive(item(.deletion, of: "0123456789abcdef00000001", revision: 1), message)
    #expect(try texts == [""])
  }

  @Test func anIDThatIsUsedAgainNamesTheNewMessage() throws {
    receive(.item(Item(id: "job", text: "old")), item(.deletion, of: "job", revision: 1))
    receive(.item(Item(id: "job", text: "new")))
    #expect(try texts == ["", "new"])
    receive(item(.edit, "newer", of: "job", revision: 2))
    #expect(try texts == ["", "newer"])

    connectBob(.listsItemKinds)
    receive(.capabilities(kinds: [0, 11]))
    let history = try HistoryTable(core.database, of: core.database.conversations.resolve("bob"))
    let new = try #require(try history.entries(1, from: .max, backwards: true, bytes: 99).first)
    let sent = items(in: handle(.request(.correct(.id(new.id, chat: nil), .react("👍")))))
    #expect(try new.id != "job" && sent.map { try Reference(decoding: $0.body).id } == ["job"])
    #expect(try history.entry(new.key)?.reactions.map(\.emoji) == ["👍"])
  }

  @Test func aChosenIDIsNewAfterADeletionEvenIfItLooksHexadecimal() throws {
    receive(.item(Item(id: "20270131", text: "old")), item(.deletion, of: "20270131", revision: 1))
    receive(.item(Item(id: "20270131", text: "new")))
    #expect(try texts == ["", "new"])
  }

  @Test func whatCameAsAReadableLineBeforeAnUpgradeIsAppliedAndNotRepeated() throws {
    let lines = [("a", "lunch"), ("reply0", "[in reply to \"lunch\"] at one"), ("edit1", "[corrects \"lunch\"] tea")]
    for (id, text) in lines { receive(.item(Item(id: id, text: text))) }
    for _ in 1...2 { receive(item(.reply, "at one", of: "a", revision: 0), item(.edit, "tea", of: "a", revision: 1)) }
    #expect(try texts == ["tea", lines[1].1, lines[2].1])
  }

  @Test func aCancelledMessageCannotBeEdited() throws {
    handle(.request(.send(to: "bob", drafts: [Draft(id: "a", text: "wrong window")])))
    _ = try core.database.transaction { try core.database.outbox.cancel(id: "a") }
    handle(.request(.correct(.id("a", chat: nil), .edit("hello"))))
    #expect(try texts == ["wrong window"] && items(in: connectBob([])).isEmpty)
  }

  @Test func aMentionIsNewsHoweverMuchFollowsIt() throws {
    for number in 1...40 { receive(.item(Item(id: "\(number)", text: number == 5 ? "ÁDA?" : "x", room: room.id))) }
    #expect(try core.database.events.news(after: 0, through: 40, last: 2, naming: "Ada") == [5, 39, 40])
  }

  @Test func typingIsShownUntilTheMessageComesAndIsNeverStored() throws {
    var typists: [String] { core.rules.typing.summaries(in: core.directory, at: Instant(nanoseconds: 0)).map(\.chat) }
    receive(.typing(room.id, isTyping: true))
    #expect(typists == ["+trip"] && !core.database.hasWritten)
    #expect(core.rules.typing.summaries(in: core.directory, at: Instant(nanoseconds: 0) + .seconds(8)).isEmpty)
    receive(.item(Item(id: "a", text: "hi")))
    #expect(typists == [])
  }
}
