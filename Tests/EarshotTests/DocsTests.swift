import Earshot
import EarshotTesting
import Testing

/// Holds the examples of docs/library.md, word for word.
struct DocsTests {
  @Test func aNodeOnAStalledMemoryNetworkReachesNobody() async throws {
    let network = MemoryNetwork()
    let node = try Node(name: "ada", serviceType: "test", identity: TestIdentity(), transports: [network.transport()])
    network.setStalled(true)  // every link goes silent, with no error
    let other = try Node(name: "bob", serviceType: "test", identity: TestIdentity(), transports: [network.transport()])
    try Advertiser(other).start()
    try await other.waitUntilUp()
    let address = try #require(other.transports.first?.status.addresses.first)
    await #expect(throws: EarshotError.self) { try await node.connect(to: address) }
    network.setStalled(false)
    #expect(try await node.connect(to: address).id == other.id)
  }
}
