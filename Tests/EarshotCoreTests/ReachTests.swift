import EarshotCore
import Testing

@testable import EngineSimulation

/// Who is listed, who is dialled, and how often.
struct ReachTests {
  let simulation = Simulation()

  @Test func aPeerThatVanishesIsNoLongerListedThoughItsAdvertLingers() throws {
    let (ada, _) = (try simulation.add("ada", kinds: [.fast]), try simulation.add("bob", kinds: [.fast]))
    simulation.run(for: .seconds(1))
    #expect(ada.listed == ["bob"])
    simulation.silence(simulation.wifi)
    simulation.run(for: .seconds(14))
    #expect(ada.listed.isEmpty && ada.engine.peerReports.isEmpty)
  }

  @Test func anIdleStrangersRadioLinkClosesAndItStaysListedWhileInSight() throws {
    let (ada, _) = (try simulation.add("ada", kinds: [.slow]), try simulation.add("bob", kinds: [.slow]))
    simulation.run(for: .seconds(300))
    #expect(ada.listed == ["bob"] && ada.ends.isEmpty && ada.dials.count <= 1)
    ada.engine.lostSight(of: LinkAddress(kind: "slow", text: "bob"))
    simulation.run(for: .seconds(1))
    #expect(ada.listed.isEmpty)
  }

  @Test func aCallerWhoIsSightedOnlyAfterItsHandshakeStaysListed() throws {
    simulation.bluetooth.carriesAdverts = false
    let (ada, bob) = (try simulation.add("ada", kinds: [.slow]), try simulation.add("bob", kinds: [.slow]))
    for (seer, seen) in [(ada, bob), (bob, ada)] {
      seer.engine.sighted(Sighting(address: seen.name), kind: "slow")
      simulation.run(for: .seconds(10))
    }
    simulation.run(for: .seconds(60))
    #expect(bob.listed == ["ada"] && bob.ends.isEmpty)
  }

  @Test func aHiddenPeerTellsAStrangerNoNameAndIsNotDialledInALoop() throws {
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    bob.engine.settings.discoveryInfo = nil
    simulation.run(for: .seconds(300))
    #expect(ada.listed.isEmpty && ada.engine.peer(bob.id) == nil)
    #expect(bob.listed == ["ada"])
    #expect(ada.dials.count <= 2)
  }

  @Test func aHiddenPeerCanStillInviteAndReconnect() throws {
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    bob.engine.settings.discoveryInfo = nil
    try bob.invite(ada)
    simulation.run(for: .seconds(5))
    simulation.wifi.firewalled = ["ada"]
    simulation.cut(simulation.wifi)
    simulation.run(for: .seconds(10))
    #expect(ada.activeKind == "fast" && ada.state(of: bob) == .connected)
  }

  @Test func aBlockedPeerGetsNothingAndIsToldWhyItStopsCalling() throws {
    let (ada, bob) = try simulation.connectedPair()
    bob.engine.block(ada.id)
    (ada.dials, bob.dials) = ([], [])
    simulation.run(for: .seconds(300))
    #expect(ada.dials.count <= 2 && bob.dials.isEmpty && bob.listed.isEmpty)
    #expect(ada.links.contains { $0.reason.contains("does not take our calls") })
  }

  @Test func anotherAppIsNeitherListedNorDialledAgain() throws {
    let (ada, _) = (
      try simulation.add("ada", kinds: [.fast]), try simulation.add("bob", kinds: [.fast], serviceType: "other")
    )
    simulation.run(for: .seconds(300))
    #expect(ada.listed.isEmpty && ada.dials.count == 1)
    #expect(ada.links.first?.reason.contains("another app") == true)
  }

  @Test(arguments: [["ada"], ["bob"], []])
  func bluetoothLeadsToWiFiWithoutMulticast(firewalled: Set<String>) throws {
    (simulation.wifi.carriesAdverts, simulation.wifi.firewalled) = (false, firewalled)
    let (ada, bob) = try simulation.connectedPair()
    #expect([ada.activeKind, bob.activeKind] == ["fast", "fast"])
  }

  @Test(.serialized, arguments: 0..<20)
  func peersThatCanTalkAgreeOnWhoMakesASlowCall(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    simulation.bluetooth.carriesAdverts = false
    simulation.bluetooth.latency = .seconds(1)
    let (ada, bob) = try simulation.connectedPair()
    simulation.run(for: .seconds(5))
    #expect((ada.dials + bob.dials).count { $0.kind == "slow" } == 1)
  }

  @Test func aStrangerLearnsNoAddress() throws {
    simulation.wifi.carriesAdverts = false
    let (ada, _) = (try simulation.add("ada"), try simulation.add("bob"))
    simulation.run(for: .seconds(10))
    #expect(ada.listed == ["bob"])
    #expect(ada.engine.peerReports.flatMap(\.addresses).allSatisfy { $0.kind == "slow" })
  }

  @Test func anAddressThatLeadsToAnotherKeyIsDropped() throws {
    simulation.wifi.carriesAdverts = false
    let (ada, _) = (try simulation.add("ada", kinds: [.fast]), try simulation.add("eve", kinds: [.fast]))
    let absent = Peer(id: PeerID(digest: simulation.random.bytes(16)), name: try DisplayName("bob"))
    ada.engine.remember(absent, in: SimulatedNode.session, addresses: [LinkAddress(kind: "fast", text: "eve")])
    simulation.run(for: .seconds(60))
    #expect(ada.dials.count == 1 && ada.changes.isEmpty)
    #expect(ada.engine.peerReports.first { $0.id == absent.id }?.addresses == [])
  }

  @Test(.serialized, arguments: 0..<50)
  func junkClosesThatLinkOnly(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    let (ada, bob) = try simulation.connectedPair()
    let links = bob.ends.values.filter { $0.medium === simulation.bluetooth }
    simulation.inject([1, 0x7F] + simulation.random.bytes(200), from: ada, on: simulation.wifi)
    simulation.run(for: .milliseconds(5))
    #expect(bob.activeKind == "slow" && links.allSatisfy { !$0.isClosed })
    ada.send(number: 0, to: bob)
    simulation.run(for: .seconds(10))
    #expect(bob.numbers == [0] && bob.changes == ["connected"] && bob.activeKind == "fast")
  }

  @Test(.serialized, arguments: 0..<300)
  func noWellFormedFrameCrashesTheEngine(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    let (ada, bob) = try simulation.connectedPair(kinds: [.fast])
    var output = ByteWriter()
    for _ in 0..<4 {
      var body = ByteWriter([UInt8(simulation.random.int(2...7))])
      for _ in 0..<simulation.random.int(1...4) {
        body.varint(simulation.random.next() >> [1, 2, 3, 56, 62, 63, 64][simulation.random.int(0...6)])
      }
      output.blob(body.bytes)
    }
    simulation.inject(output.bytes, from: ada, on: simulation.wifi)
    simulation.run(for: .seconds(60))
    #expect(bob.listed == ["ada"])
  }
}
