import EarshotCore
import EarshotSession
import EarshotTesting
import EarshotTransport
import Testing
import TransportContract

@Suite(.timeLimit(.minutes(1)))
struct SessionTests {
  let network = MemoryNetwork()
  let clock = ManualClock()

  func make(_ name: String, info: [String: String] = [:]) throws -> TestPeer {
    try TestPeer(name, on: network, clock: clock, info: info)
  }

  @Test func theMemoryTransportKeepsTheContract() async throws {
    try await TransportContract.run(dialler: network.transport(), listener: network.transport(), scheduler: clock)
  }

  @Test func aBrowserFindsAndLosesAnAdvertiser() async throws {
    let (ada, bob) = (try make("ada"), try make("bob", info: ["table": "4"]))
    var events = ada.browser.events.makeAsyncIterator()
    guard case .found(bob.peer, ["table": "4"]) = await events.next() else { throw EarshotError(.closed, "not found") }
    bob.advertiser.stop()
    guard case .lost(let gone) = await events.next() else { throw EarshotError(.closed, "not lost") }
    #expect(gone == bob.peer)
  }

  @Test func anInvitationCarriesItsContextAndOneCode() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    async let code = ada.browser.invite(bob.node.id, to: ada.session, context: [4, 2])
    let invitation = try await bob.nextInvitation()
    try invitation.accept(into: bob.session)
    #expect(try await code == invitation.code)
    #expect(invitation.context == [4, 2] && invitation.peer == ada.peer)
    #expect(ada.session.connectedPeers == [bob.peer])
  }

  @Test func tasksOnTheLinkExecutorAnswerEachOther() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    try await ada.connect(to: bob)
    let echo = Task(executorPreference: bob.node.linkExecutor) {
      while let message = await bob.nextMessage() { try await bob.session.send(message.bytes, to: message.peer.id) }
    }
    defer { echo.cancel() }
    try await withTaskExecutorPreference(ada.node.linkExecutor) {
      for number in UInt8.min...UInt8.max {
        try await ada.session.send([number], to: bob.node.id)
        #expect(await ada.nextMessage()?.bytes == [number])
      }
    }
  }

  @Test func aDeclineThrows() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    async let failure = errorCode { try await ada.browser.invite(bob.node.id, to: ada.session) }
    try await bob.nextInvitation().decline()
    #expect(await failure == .declined)
  }

  @Test func cancellingWithdrawsTheInvitation() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    let inviting = Task { try await ada.browser.invite(bob.node.id, to: ada.session) }
    let invitation = try await bob.nextInvitation()
    inviting.cancel()
    #expect(await invitation.outcome() == .withdrawn)
    #expect(await errorCode { try invitation.accept(into: bob.session) } == .withdrawn)
  }

  @Test func anUnansweredInvitationTimesOut() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    async let failure = errorCode { try await ada.browser.invite(bob.node.id, to: ada.session, timeout: .seconds(2)) }
    _ = try await bob.nextInvitation()
    clock.advance(by: .seconds(2))
    #expect(await failure == .timedOut)
  }

  @Test func manyWindowsOfMessagesArriveInOrderWithReceipts() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    try await ada.connect(to: bob)
    let sending = Task {
      var receipt: Receipt?
      for number in 0..<40 {
        receipt = try await ada.session.send([UInt8](repeating: UInt8(number), count: number * 20_000), to: bob.node.id)
      }
      try await receipt?.delivered()
    }
    for number in 0..<40 {
      #expect(await bob.nextMessage()?.bytes == [UInt8](repeating: UInt8(number), count: number * 20_000))
    }
    try await sending.value
  }

  @Test func aMessageOverTheLimitOrToAStrangerThrows() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    #expect(await errorCode { try await ada.session.send([1], to: bob.node.id) } == .notConnected)
    try await ada.connect(to: bob)
    let huge = [UInt8](repeating: 0, count: Limits.messageBytes + 1)
    #expect(await errorCode { try await ada.session.send(huge, to: bob.node.id) } == .invalidArgument)
    try await ada.session.send(Array(huge.dropLast()), to: bob.node.id)
    #expect(await bob.nextMessage()?.bytes.count == Limits.messageBytes)
  }

  @Test func aDisconnectFirstDeliversWhatWasSent() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    try await ada.connect(to: bob)
    try await ada.session.send([UInt8](repeating: 1, count: 1 << 20), to: bob.node.id)
    await ada.session.disconnect()
    #expect(await bob.nextMessage()?.bytes.count == 1 << 20)
    #expect(await bob.nextDisconnect() == .left)
  }

  @Test func aReceiptFailsWhenThePeerIsLost() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    try await ada.connect(to: bob)
    network.setStalled(true)
    let receipt = try await ada.session.send([1], to: bob.node.id)
    #expect(await clock.running { await errorCode { try await receipt.delivered() } } == .notConnected)
    #expect(await ada.nextDisconnect() == .lost)
  }

  @Test func aRememberedPeerComesBackAndTheOldPipeStaysDead() async throws {
    let identity = TestIdentity()
    let ada = try TestPeer(
      "ada", on: network, clock: clock, remembering: Peer(id: identity.key.id, name: DisplayName("bob")))
    let bob = try TestPeer("bob", on: network, clock: clock, identity: identity, remembering: ada.peer)
    await ada.waitUntilConnected()
    let pipe = try #require(ada.session.pipe(to: bob.node.id))
    await bob.node.stop()
    #expect(await ada.nextDisconnect() == .stopped)
    let again = try TestPeer("bob", on: network, clock: clock, identity: identity, remembering: ada.peer)
    await ada.waitUntilConnected()
    #expect(await errorCode { try await pipe.send([1]) } == .notConnected)
    try await ada.session.send([2], to: again.node.id)
    #expect(await again.nextMessage()?.bytes == [2])
  }

  @Test func connectingByAddressNamesThePeer() async throws {
    let (ada, bob) = (try make("ada"), try make("bob"))
    let address = try #require(bob.node.transports.first?.status.addresses.first)
    #expect(try await ada.node.connect(to: address) == bob.peer)
    #expect(await errorCode { _ = try await ada.node.connect(to: "nonsense") } == .invalidArgument)
    #expect(await errorCode { _ = try await ada.node.connect(to: "memory-99") } == .unreachable)
  }

  @Test func aStoppedNodeEndsItsEventsAndStartsNothing() async throws {
    let ada = try make("ada")
    await ada.node.stop()
    #expect(await ada.session.events.nextBatch().isEmpty)
    #expect(await errorCode { try Advertiser(ada.node).start() } == .closed)
  }
}
