import EarshotCore
import Testing

@testable import EngineSimulation

struct GroupTests {
  func members(of node: SimulatedNode) -> Int { node.engine.connectedPeers(of: SimulatedNode.session).count }

  func makeNodes(_ count: Int, in simulation: Simulation, kinds: (Int) -> [LinkKind] = { _ in [.fast] }) throws
    -> [SimulatedNode]
  {
    simulation.formsGroups = true
    return try (0..<count).map { try simulation.add("peer\($0)", kinds: kinds($0)) }
  }

  @Test func oneHostBringsFortyMembersTogether() throws {
    let simulation = Simulation()
    let nodes = try makeNodes(40, in: simulation)
    for node in nodes { node.engine.settings.isBrowsing = node === nodes[0] }
    for guest in nodes.dropFirst() { try nodes[0].invite(guest) }
    simulation.run(for: .seconds(4))
    #expect(nodes.map(members) == [Int](repeating: 39, count: 40))
  }

  @Test(.serialized, arguments: 0..<60)
  func anyOrderOfInvitationsMakesOneWholeGroup(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    simulation.wifi.jitterMilliseconds = 30
    let nodes = try makeNodes(6, in: simulation) { $0 % 2 == 0 ? [.fast, .slow] : [.slow] }
    simulation.run(for: .seconds(15))
    for index in (1..<nodes.count).shuffled(using: &simulation.random) {
      try nodes[index].invite(nodes[simulation.random.int(0...index - 1)])
      simulation.run(for: .milliseconds(simulation.random.int(0...80)))
    }
    simulation.run(for: .seconds(20))
    #expect(nodes.map(members) == [Int](repeating: 5, count: 6))
    #expect(nodes.allSatisfy { Set($0.changes) == ["connected"] })
  }

  @Test func membersThatHaveStoppedAdvertisingStillMeet() throws {
    let simulation = Simulation()
    let nodes = try makeNodes(3, in: simulation)
    for guest in nodes.dropFirst() {
      guest.engine.settings.discoveryInfo = nil
      try guest.invite(nodes[0])
    }
    simulation.run(for: .seconds(5))
    #expect(nodes.map(members) == [2, 2, 2])
  }

  @Test func aSeparateSessionIntroducesNobody() throws {
    let simulation = Simulation()
    let nodes = try makeNodes(3, in: simulation)
    nodes[0].engine.setGroup(false, SimulatedNode.session)
    for guest in nodes.dropFirst() { try nodes[0].invite(guest) }
    simulation.run(for: .seconds(5))
    #expect(nodes.map(members) == [2, 1, 1])
  }

  @Test(arguments: [true, false])
  func aMemberThatSharesNoKindOfLinkIsRelayedOrGivenUp(relays: Bool) throws {
    let simulation = Simulation()
    let nodes = try makeNodes(3, in: simulation) { [[.fast, .slow], [.fast], [.slow]][$0] }
    nodes[0].engine.settings.relaysForMembers = relays
    simulation.run(for: .seconds(5))
    for guest in nodes.dropFirst() { try nodes[0].invite(guest) }
    simulation.run(for: .seconds(100))
    #expect(nodes[1].changes == ["connected", relays ? "connected" : "lost"])
  }
}
