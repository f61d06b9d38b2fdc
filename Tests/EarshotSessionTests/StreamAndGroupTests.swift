import EarshotCore
import EarshotSession
import EarshotTesting
import Testing

@Suite(.timeLimit(.minutes(2)))
struct StreamAndGroupTests {
  let network = MemoryNetwork()
  let clock = ManualClock()

  func make(_ name: String) throws -> TestPeer { try TestPeer(name, on: network, clock: clock) }

  func pair() async throws -> (TestPeer, TestPeer) {
    let (ada, bob) = (try make("ada"), try make("bob"))
    try await ada.connect(to: bob)
    return (ada, bob)
  }

  func nextStream(of peer: TestPeer) async throws -> ByteStream {
    for await case .stream(let stream) in peer.session.events { return stream }
    throw EarshotError(.closed, "no stream came")
  }

  @Test func aStreamCarriesManyWindowsAndEachDirectionEndsByItself() async throws {
    let (ada, bob) = try await pair()
    let near = try ada.session.openStream(named: "upload", to: bob.node.id)
    let far = try await nextStream(of: bob)
    async let writing: Void = {
      try await near.write([UInt8](repeating: 7, count: 13 << 20))
      try await near.finish()
    }()
    #expect(try await far.reduce(0) { $0 + $1.count } == 13 << 20)
    try await writing
    try await far.write([1, 2])
    #expect(try await near.read() == [1, 2])
    try await far.finish()
    #expect(try await near.read() == nil)
    #expect(far.name == "upload" && far.peer == ada.peer && near.deliveredBytes == 13 << 20)
  }

  @Test func lettingGoOfAStreamRefusesIt() async throws {
    let (ada, bob) = try await pair()
    let near = try ada.session.openStream(named: "x", to: bob.node.id)
    _ = try await nextStream(of: bob)
    #expect(await errorCode { _ = try await near.read() } == .declined)
  }

  @Test func aStreamThatIsCutShortThrowsRatherThanEnding() async throws {
    let (ada, bob) = try await pair()
    let near = try ada.session.openStream(named: "x", to: bob.node.id)
    let far = try await nextStream(of: bob)
    try await near.write([1])
    #expect(try await far.read() == [1])
    await ada.node.stop()
    #expect(await errorCode { _ = try await far.read() } == .notConnected)
  }

  @Test func unreliableDataSaysSo() async throws {
    let (ada, bob) = try await pair()
    #expect(try ada.session.sendUnreliably([5]) == [bob.node.id])
    let message = await bob.nextMessage()
    #expect(message?.bytes == [5] && message?.isReliable == false)
  }

  @Test func aBroadcastReachesMembersWhoWereOnlyIntroduced() async throws {
    let (ada, bob) = try await pair()
    let eve = try make("eve")
    try await ada.connect(to: eve)
    await eve.waitUntilConnected()
    let receipts = try await eve.session.broadcast([9])
    #expect(Set(receipts.keys) == [ada.node.id, bob.node.id])
    #expect(await bob.nextMessage()?.peer == eve.peer)
    for receipt in receipts.values { try await receipt.delivered() }
  }

  @Test func theTrustPolicySeesTheKeyAndCanRefuse() async throws {
    let identity = TestIdentity()
    let (ada, bob) = (try make("ada"), try TestPeer("bob", on: network, clock: clock, identity: identity))
    let wary = Session(ada.node) { _, key in key != identity.key }
    #expect(await errorCode { try await ada.browser.invite(bob.node.id, to: wary) } == .withdrawn)
    async let answer = errorCode { try await bob.browser.invite(ada.node.id, to: bob.session) }
    #expect(await errorCode { try await ada.nextInvitation().accept(into: wary) } == .refused)
    #expect(await answer == .declined)
  }

  @Test(arguments: 0..<200)
  func twoPeersThatInviteOnSightGetOneSession(round: Int) async throws {
    let peers = [try make("ada"), try make("bob")]
    let accepting = peers.map { peer in
      Task { for await invitation in peer.advertiser.invitations { try? invitation.accept(into: peer.session) } }
    }
    try await withThrowingDiscardingTaskGroup { group in
      for peer in peers {
        group.addTask {
          for await case .found(let other, _) in peer.browser.events {
            try await peer.browser.invite(other.id, to: peer.session)
            return
          }
        }
      }
    }
    for (peer, other) in zip(peers, peers.reversed()) { try await peer.session.send([1], to: other.node.id) }
    for peer in peers {
      var connections = 0
      for await event in peer.session.events {
        if case .connected = event { connections += 1 }
        if case .data = event { break }
      }
      #expect(connections == 1 && peer.session.connectedPeers.count == 1)
    }
    for task in accepting { task.cancel() }
  }
}
