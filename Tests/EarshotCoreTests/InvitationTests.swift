import EarshotCore
import Testing

@testable import EngineSimulation

struct InvitationTests {
  @Test func eachSideLearnsTheOthersCapabilitiesAlsoThoseThatItDoesNotKnow() throws {
    let simulation = Simulation()
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    let offered: Capabilities = try [.app(0), .app(31), Capabilities(rawValue: 4)]
    for number in [-1, 32] { #expect(throws: EarshotError.self) { try Capabilities.app(number) } }
    ada.engine.settings.capabilities = offered
    #expect(bob.engine.capabilities(of: ada.id) == nil)
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    #expect(bob.engine.capabilities(of: ada.id) == offered)
    #expect(ada.engine.capabilities(of: bob.id) == [])
  }

  let simulation = Simulation()
  let ada: SimulatedNode
  let bob: SimulatedNode

  init() throws {
    (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    simulation.run(for: .seconds(3))
  }

  @Test func bothSidesSeeOneSixDigitCodeAndTheContext() throws {
    try ada.invite(bob, context: [1, 2, 3])
    simulation.run(for: .seconds(1))
    #expect(ada.codes == bob.codes && ada.codes.first?.count == 6)
    #expect(bob.invitations.first?.context == [1, 2, 3])
    #expect([ada.state(of: bob), bob.state(of: ada)] == [.connected, .connected])
  }

  @Test func aDeclineIsTold() throws {
    bob.acceptsInvitations = false
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    #expect([ada.state(of: bob), bob.state(of: ada)] == [.inviting, .invited])
    bob.engine.endInvitation(token: bob.invitations[0].token, with: ada.id, .declined)
    simulation.run(for: .seconds(1))
    #expect(ada.outcomes == [.declined] && ada.state(of: bob) == .nearby)
  }

  @Test func aTimeoutEndsBothSides() throws {
    bob.acceptsInvitations = false
    try ada.invite(bob, timeout: .seconds(5))
    simulation.run(for: .seconds(6))
    #expect(ada.outcomes == [.timedOut] && bob.outcomes == [.timedOut])
    #expect(!bob.engine.accept(token: bob.invitations[0].token, from: ada.id, into: 7, remembers: false))
  }

  @Test func nothingIsSharedUntilTheInviterConfirmsTheCode() throws {
    ada.confirmsCodes = false
    try ada.invite(bob, timeout: .seconds(5))
    simulation.run(for: .seconds(2))
    #expect(bob.state(of: ada) == .connecting && bob.channel(to: ada) == nil)
    simulation.run(for: .seconds(5))
    #expect(bob.changes == ["withdrawn"] && ada.changes.isEmpty)
  }

  @Test(.serialized, arguments: 0..<200)
  func crossedInvitationsMakeOneSession(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    simulation.wifi.jitterMilliseconds = 5
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    bob.acceptsInvitations = seed % 2 == 0
    simulation.run(for: .milliseconds(simulation.random.int(0...40)))
    try ada.invite(bob)
    simulation.run(for: .milliseconds(simulation.random.int(0...25)))
    try bob.invite(ada)
    simulation.run(for: .seconds(3))
    #expect(ada.changes == ["connected"] && bob.changes == ["connected"])
    #expect(ada.outcomes == [.accepted] && bob.outcomes == [.accepted])
    #expect(Set(ada.codes + bob.codes).count == 1)
  }

  @Test(arguments: [true, false], [0, 100])
  func invitationsToTwoSessionsAreNeverMerged(adaIsFirst: Bool, gap: Int) throws {
    let (first, second) = adaIsFirst ? (ada, bob) : (bob, ada)
    for node in [ada, bob] {
      for session: SessionID in [7, 8] { node.engine[policyOf: session] = SessionPolicy() }
      node.acceptsInvitations = false
    }
    try first.invite(second, context: [7])
    simulation.run(for: .milliseconds(gap))
    let token = try? second.engine.invite(first.id, to: 8, context: [8], timeout: .seconds(30), remembers: false)
    simulation.run(for: .seconds(1))
    #expect((ada.invitations + bob.invitations).count == 1)
    #expect(token == nil ? gap > 0 : ada.outcomes + bob.outcomes == [.busy])
  }

  @Test func manyWhoInviteAtOnceTakeTurns() throws {
    let others = try (0..<3 * Limits.unrevealedRounds).map { try simulation.add("u\($0)", kinds: [.fast]) }
    simulation.run(for: .seconds(2))
    for other in others { try other.invite(bob) }
    simulation.run(for: .seconds(2))
    #expect(others.allSatisfy { $0.outcomes == [.accepted] })
  }

  @Test func codesThatWentUnansweredAreCountedForAnHour() throws {
    bob.acceptsInvitations = false
    let counts = try [1, 1, 1, 3600].map { pause in
      simulation.run(for: .seconds(pause))
      try ada.invite(bob, timeout: .milliseconds(500))
      simulation.run(for: .milliseconds(100))
      return bob.engine.earlierTries(beforeCodeOf: ada.id)
    }
    #expect(counts == [0, 1, 2, 0])
  }

  @Test func aLeaveFirstDeliversWhatWasSent() throws {
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    for number in 0..<3 { ada.send(number: number, size: 1 << 20, to: bob) }
    ada.engine.remove(bob.id, from: SimulatedNode.session)
    simulation.run(for: .seconds(2))
    #expect(bob.numbers == [0, 1, 2] && bob.changes == ["connected", "left"])
    #expect([ada.state(of: bob), bob.state(of: ada)] == [.nearby, .nearby])
  }

  @Test func aPeerThatRemembersUsAloneLearnsThatWeLeft() throws {
    bob.engine.remember(ada.peer, in: SimulatedNode.session, addresses: [])
    simulation.run(for: .seconds(1))
    #expect(bob.changes == ["left"] && ada.changes.isEmpty)
  }

  @Test func aRestartEndsTheConnectionVisibly() throws {
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    try simulation.restart(bob)
    simulation.run(for: .seconds(3))
    #expect(ada.changes.last == "restarted" && ada.state(of: bob) == .nearby)
  }

  // Inlined into its runner, this crashes the optimiser of Swift 6.3.
  @inline(never) @Test func aMemberCannotSearchForACodeEither() throws {
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    bob.acceptsInvitations = false
    for _ in 0...Limits.unfinishedRounds {
      _ = try ada.engine.invite(bob.id, to: 8, context: [], timeout: .milliseconds(50), remembers: false)
      simulation.run(for: .milliseconds(100))
    }
    #expect(bob.invitations.count == 1 + Limits.unfinishedRounds && ada.outcomes.last == .busy)
  }

  @Test func strangersShareOneBudgetOfAbandonedRounds() throws {
    bob.acceptsInvitations = false
    for _ in 0..<Limits.unfinishedRounds + 5 {
      try ada.invite(bob, timeout: .milliseconds(50))
      simulation.run(for: .milliseconds(100))
    }
    #expect(bob.invitations.count == Limits.unfinishedRounds && ada.outcomes.last == .busy)
    simulation.run(for: Timings.roundRefill)
    try ada.invite(bob)
    simulation.run(for: .seconds(1))
    #expect(bob.invitations.count == Limits.unfinishedRounds + 1)
  }
}
