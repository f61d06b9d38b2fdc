import EarshotTesting
import Synchronization
import Testing

@testable import MultipeerConnectivity

struct TrafficTests {
  @Test func messagesOfEverySizeArriveWholeAndInOrderAcrossACutLink() async throws {
    let network = MemoryNetwork()
    let (ada, bob) = try await App.pair(on: network)
    let messages = [0, 1, (2 << 20) - 1, 2 << 20, 3, (4 << 20) + 1].map(noise) + [noise(9).dropFirst(4)]
    for message in messages { try ada.session.send(message, toPeers: [bob.peer, bob.peer], with: .reliable) }
    network.cut()
    try await bob.hears("data", times: messages.count)
    #expect(bob.record.data == messages)
    for size in [10, 100_000] { try ada.session.send(noise(size), toPeers: [bob.peer], with: .unreliable) }
    try await bob.hears("data", times: messages.count + 2)
    #expect(Set(bob.record.data.suffix(2)) == [noise(10), noise(100_000)])
  }

  @Test func aRefusedMessageGoesToNobodyAndAStuckPeerHoldsABoundedAmount() async throws {
    let network = MemoryNetwork()
    let (ada, bob) = try await App.pair(on: network)
    let stranger = MCPeerID(displayName: "bob")
    func send(_ data: Data, to peers: [MCPeerID]) -> MCError.Code? {
      code { try ada.session.send(data, toPeers: peers, with: .reliable) }
    }
    #expect(send(Data([1]), to: [bob.peer, stranger]) == .notConnected)
    #expect(send(Data([2]), to: []) == .invalidParameter)
    #expect(send(Data(count: (64 << 20) + 1), to: [bob.peer]) == .invalidParameter)
    #expect(send(Data([3]), to: [bob.peer]) == nil)
    try await bob.hears("data")
    #expect(bob.record.data == [Data([3])])
    network.setStalled(true)
    let large = Data(count: 50 << 20)
    #expect((0..<3).map { _ in send(large, to: [bob.peer]) } == [nil, nil, .unavailable])
  }

  @Test func aPeerCannotGrowAMessageWithoutLimit() throws {
    var assembler = MessageParts.Assembler()
    let part = [UInt8](repeating: 0, count: 2 << 20)
    for _ in 0..<32 { #expect(try assembler.add(part) == nil) }
    #expect(throws: MCError.self) { try assembler.add([0]) }
  }

  @Test func resourcesFollowEarlierDataAndKeepAnyName() async throws {
    let (ada, bob) = try await App.pair()
    let file = try TemporaryFile(noise(3000))
    let outcomes = Outcomes()
    try ada.session.send(noise(5 << 20), toPeers: [bob.peer], with: .reliable)
    // More than the library takes at once.
    let names = ["../../x\u{0}y", ""] + (2..<80).map(String.init)
    let sent = names.compactMap {
      ada.session.sendResource(at: file.url, withName: $0, toPeer: bob.peer, withCompletionHandler: outcomes.note)
    }
    #expect(try await outcomes.wait(for: 80).allSatisfy { $0 == nil })
    try await bob.hears("resource ended", times: 80)
    #expect(bob.record.log.first { ["data", "resource"].contains($0) } == "data")
    #expect(Set(bob.record.resources.map(\.name)) == Set(names))
    let finished: [Progress] = (sent + bob.record.progress).filter(\.isFinished)
    #expect(finished.map(\.completedUnitCount) == [Int64](repeating: 3000, count: 160))
    for url in bob.record.resources.map(\.url) {
      #expect(try Data(contentsOf: #require(url)) == noise(3000))
    }
  }

  @Test(arguments: ["sender", "receiver", "disconnect"]) func aResourceIsStopped(by: String) async throws {
    let network = MemoryNetwork()
    let (ada, bob) = try await App.pair(on: network)
    let (file, outcomes) = (try TemporaryFile(noise(32 << 20)), Outcomes())
    bob.onResource = { _ in network.setStalled(true) }
    let sent = ada.session.sendResource(
      at: file.url, withName: "big", toPeer: bob.peer, withCompletionHandler: outcomes.note)
    try await bob.hears("resource")
    try await Task.sleep(for: .milliseconds(50))
    if by == "disconnect" {
      ada.session.disconnect()
    } else {
      (by == "sender" ? sent : bob.record.progress.first)?.cancel()
    }
    network.setStalled(false)
    #expect(try await outcomes.wait(for: 1) == [by == "disconnect" ? .notConnected : .cancelled])
    try await bob.hears("resource ended")
    #expect(bob.record.resources[0].url == nil && bob.record.resources[0].error != nil)
    #expect(sent?.isFinished == false)
  }

  @Test func aResourceThatCannotBeSentCompletesWithTheCause() async throws {
    let (ada, bob) = try await App.pair()
    let outcomes = Outcomes()
    func send(_ url: URL, to peer: MCPeerID) -> Progress? {
      ada.session.sendResource(at: url, withName: "x", toPeer: peer, withCompletionHandler: outcomes.note)
    }
    let missing = URL(fileURLWithPath: "/nonexistent/file")
    #expect(send(try #require(URL(string: "https://example.invalid/a")), to: bob.peer) == nil)
    #expect(send(missing, to: ada.peer) == nil)
    #expect(send(missing, to: bob.peer) != nil)
    #expect(try await outcomes.wait(for: 3) == [.unsupported, .notConnected, .unknown])
  }
}

private final class Outcomes: Sendable {
  private let codes = Mutex<[MCError.Code?]>([])

  @Sendable func note(_ error: (any Error)?) { codes.withLock { $0.append(error.map { code(of: $0) ?? .timedOut }) } }

  func wait(for count: Int) async throws -> [MCError.Code?] {
    try await eventually("\(count) outcomes") { codes.withLock { $0.count >= count } }
    return codes.withLock { $0 }
  }
}

private final class TemporaryFile {
  let url = FileManager.default.temporaryDirectory.appendingPathComponent("multipeer-\(UUID())")

  init(_ contents: Data) throws { try contents.write(to: url) }

  deinit { try? FileManager.default.removeItem(at: url) }
}
