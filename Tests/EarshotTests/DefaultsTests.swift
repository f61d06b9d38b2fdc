import Earshot
import EarshotTesting
import Testing

@Suite(.timeLimit(.minutes(2)))
struct DefaultsTests {
  @Test(arguments: [[0xFF], [0x01], Array(#"\x"#.utf8), Array(#"\ud800"#.utf8), Array(#"\"\u12"#.utf8)])
  func aFaultyKeyInJSONIsAnError(key: [UInt8]) throws {
    func object(_ key: [UInt8]) -> [UInt8] { Array(#"{"a\\":1,""#.utf8) + key + Array(#"" :2}"#.utf8) }
    #expect(throws: (any Error).self) { try object(key).decode([String: Int].self) }
    #expect(try object(Array(#"é\n"#.utf8)).decode([String: Int].self) == ["a\\": 1, "é\n": 2])
  }

  @Test func aValueTravelsAsJSON() async throws {
    let pair = try await Pair()
    try await pair.sender.send(encoding: ["moves": [3, 4]])
    for await case .data(let message) in pair.receiver.events {
      #expect(try message.decode([String: [Int]].self) == ["moves": [3, 4]])
      #expect(throws: DecodingError.self) { try message.decode(Int.self) }
      return
    }
    Issue.record("no message came")
  }

  @Test(arguments: [("", "1 to 15"), ("Chat", "a-z"), ("123", "letter"), ("-a", "hyphen"), ("a--b", "hyphen")])
  func aBadServiceTypeNamesItsRule(type: String, rule: String) async {
    #expect(
      await failure { _ = try Node(name: "ada", serviceType: type, transports: []) }?.message.contains(rule) == true)
  }

  @Test func aNodeWithNothingThatWorksSaysSo() async throws {
    let node = try Node(name: "ada", serviceType: "test", transports: [])
    #expect(await failure { try await node.waitUntilUp(timeout: .zero) }?.code == .unavailable)
    await node.setTransports([MemoryNetwork().transport()])
    try await node.waitUntilUp()
  }

  @Test func namesakesAreDistinctAndOtherTypesAreUnseen() async throws {
    let network = MemoryNetwork()
    let nodes = try ["other", "test", "test", "test"].map {
      try Node(name: "ada", serviceType: $0, transports: [network.transport()])
    }
    for node in nodes.dropLast() { try Advertiser(node).start() }
    let browser = Browser(nodes[3])
    try browser.start()
    var found: Set<PeerID> = []
    for await case .found(let peer, _) in browser.events {
      if found.insert(peer.id).inserted, found.count == 2 { break }
    }
    #expect(Set(nodes[3].peers.map(\.id)) == [nodes[1].id, nodes[2].id])
  }
}
