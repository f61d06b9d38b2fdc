import Testing

@testable import EarshotCore
@testable import EngineSimulation

struct RouteTests {
  let start = Instant(nanoseconds: 0)
  let refusal = EarshotError(.refused, "no")

  @Test func onlySightingsCountTowardsTheirLimit() throws {
    let node = LocalNode(
      key: PeerKey(bytes: [], id: PeerID(digest: [1])), relayAddress: RelayAddress(route: 1, token: 1),
      name: try DisplayName("ada"),
      serviceType: try ServiceType("test"), now: start, random: SeededRandom(1), hash: SeededRandom.hash)
    node.transports = [LocalTransport(kind: .fast, isUp: true, addresses: [])]
    let table = RouteTable(node: node, peers: PeerTable(node: node))
    for number in 0..<Limits.sightings { table.update(LinkAddress(kind: "fast", text: "member \(number)")) { _ in } }
    for number in 0...Limits.sightings { table.sighted(Sighting(address: "\(number)", idPrefix: []), kind: "fast") }
    #expect(table.routes.values.count { $0.sighting != nil } == Limits.sightings)
  }

  @Test func aRefusalIsFinal() {
    var route = Route()
    route.noteFailure(refusal, kind: .slow, now: start)
    #expect(route.notBefore == start + Timings.afterRefusal)
  }

  @Test func aRefusalStraightAfterAFailedDialMustBeRepeated() {
    var route = Route()
    route.noteFailure(EarshotError(.unreachable, "silence"), kind: .slow, now: start)
    route.noteFailure(refusal, kind: .slow, now: start + .seconds(1))
    #expect(route.notBefore == start + .seconds(2))
    route.noteFailure(refusal, kind: .slow, now: start + .seconds(2))
    #expect(route.notBefore == start + .seconds(2) + Timings.afterRefusal)
  }
}
