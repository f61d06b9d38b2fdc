import Testing

@testable import ChatCore
@testable import ChatStore
@testable import EngineSimulation

struct RoomAdminTests {
  func failure(_ reply: Reply?) -> String? { if case .failure(let failure)? = reply { failure.message } else { nil } }

  func roles(_ team: Team, at member: Team.Member) -> [String] {
    guard case .members(let all)? = team.ask(member, .room(name: member.room.name, .members)) else { return [] }
    return all.map { "\($0.peer.name) \($0.role)" }.sorted()
  }

  @Test func aRemovalSpreadsSettlesWhatWaitsAndShutsTheKeyOut() throws {
    let team = try Team(of: 4)
    let (ada, bob, cy, lost) = (team[0], team[1], team[2], team[3])
    team.say("before", as: lost)
    team.meet(lost, ada)
    team.say("waiting", as: cy)
    team.ask(ada, .room(name: "team", .remove(peer: "m3")))
    for (one, other) in [(ada, bob), (bob, cy)] { team.meet(one, other) }
    #expect(cy.texts.contains("before") && cy.status(of: "waiting", at: lost) == .failed)

    team.say("after", as: lost)
    let stranger = try team.admit(by: lost, named: "stranger")
    var told: [Record] = []
    team.onAir = { record, _, to in
      if case .capabilities = record { return }
      if to === lost { told.append(record) }
    }
    team.unlink(lost, stranger)
    team.meet(lost, cy)
    #expect(cy.memberNames == ["m0", "m1", "m2"] && !cy.texts.contains("after"))
    #expect(told.allSatisfy { ["action(", "refusal(", "receipt("].contains(where: "\($0)".contains) })
    #expect(lost.room.status == .left && lost.news.contains { $0.hasPrefix("You were removed from +team by m0") })
    let again = NamedPeer(id: lost.id, name: lost.name, isContact: false)
    let effects = cy.core.handle(
      .invite(again, room: "team", note: "", timeout: .zero), at: Time(instant: Instant(nanoseconds: 0), date: 0))
    #expect(
      effects.contains {
        if case .reply(let reply) = $0 { failure(reply)?.contains("was removed") == true } else { false }
      })
  }

  @Test func aLeaverTellsANewcomerOfWhomItHearsOnlyFromAnotherLeaver() throws {
    let team = try Team(of: 2)
    let (ada, bob) = (team[0], team[1])
    let cy = try team.admit(by: ada)
    team.say("anybody?", as: cy)
    for leaver in [ada, bob] { team.ask(leaver, .leave("+team")) }
    team.run(for: 4)
    team.meet(ada, bob)
    #expect(cy.memberNames == ["m1", "m2"])
    #expect(try cy.disk.database.outbox.peers(awaitedSince: -1) == [bob.id])
    #expect(try cy.disk.database.outbox.peers(awaitedSince: .max).isEmpty)
    #expect(try bob.disk.database.rooms.roommates().map(\.peer.id) == [cy.id])
    team.meet(bob, cy)
    #expect(cy.memberNames == ["m2"] && cy.status(of: "anybody?", at: bob) == .failed)
  }

  @Test func aRemovedMemberCanNeitherRewriteItsMessagesNorKeepItsAppointees() throws {
    let team = try Team(of: 4)
    let (ada, bob, cy, lost) = (team[0], team[1], team[2], team[3])
    team.ask(ada, .room(name: "team", .appoint(peer: "m3")))
    team.say("before", as: lost)
    var original: Record?
    team.onAir = { record, _, _ in if record.text == "before" { original = record } }
    team.meet(lost, ada)
    team.ask(ada, .room(name: "team", .remove(peer: "m3")))
    for request in [RoomRequest.appoint(peer: "m2"), .rename(to: "mine")] {
      team.ask(lost, .room(name: "team", request))
    }
    team.meet(lost, bob)
    team.meet(ada, bob)
    #expect(roles(team, at: ada) == ["m0 admin", "m1 member", "m2 member", "m3 removed"])
    #expect([ada, bob].map(\.room.name) == ["team", "team"])

    let entry = try #require(original.flatMap { lost.rewriting($0) { $0.text = "after" }.entry })
    team.deliver([.log(ada.room.id, .entry(entry, wantsAnswer: false))], from: cy, to: ada)
    #expect(ada.texts == ["before"])
  }

  @Test func aMemberCannotSayThatWeHaveInvitedItsOwnGuest() throws {
    let team = try Team(of: 2)
    let guest = RosterEntry(id: PeerID(digest: team.random.bytes(16)), name: "guest", epoch: 1, inviter: team[0].id)
    team.deliver([.roster(team[0].room.id, [guest])], from: team[1], to: team[0])
    let tx = Transaction(
      database: team[0].disk.database, now: Time(instant: Instant(nanoseconds: 0), date: 0),
      shared: team[0].core.directory.shared)
    #expect(try tx.vouch(for: guest.id)?.hasSuffix("from +team, on the word of m1.") == true)
  }

  @Test func everybodySeesTheSameMembersWhomeverTheyHaveBlocked() throws {
    let team = try Team(of: 4)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.ask(cy, .block(peer: "m0"))
    team.link(ada, bob)
    team.link(bob, cy)
    _ = try team.admit(by: ada, named: "new")
    team.ask(ada, .room(name: "team", .remove(peer: "m3")))
    team.run(for: 6)
    #expect(roles(team, at: cy) == ["m0 admin", "m1 member", "m2 member", "m3 removed", "new member"])
  }

  @Test func onlyAdminsActAndTheirNamesAndRenamesSpread() throws {
    let team = try Team(of: 3)
    let (ada, bob, cy) = (team[0], team[1], team[2])
    team.link(ada, bob)
    team.link(bob, cy)
    team.run(for: 1)
    #expect(
      failure(team.ask(bob, .room(name: "team", .remove(peer: "m2")))) == "only an admin of +team can do that; ask m0")
    for kind in [AdminAction.Kind.remove(ada.id, keeping: [], logs: []), .create(nonce: "", sharesHistory: false)] {
      for key in [bob.keys.publicKey, ada.keys.publicKey] {
        var action = AdminAction(kind, key: key)
        action.signature = bob.keys.signature(of: action.statement(in: cy.room.id))
        team.deliver([.log(cy.room.id, .action(action))], from: bob, to: cy)
      }
    }
    #expect(cy.core.directory.authority(of: cy.room).actions.count == 2)

    team.ask(ada, .room(name: "team", .appoint(peer: "m2")))
    team.run(for: 1)
    team.ask(cy, .room(name: "team", .rename(to: "+Alps")))
    team.run(for: 1)
    #expect(
      team.members.allSatisfy {
        $0.room.name == "Alps" && roles(team, at: $0) == ["m0 admin", "m1 member", "m2 admin"]
      })
  }

  @Test func aNewRoomTakesNoOtherCreatorEvenIfThatIsHeardFirst() throws {
    let team = try Team(of: 3)
    var claim = AdminAction(.create(nonce: "", sharesHistory: false), key: team[1].keys.publicKey)
    claim.signature = team[1].keys.signature(of: claim.statement(in: team[2].room.id))
    team.deliver([.log(team[2].room.id, .action(claim))], from: team[1], to: team[2])
    team.meet(team[0], team[2])
    #expect(roles(team, at: team[2]) == ["m0 admin", "m1 member", "m2 member"])
  }

  @Test func anOldRoomsCreatorBecomesItsAdminAndAnOldMemberIsWrittenToDirectly() throws {
    let team = try Team(of: 3, isOld: true)
    let (ada, bob, old) = (team[0], team[1], team[2])
    old.capabilities = []
    team.onAir = { record, from, to in if from === old || to === old, case .log = record { Issue.record("\(record)") } }
    for (one, other) in [(ada, bob), (bob, old), (ada, old)] { team.link(one, other) }
    for member in team.members {
      team.say(member.name, as: member)
      team.run(for: 1)
    }
    #expect(team.members.allSatisfy { $0.texts == ["m0", "m1", "m2"] } && bob.caveats == [nil, nil, nil])
    #expect(roles(team, at: bob) == ["m0 admin", "m1 member", "m2 member"])
    guard case .members(let all)? = team.ask(ada, .room(name: "team", .members)) else { throw Failure.unexpectedReply }
    #expect(all.map(\.isOnFirstRelease) == [false, false, true])
  }

  /// Each pair is an admin and whom it removes, before it has heard of any other removal.
  @Test(arguments: [
    ([(1, 0)], ["m1", "m2", "m3", "m4"]), ([(0, 1), (1, 0)], ["m2", "m3", "m4"]),
    ([(0, 1), (1, 4)], ["m0", "m2", "m3"]),
  ])
  func removalsThatCrossEndAlikeForAll(removals: [(Int, Int)], left: [String]) throws {
    let team = try Team(of: 5)
    team.ask(team[0], .room(name: "team", .appoint(peer: "m1")))
    team.meet(team[0], team[1])
    for (index, (admin, target)) in removals.enumerated() {
      team.ask(team[admin], .room(name: "team", .remove(peer: "m\(target)")))
      team.meet(team[admin], team[2 + index])
    }
    team.meet(team[2], team[3])
    #expect(team[2].memberNames == left && team[3].memberNames == left)
  }
}
