import ChatWire
import EarshotTesting
import Testing

@testable import ChatService
@testable import ChatStore

@MainActor
@Suite(.timeLimit(.minutes(2)))
struct ServiceTests {
  private let network: MemoryNetwork = MemoryNetwork()
  private let ada: TestUser
  private let bob: TestUser

  init() async throws {
    ada = try await TestUser("ada", on: network)
    bob = try await TestUser("bob", on: network)
    try await ada.befriend(bob)
  }

  @Test func fullWindowsInBothDirectionsDoNotDeadlock() async throws {
    let texts = (0..<8).map { String(repeating: "\($0)", count: Control.messageBytes) }
    let (toBob, toAda) = (try await ada.queue(texts, for: bob), try await bob.queue(texts, for: ada))
    #expect(try await ada.shortfall(in: toBob) == nil)
    #expect(try await bob.shortfall(in: toAda) == nil)
    #expect(try [ada, bob].allSatisfy { try $0.history(.received) == texts })
  }

  @Test func aRestartInMidStreamLosesAndDoublesNothing() async throws {
    let texts = (0..<(Record.window + 1000)).map(String.init)
    let items = try await ada.queue(texts, for: bob)
    try await bob.watcher.first { if case .message = $0 { true } else { nil } }
    await bob.stop()
    let restarted = try await bob.startedAgain()
    #expect(try await ada.shortfall(in: items) == nil)
    #expect(try restarted.history(.received) == texts)
  }

  @Test func aMessageWhoseReceiptWasLostIsReceiptedAgain() async throws {
    let items = try await ada.queue(["once"], for: bob)
    #expect(try await ada.shortfall(in: items) == nil)
    await ada.stop()
    try Database.openForWriting(at: ada.scratch.profile.databasePath).run("UPDATE deliveries SET status = 'queued'")
    let restarted = try await ada.startedAgain()
    #expect(try await restarted.shortfall(in: items) == nil)
    #expect(try bob.history(.received) == ["once"])
  }

  @Test func aReceiverThatCannotStoreSaysWhyAndKeepsTheOrder() async throws {
    let saboteur = try Database.openForWriting(at: bob.scratch.profile.databasePath)
    try saboteur.execute("CREATE TRIGGER jam BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'jammed'); END")
    try await ada.queue(["one"], for: bob)
    try await ada.watcher.first { if case .notice(let text) = $0, text.contains("jammed") { true } else { nil } }
    let last = try await ada.queue(["two"], for: bob)
    #expect(try ada.history(.delivered) == [])
    try saboteur.execute("DROP TRIGGER jam")
    #expect(try await ada.shortfall(in: last) == nil)
    #expect(try bob.history(.received) == ["one", "two"])
  }

  @Test func aLeaveIsToldEvenAfterARestartAndFailsWhatIsQueued() async throws {
    await ada.stop()
    try await bob.ask(.leave("ada"))
    await bob.stop()
    let adaAgain = try await ada.startedAgain()
    let items = try await adaAgain.queue(["too late"], for: bob)
    let bobAgain = try await bob.startedAgain()
    #expect(try await adaAgain.shortfall(in: items)?.failed == [items])
    try await adaAgain.watcher.first { if case .left = $0 { true } else { nil } }
    #expect(try bobAgain.history(.received) == [])
  }

  @Test func aWatcherThatStopsReadingIsToldAndDropped() async throws {
    let stalled = TestCaller()
    stalled.isStalled = true
    async let last = ada.service.requests.answer(.watch(since: nil), on: stalled)
    try await stalled.first { if case .ready = $0 { true } else { nil } }
    for _ in 0...EventFeed.queueLimit { ada.service.requests.loop.feed.publish(.notice("news")) }
    stalled.isStalled = false
    guard case .failure(let failure) = await last else { throw Failure.unexpectedReply }
    #expect(failure.message.contains("too far behind"))
  }
}
