import EarshotCore
import EarshotSession
import EarshotTesting
import EarshotTransport
import Testing

/// What an app can get wrong, or do in an order that nobody planned.
@Suite(.timeLimit(.minutes(1)))
struct MisuseTests {
  let network = MemoryNetwork()
  let clock = ManualClock()

  private func node(_ name: String) throws -> Node {
    Node(
      name: try DisplayName(name), serviceType: try ServiceType("test"), identity: TestIdentity(),
      transports: [network.transport()], scheduler: clock)
  }

  @Test func everySessionOfOneNameHasASayInWhoJoins() async throws {
    let (ada, bob) = (try TestPeer("ada", on: network, clock: clock), try TestPeer("bob", on: network, clock: clock))
    let strict = Session(bob.node, name: "test") { _, _ in false }
    for session in [strict, bob.session] {
      async let invited = errorCode { try await ada.browser.invite(bob.node.id, to: ada.session) }
      #expect(await errorCode { try await bob.nextInvitation().accept(into: session) } == .refused)
      #expect(await invited == .declined)
    }
    withExtendedLifetime(strict) {}
  }

  @Test func aPolicyEndsWithItsSessionIfAnotherOfThatNameLives() async throws {
    let (ada, bob) = (try TestPeer("ada", on: network, clock: clock), try TestPeer("bob", on: network, clock: clock))
    _ = Session(bob.node, name: "test") { _, _ in false }
    try await ada.connect(to: bob)
    #expect(bob.session.connectedPeers == [ada.peer])
  }

  @Test func aSecondSessionOfOneNameLoosensNothing() throws {
    let ada = try TestPeer("ada", on: network, clock: clock)
    ada.session.trustsAddresses = false
    #expect(!Session(ada.node, name: "test").trustsAddresses)
  }

  @Test func anAdvertiserThatWasDroppedCanBeReplacedOrStopped() async throws {
    let (ada, bob) = (try TestPeer("ada", on: network, clock: clock), try node("bob"))
    var events = ada.browser.events.makeAsyncIterator()
    for turn in ["first", "second"] {
      try Advertiser(bob, discoveryInfo: ["turn": turn]).start()
      guard case .found(_, ["turn": turn]) = await events.next() else { throw EarshotError(.closed, "not found") }
    }
    Advertiser(bob).stop()
    guard case .lost = await events.next() else { throw EarshotError(.closed, "not lost") }
  }

  @Test func aBrowserThatWasDroppedCanBeReplacedByOneThatLearnsWhoIsThere() async throws {
    let (ada, bob) = (try TestPeer("ada", on: network, clock: clock), try node("bob"))
    let changes = bob.events()
    try Browser(bob).start()
    for await case .peer in changes { break }
    let browser = Browser(bob)
    try browser.start()
    guard case .found(ada.peer, _) = await browser.events.first(where: { _ in true }) else {
      throw EarshotError(.closed, "not found")
    }
    #expect(await errorCode { try Browser(bob).start() } == .busy)
    withExtendedLifetime(browser) {}
  }

  @Test func invitingAMemberWhoIsAwayTimesOut() async throws {
    let away = Peer(id: TestIdentity().key.id, name: try DisplayName("bob"))
    let ada = try TestPeer("ada", on: network, clock: clock, remembering: away)
    let code = await clock.running {
      await errorCode { try await ada.browser.invite(away.id, to: ada.session, timeout: .seconds(2)) }
    }
    #expect(code == .timedOut)
    #expect(try await ada.browser.invite(away.id, to: ada.session, remember: true) == nil)
  }

  @Test(arguments: ["name", "no name", "relay", "medium", "payload", "flight", "jitter"])
  func aKindThatCannotWorkIsReportedAndSpoilsNoOther(fault: String) async throws {
    let names = ["name": "sixteen-letters!", "no name": "", "relay": "relay"]
    let medium = Medium(title: String(repeating: "m", count: fault == "medium" ? 64 : 63))
    var kind = LinkKind(name: names[fault] ?? "odd", title: "Odd", medium: medium, rank: -1)
    if fault == "payload" { kind.framePayload = 0 }
    if fault == "flight" { kind.inFlightLimit = .min }
    if fault == "jitter" { kind.dialJitter = .seconds(Int.max) }
    let ada = try TestPeer("ada", on: network, clock: clock, kinds: [kind, .memory])
    let bob = try TestPeer("bob", on: network, clock: clock, kinds: [kind, .memory])
    let status = try #require(ada.node.transports.first).status
    try #require(status.state == .unavailable && status.reason?.contains("LinkKind") == true)
    ada.node.preference = medium
    try await ada.connect(to: bob)
    try await ada.session.send([1], to: bob.node.id)
    #expect(await bob.nextMessage()?.via == .memory)
  }

  @Test func aNodeTakesOneDirectWiFi() async throws {
    let ada = try node("ada")
    let first = try DirectWiFi(ada, policy: .never, radio: NoRadio())
    #expect(await errorCode { _ = try DirectWiFi(ada, policy: .auto, radio: NoRadio()) } == .busy)
    #expect(first.policy == .never)
  }

  @Test func noNumberIsTooLargeOrTooSmall() async throws {
    let endless = Duration.seconds(Int.max) * 4
    var kind = LinkKind.memory
    (kind.framePayload, kind.inFlightLimit, kind.concurrentDials) = (.max, .max, .max)
    (kind.giveUpAfter, kind.dialTimeout, kind.leastPatience) = (endless, endless, endless)
    let ada = try TestPeer("ada", on: network, clock: clock, kinds: [kind])
    let bob = try TestPeer("bob", on: network, clock: clock, kinds: [kind])
    ada.node.reconnectWindow = endless
    let late = await errorCode { try await ada.browser.invite(bob.node.id, to: ada.session, timeout: endless * -1) }
    #expect(late == .timedOut)
    async let code = ada.browser.invite(bob.node.id, to: ada.session, timeout: endless)
    try await bob.nextInvitation().accept(into: bob.session)
    _ = try await (code, ada.node.ping(bob.node.id, timeout: endless))
    try await ada.session.send([UInt8](repeating: 7, count: 1 << 20), to: bob.node.id)
    #expect(await bob.nextMessage()?.bytes.count == 1 << 20)
  }
}
