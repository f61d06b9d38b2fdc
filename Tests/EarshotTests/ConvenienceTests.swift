import Earshot
import EarshotTesting
import FoundationEssentials
import Testing

@Suite(.timeLimit(.minutes(2)))
struct ConvenienceTests {
  @Test func peersAndIDsAreStoredAsPlainJSON() throws {
    let digits = String(repeating: "0f", count: 16)
    let peer = Peer(id: try #require(PeerID(digits)), name: try DisplayName("Zoë"))
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    let json = try encoder.encode([peer.id: peer])
    #expect(String(decoding: json, as: UTF8.self) == #"{"\#(digits)":{"id":"\#(digits)","name":"Zoë"}}"#)
    #expect(try JSONDecoder().decode([PeerID: Peer].self, from: json) == [peer.id: peer])
    for bad in [#"{"id":"0f","name":"a"}"#, #"{"id":"\#(digits)","name":""}"#] {
      #expect(throws: DecodingError.self) { try Array(bad.utf8).decode(Peer.self) }
    }
  }

  @Test func dataTravelsAsBytesDo() async throws {
    let pair = try await Pair()
    let data = Data([0, 1, 2, 3, 4, 5])
    try pair.sender.sendUnreliably(data[0...0])
    try await pair.sender.send(data[1...1], to: pair.receiverID)
    try await pair.sender.send(data[2...2], to: [pair.receiverID])
    try await pair.sender.broadcast(data[3...3])
    try await pair.sender.pipe(to: pair.receiverID)?.send(data[4...4])
    try await pair.sender.send(.init([5]), to: pair.receiverID)
    var received = Data()
    for await case .data(let message) in pair.receiver.events {
      received += message.data
      if received.count == data.count { break }
    }
    #expect(received.sorted() == Array(data))
  }

  @Test(arguments: [("50% ü?.txt", "50% ü?.txt"), ("caf\u{10FFE9}", "caf_")])
  func aFileTravelsFromURLToURL(name: String, savedAs: String) async throws {
    let pair = try await Pair()
    let source = URL(fileURLWithPath: try pair.write([1, 2, 3], to: "a b#%41"))
    async let sent: Void = pair.sender.sendResource(at: source, named: name, to: pair.receiverID)
    let saved = try await pair.nextOffer().save(in: URL(fileURLWithPath: pair.downloads))
    try await sent
    #expect(try saved.lastPathComponent == savedAs && Data(contentsOf: saved) == Data([1, 2, 3]))
    let web = try #require(URL(string: "https://example.invalid\(saved.path(percentEncoded: true))"))
    #expect(await failure { _ = try await Resource(url: web) }?.code == .invalidArgument)
  }

  @Test func aPeerIsLookedUpAndItsSignatureChecked() async throws {
    let network = MemoryNetwork()
    let ada = try Node(name: "ada", serviceType: "test", transports: [network.transport()])
    let bob = try Node(name: "bob", serviceType: "test", transports: [network.transport()])
    let signature = try ada.signature(of: "move e4".utf8)
    #expect(bob.peer(ada.id) == nil && bob.discoveryInfo(of: ada.id) == nil)
    #expect(await failure { _ = try bob.isSignature(signature, of: "move e4".utf8, by: ada.id) }?.code == .notConnected)

    let browser = Browser(bob)
    try Advertiser(ada, discoveryInfo: ["plays": "white"]).start()
    try browser.start()
    _ = await browser.events.nextBatch()
    #expect(bob.peer(ada.id) == Peer(id: ada.id, name: ada.name) && bob.key(of: ada.id) == ada.key)
    #expect(bob.discoveryInfo(of: ada.id) == ["plays": "white"])
    #expect(try bob.isSignature(signature, of: Data("move e4".utf8), by: ada.id))
    #expect(try !bob.isSignature(signature, of: "move e5".utf8, by: ada.id))
    #expect(try !bob.isSignature(signature, of: "move e4".utf8, by: bob.id))
  }

  @Test func whatCannotWorkThrows() async throws {
    let node = try Node(name: "ada", serviceType: "test", identity: TestIdentity(), transports: [])
    #expect(await failure { _ = try node.signature(of: [1]) }?.code == .unavailable)
    let kind = LinkKind(name: "sixteen-letters!", title: "Odd", medium: .wifi, rank: 0)
    let refusal = await failure {
      _ = try Node(name: "ada", serviceType: "test", transports: [MemoryNetwork().transport(kind: kind)])
    }
    #expect(refusal?.message == #"the LinkKind "sixteen-letters!" needs a name of 1 to 15 bytes"#)
  }
}
