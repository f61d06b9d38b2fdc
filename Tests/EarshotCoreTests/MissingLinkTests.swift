import EarshotCore
import Testing

@testable import EngineSimulation

/// What is said about a link that is not there, and how soon it comes once it can.
struct MissingLinkTests {
  let simulation = Simulation()

  func wifiRow(of node: SimulatedNode) -> LinkReport? { node.links.first { $0.kind == .fast } }

  @Test func withClientsIsolatedChatStaysOnBluetoothAndTheAddressIsNamed() throws {
    (simulation.wifi.carriesAdverts, simulation.wifi.firewalled) = (false, ["ada", "bob"])
    let (ada, bob) = try simulation.connectedPair()
    ada.send(number: 0, to: bob)
    simulation.run(for: .seconds(5))
    #expect(bob.messages.map(\.via) == ["slow"])
    let row = try #require(wifiRow(of: ada))
    #expect(row.state == .failed && row.address == "bob" && row.reason.hasPrefix("no answer; "))
  }

  @Test(arguments: [
    (true, "the other side has no Wi-Fi address"), (false, "it is off or unavailable on the other side"),
  ])
  func aMemberWithNoAddressStillHasARow(isUp: Bool, reason: String) throws {
    (simulation.wifi.carriesAdverts, simulation.wifi.firewalled) = (false, ["ada"])
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob", kinds: [.slow]))
    bob.engine.update(LocalTransport(kind: .fast, isUp: isUp, addresses: []))
    try ada.invite(bob)
    simulation.run(for: .seconds(6))
    #expect(wifiRow(of: ada)?.reason == "not dialled: \(reason)")
    simulation.silence(simulation.bluetooth)
    simulation.run(for: .seconds(15))
    #expect(wifiRow(of: ada)?.reason == "it is not in sight, and no address of it is known")
  }

  @Test func aStrangerWhoseAdvertLeadsNowhereHasARow() throws {
    simulation.wifi.firewalled = ["ada", "bob"]
    let (ada, bob) = (try simulation.add("ada"), try simulation.add("bob"))
    simulation.run(for: .seconds(10))
    #expect(ada.listed == ["bob"])
    #expect(wifiRow(of: ada)?.peer == bob.id && wifiRow(of: ada)?.state == .failed)
  }

  @Test func anAdvertOnSeveralAddressesHasOneRow() throws {
    let ada = try simulation.add("ada", kinds: [.fast])
    for (address, claimed) in [("a4", 1), ("a6", 1), ("b4", 2)] as [(String, UInt8)] {
      ada.engine.sighted(Sighting(address: address, idPrefix: [claimed]), kind: "fast")
    }
    simulation.run(for: .seconds(10))
    #expect(ada.links.map(\.address) == ["a4", "b4"])
  }

  @Test(arguments: [true, false])
  func wordOverBluetoothEndsALongPause(isRejoining: Bool) throws {
    (simulation.wifi.carriesAdverts, simulation.wifi.firewalled) = (false, ["ada", "bob"])
    let (ada, bob) = try simulation.connectedPair()
    if isRejoining { bob.engine.update(LocalTransport(kind: .fast, isUp: true, addresses: [])) }
    simulation.run(for: .seconds(600))
    for _ in 0..<200 where wifiRow(of: ada)?.reason.hasSuffix("next try in 9 s") != true {
      simulation.run(for: .milliseconds(100))
    }
    try #require(wifiRow(of: ada)?.reason.hasSuffix("next try in 9 s") == true)
    simulation.wifi.firewalled = ["ada"]
    if isRejoining {
      bob.engine.update(LocalTransport(kind: .fast, isUp: true, addresses: ["bob"]))
    } else {
      simulation.cut(simulation.bluetooth)
    }
    simulation.run(for: .seconds(4))
    #expect(ada.activeKind == "fast")
  }
}
