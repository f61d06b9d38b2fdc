import Testing

@testable import EarshotCore
@testable import EngineSimulation

/// Peers named by letters, of whom only some are in range of each other.
private final class Mesh {
  let world: Simulation
  private var nodes: [Character: SimulatedNode] = [:]

  /// `links` such as "ab bc" are in range and members of each other. `members` are the latter alone.
  init(_ links: String, members: String = "", kind: LinkKind = .fast, seed: Int = 1) throws {
    world = Simulation(seed: seed)
    let names = Set(links + members).subtracting([" "]).sorted()
    world.apart = Set(names.flatMap { one in names.map { [String(one), String($0)] } })
    for name in names { nodes[name] = try world.add(String(name), kinds: [kind]) }
    for pair in "\(links) \(members)".split(separator: " ") { introduce(pair) }
    for pair in links.split(separator: " ") { setRange(pair, true) }
  }

  deinit { world.end() }

  subscript(name: Character) -> SimulatedNode { nodes[name] ?? world.nodes[0] }

  func introduce(_ pair: Substring) {
    for (one, other) in zip(pair, pair.reversed()) {
      self[one].engine.remember(
        self[other].peer, in: SimulatedNode.session, addresses: [self[other].relayAddress.linkAddress])
    }
  }

  func setRange(_ pair: Substring, _ isInRange: Bool) { world.setRange(Set(pair.map(String.init)), isInRange) }

  /// The names along the active link, with "?" for a relay that is no member; nil without a link.
  func path(_ pair: String) -> String? {
    let ends = pair.map { self[$0] }
    return ends[0].links.first { $0.peer == ends[1].id && $0.state == .active }?.relays
      .map { id in world.nodes.first { $0.id == id }?.name ?? "?" }.joined()
  }

  /// Sends ten messages a second, and returns the longest delay.
  @discardableResult
  func chat(_ pair: String, for seconds: Int, meanwhile: (Int) -> Void = { _ in }) -> Duration {
    let ends = pair.map { self[$0] }
    ends[1].messages = []
    let times = (0..<seconds * 10).map { number in
      meanwhile(number)
      ends[0].send(number: number, to: ends[1])
      defer { world.run(for: .milliseconds(100)) }
      return world.now
    }
    world.run(for: .seconds(2))
    #expect(ends[1].numbers == Array(times.indices))
    return zip(ends[1].messages, times).map { $0.at - $1 }.max() ?? .zero
  }

  func say(_ message: RelayMessage, _ pair: String) {
    let ends = pair.map { self[$0] }
    ends[0].engine.inject(.relay(message), to: ends[1].id)
  }
}

extension Engine {
  fileprivate var peerTable: PeerTable? { Mirror(reflecting: self).descendant("peers") as? PeerTable }

  /// Says what the engine itself would not.
  func inject(_ message: ControlMessage, to peer: PeerID) {
    peerTable?.touch(peer)?.connection.send(message)
  }

  fileprivate var circuits: Circuits? { Mirror(reflecting: self).descendant("circuits") as? Circuits }

  fileprivate var legs: [CircuitLeg] { peerTable?.sorted.flatMap { $0.neighbour?.legs ?? [] } ?? [] }
}

struct RelayTests {
  @Test(arguments: [LinkKind.fast, .slow])
  func sevenHopsAreCrossedAndEightAreNot(kind: LinkKind) throws {
    let mesh = try Mesh("ab bc cd de ef fg gh hi", members: "ah ai ad", kind: kind)
    mesh.world.run(for: .seconds(30))
    #expect(mesh.path("ah") == "b?d???" && mesh.path("ha") == "g?????" && mesh.path("ai") == nil)
    mesh.chat("ah", for: 2)
    #expect(Set(mesh["h"].messages.map(\.via)) == ["relay"])
    #expect(mesh["e"].engine.relayReports.map(\.links) == [1])
  }

  @Test func trafficMovesToADirectLinkAndBack() throws {
    let mesh = try Mesh("ab bc", members: "ac")
    mesh.world.run(for: .seconds(5))
    mesh.chat("ac", for: 20) { if $0 == 10 { mesh.setRange("ac", true) } }
    #expect(mesh.path("ac") == "" && mesh.world.nodes.allSatisfy { $0.engine.legs.isEmpty })
    #expect(mesh.chat("ac", for: 5) { if $0 == 10 { mesh.setRange("ac", false) } } < .seconds(1))
    #expect(mesh.path("ac") == "b" && mesh["a"].changes == ["connected", "connected"])
  }

  @Test(arguments: 0..<3, 1...4)
  func anotherRouteTakesOverWithinTwoSecondsOfARelaysSilentDeath(place: Int, seed: Int) throws {
    let mesh = try Mesh("ab bc cd dz ae ef fg gh hz", members: "az ac ad", seed: seed)
    mesh.world.run(for: .seconds(20))
    #expect(mesh.path("az") == "bcd")
    let dying = String(Array("bcd")[place])
    #expect(mesh.chat("az", for: 5) { if $0 == 10 { mesh.world.mute(mesh.world.wifi, [dying]) } } < .seconds(2))
    #expect(mesh.path("az") == "e???")
  }

  @Test func aPeerThatDoesNotRelayCarriesNothingAndStillUsesOthers() throws {
    let mesh = try Mesh("ab bc", members: "ac")
    mesh["a"].engine.settings.relaysForMembers = false
    mesh.world.run(for: .seconds(5))
    #expect(mesh.path("ac") == "b")
    mesh["b"].engine.settings.relaysForMembers = false
    mesh.world.run(for: .seconds(1))
    mesh.say(.routes([.init(route: mesh["c"].relayAddress.route, hops: 1)]), "ba")
    mesh.world.run(for: .seconds(10))
    #expect(mesh.path("ac") == nil && mesh["b"].engine.legs.isEmpty)
  }

  @Test func aStrangerGetsNoRoutesAndNoCircuit() throws {
    let mesh = try Mesh("bc", members: "ac")
    mesh.setRange("ab", true)
    mesh.world.run(for: .seconds(10))
    #expect(mesh["a"].state(of: mesh["b"]) == .nearby)
    let path = CircuitPath(relays: [], window: 4096)
    let number = mesh["a"].id < mesh["b"].id ? 101 : 102
    mesh.say(.open(channel: number, target: mesh["c"].relayAddress, isDetour: false, path), "ab")
    let heard = mesh["a"].engine.peerTable?.records[mesh["b"].id]?.connection.session.controlIn.received
    mesh.world.run(for: .seconds(1))
    #expect(mesh.path("ac") == nil && mesh["b"].engine.legs.isEmpty)
    #expect(heard == mesh["b"].engine.peerTable?.records[mesh["a"].id]?.connection.session.controlOut.end)
    #expect(mesh["a"].engine.peerTable?.records[mesh["b"].id]?.connection.profile?.addresses == [])
  }

  @Test(arguments: [true, false])
  func aCallerWhoIsNoMemberGetsNoLinkAndWithoutTheTokenNoKey(hasToken: Bool) throws {
    let mesh = try Mesh("ab bc")
    let real = mesh["c"].relayAddress
    let address = hasToken ? real : RelayAddress(route: real.route, token: 1)
    mesh["a"].engine.remember(mesh["c"].peer, in: SimulatedNode.session, addresses: [address.linkAddress])
    mesh.world.run(for: .seconds(60))
    #expect(mesh["a"].keysSeenInCircuits == (hasToken ? [mesh["c"].id] : []))
    #expect(mesh.path("ac") == nil && mesh["c"].state(of: mesh["a"]) == nil)
  }

  @Test(arguments: [true, false], 1...5)
  func anImpostorWithTheShortestRouteCostsOnlyTime(answers: Bool, seed: Int) throws {
    let mesh = try Mesh("ab bm bc cd de ez", members: "az", seed: seed)
    mesh["m"].relayAddress = mesh["z"].relayAddress
    try mesh.world.restart(mesh["m"])
    mesh.introduce("bm")
    mesh["m"].answersCircuits = answers
    // Z cannot call, so A has to get past the impostor.
    mesh["z"].engine.peerTable?.records[mesh["a"].id]?.connection.forget(mesh["a"].relayAddress.linkAddress)
    mesh.world.run(for: .seconds(180))
    #expect(mesh.path("az") == "b???")
    #expect(mesh["m"].keysSeenInCircuits == [])
  }

  @Test(arguments: [Duration.zero, .seconds(3)], 1...3)
  func aRelayThatLetsOnlyHandshakesThroughIsGoneAround(lifetime: Duration, seed: Int) throws {
    let mesh = try Mesh("am mz ab bc cz", members: "az", seed: seed)
    let circuits = try #require(mesh["m"].engine.circuits)
    for _ in 0..<300 {
      mesh.world.run(for: .milliseconds(10))
      guard mesh["a"].links.contains(where: { $0.relays == [mesh["m"].id] }) else { continue }
      mesh.world.run(for: lifetime)
      mesh["m"].engine.legs.forEach(circuits.close)
    }
    mesh.world.run(for: .seconds(2))
    #expect(mesh.path("az") == "b?")
  }

  @Test func inventedRoutesCrowdOutNoOthersAndTooManyEndTheSession() throws {
    let mesh = try Mesh("ah hr rm rx xz", members: "az")
    mesh.setRange("xz", false)
    mesh.world.run(for: .seconds(5))
    let invented = (1...6).flatMap { hops in
      (0..<Limits.relayRoutes(atHops: hops)).map { RelayMessage.Distance(route: RouteID(hops * 1000 + $0), hops: hops) }
    }
    mesh.say(.routes(invented), "mr")
    mesh.world.run(for: .seconds(20))
    mesh.setRange("xz", true)
    mesh.world.run(for: .seconds(20))
    #expect(mesh.path("az") == "h??" && !mesh.world.nodes.flatMap(\.changes).contains("protocolViolation"))
    mesh.say(.routes([.init(route: 1, hops: 1)]), "mr")
    mesh.world.run(for: .seconds(1))
    #expect(mesh["r"].changes.contains("protocolViolation"))
  }

  @Test func aFloodOfCircuitsIsBoundedAndLeavesRoomForOthers() throws {
    let mesh = try Mesh("ar mr rb bz", members: "az")
    mesh.setRange("ar", false)
    mesh.world.run(for: .seconds(5))
    let flooder = try #require(mesh["m"].engine.peerTable?.records[mesh["r"].id]?.neighbour)
    let circuits = try #require(mesh["m"].engine.circuits)
    mesh["z"].answersCircuits = false
    var legs: [CircuitLeg] = []
    for _ in 0..<5 {
      legs += (0..<100).compactMap { _ in
        circuits.open(
          to: mesh["z"].relayAddress, through: flooder, isDetour: false, along: .init(relays: [], window: 1 << 20))
      }
      mesh.world.run(for: .milliseconds(20))
    }
    mesh.world.run(for: .milliseconds(50))
    let carried = try #require(mesh["b"].engine.relayReports.first).links
    #expect(legs.count == 500 && (100...Limits.circuitsPerNeighbour / 2).contains(carried))
    let junk = [UInt8](repeating: 0, count: 1 << 20)[...]
    var most = 0
    for _ in 0..<60 {
      for leg in legs.filter({ $0.phase == .open }).suffix(10) { _ = try circuits.write(junk, to: leg) }
      mesh.world.run(for: .milliseconds(50))
      most = max(most, mesh["b"].engine.legs.reduce(0) { $0 + $1.heldBytes })
    }
    #expect((Limits.relayedBytes / 2...Limits.relayedBytes).contains(most))
    mesh["z"].answersCircuits = true
    mesh.setRange("ar", true)
    mesh.world.run(for: .seconds(15))
    mesh.chat("az", for: 1)
  }

  @Test func aTransferThroughASlowRelayHoldsUpNeitherItsChatNorTheRelaysOwn() throws {
    let mesh = try Mesh("ab bc", members: "ac", kind: .slow)
    mesh.world.run(for: .seconds(20))
    let label = StreamLabel(purpose: .stream, name: "file")
    let stream = try mesh["a"].engine.openStream(label, to: mesh["c"].id, in: SimulatedNode.session)
    _ = try mesh["a"].engine.write([UInt8](repeating: 7, count: 4 << 20)[...], to: stream)
    var received = 0
    func read(_: Int) {
      while let bytes = try? mesh["c"].streams.first.flatMap({ try mesh["c"].engine.read(atMost: .max, from: $0) }) {
        received += bytes.count
      }
    }
    #expect(mesh.chat("ac", for: 5, meanwhile: read) < .milliseconds(400))
    #expect(mesh.chat("bc", for: 5, meanwhile: read) < .milliseconds(200))
    #expect(received > 12 * mesh.world.bluetooth.bytesPerSecond * 4 / 10)
    #expect(mesh["a"].activations.count { $0 == "relay" } == 1)
  }

  @Test(arguments: 1...6)
  func peersThatMoveAndCrashLoseAndDoubleNothingWithinASession(seed: Int) throws {
    let ring = ["ab", "bc", "cd", "de", "ef", "fg", "ga"]
    let mesh = try Mesh(
      (ring + ["ad", "bf"]).joined(separator: " "), members: "ae ce", kind: seed.isMultiple(of: 2) ? .fast : .slow,
      seed: seed)
    mesh.world.run(for: .seconds(30))
    var random = SeededRandom(seed)
    var broken: Substring?
    mesh.chat("ae", for: 90) { step in
      guard step % 100 == 0 else { return }
      broken.map { mesh.setRange($0, true) }
      broken = step < 700 ? ring.randomElement(using: &random)?[...] : nil
      broken.map { mesh.setRange($0, false) }
      guard step < 700, let name = "bcdfg".randomElement(using: &random) else { return }
      try? mesh.world.restart(mesh[name], silently: random.chance(0.5))
      for pair in ring + ["ad", "bf", "ce"] where pair.contains(name) { mesh.introduce(pair[...]) }
    }
    #expect(mesh["a"].engine.legs.count(where: { $0.link != nil }) == 1)
  }
}
