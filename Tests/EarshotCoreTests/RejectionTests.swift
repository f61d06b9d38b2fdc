import EarshotCore
import Testing

@testable import EngineSimulation

/// A peer that does not want us is left alone, and `links` says why.
struct RejectionTests {
  let simulation = Simulation()

  /// Members with no adverts to go by. Bob announces an address that never answers ahead of the one that does.
  func pairWithADeadAddress() throws -> (SimulatedNode, SimulatedNode) {
    let (ada, bob) = try simulation.connectedPair()
    bob.engine.update(LocalTransport(kind: .fast, isUp: true, addresses: ["nowhere", "bob"]))
    for kind in ["fast", "slow"] { ada.engine.lostSight(of: LinkAddress(kind: kind, text: "bob")) }
    ada.engine.remember(bob.peer, in: SimulatedNode.session, addresses: [])
    simulation.run(for: .seconds(1))
    return (ada, bob)
  }

  func dials(by nodes: SimulatedNode..., during duration: Duration) -> Int {
    for node in nodes { node.dials = [] }
    simulation.run(for: duration)
    return nodes.flatMap(\.dials).count
  }

  @Test func aBlockHoldsForEveryAddressAndIsTheReasonShown() throws {
    let (ada, bob) = try pairWithADeadAddress()
    bob.engine.block(ada.id)
    simulation.run(for: .seconds(10))
    #expect(dials(by: ada, bob, during: .seconds(500)) == 0)
    #expect(ada.links.map(\.kind.name) == ["fast", "slow"])
    #expect(ada.links.allSatisfy { $0.state == .failed && $0.reason.contains("does not take our calls; next try in") })
    #expect(dials(by: ada, during: .seconds(3600)) <= 6 * 4, "a round every ten minutes")
  }

  @Test func aDialThatWasUnderWayDoesNotUndoTheRefusal() throws {
    let (ada, bob) = try pairWithADeadAddress()
    simulation.wifi.firewalled = ["ada", "bob"]
    simulation.cut(simulation.wifi)
    simulation.run(for: .seconds(1))
    bob.engine.block(ada.id)
    simulation.run(for: .seconds(1))
    #expect(dials(by: ada, during: .seconds(500)) == 0)
  }

  @Test func aPeerThatTakesUsBackIsDialledAtOnce() throws {
    let (ada, bob) = try pairWithADeadAddress()
    bob.engine.block(ada.id)
    simulation.run(for: .seconds(30))
    simulation.wifi.firewalled = ["ada"]
    bob.engine.unblock(ada.id)
    bob.engine.remember(ada.peer, in: SimulatedNode.session, addresses: [])
    simulation.run(for: .seconds(40))
    #expect(ada.state(of: bob) == .connected && ada.activeKind == "fast")
  }

  @Test func aRefusalDoesNotReachAnAddressOfSomebodyElse() throws {
    let (ada, bob) = try simulation.connectedPair(kinds: [.fast])
    let eve = try simulation.add("eve", kinds: [.fast])
    eve.engine.update(LocalTransport(kind: .fast, isUp: true, addresses: ["bob", "eve"]))
    try ada.invite(eve)
    simulation.run(for: .seconds(6))
    eve.engine.block(ada.id)
    simulation.run(for: .seconds(1))
    simulation.wifi.firewalled = ["ada"]
    simulation.cut(simulation.wifi)
    simulation.run(for: .seconds(5))
    #expect(ada.state(of: bob) == .connected)
  }

  @Test func aCallerOfAnotherVersionIsNotCalledBack() throws {
    let ada = try simulation.add("ada", kinds: [.fast])
    let bytes = simulation.random.bytes(32)
    let bob = PeerKey(bytes: bytes, id: PeerID(digest: bytes))
    ada.engine.remember(
      Peer(id: bob.id, name: try DisplayName("bob")), in: SimulatedNode.session,
      addresses: [LinkAddress(kind: "fast", text: "behind a firewall")])
    simulation.run(for: .seconds(10))
    let link = ada.engine.linkOpened(kind: .fast, address: "bob:1", interface: nil, wasDialled: false)
    ada.engine.linkSecured(link, key: bob)
    var hello = ByteWriter()
    Frame.hello(oldestVersion: 90, newestVersion: 99, features: 0, serviceType: "test").write(to: &hello)
    ada.engine.receive(hello.bytes, on: link)
    #expect(dials(by: ada, during: .seconds(500)) == 0)
    #expect(ada.links.first?.reason.contains("version (99); update this machine") == true)
  }

  @Test func nobodyIsDialledAfterADeclineOrALeave() throws {
    let (ada, bob) = try simulation.connectedPair()
    let eve = try simulation.add("eve")
    eve.acceptsInvitations = false
    try ada.invite(eve)
    simulation.run(for: .seconds(5))
    eve.engine.endInvitation(token: try #require(eve.invitations.first).token, with: ada.id, .declined)
    bob.engine.remove(ada.id, from: SimulatedNode.session)
    simulation.run(for: .seconds(60))
    #expect(ada.outcomes.last == .declined && ada.changes.last == "left")
    #expect(dials(by: ada, bob, eve, during: .seconds(3600)) == 0)
  }
}
