import ChatControl
import ChatPlatform
import ChatStore
import Earshot
import EarshotTesting
import Testing

@testable import ChatService

/// A command that confirms every code, and keeps the events that it is sent.
@MainActor
final class TestCaller: Caller {
  private(set) var events: [Event] = []
  /// As a command that has stopped reading.
  var isStalled: Bool = false { didSet { changed.notify() } }
  private let changed: Signal = Signal()

  func receive() -> Request { .confirm }
  func receiveRaw() -> [UInt8]? { nil }
  func sendRaw(_ bytes: [UInt8]) {}
  func endSending() {}

  func send(_ reply: Reply) async throws {
    if case .events(let batch) = reply { events += batch }
    changed.notify()
    try await changed.wait { isStalled ? nil : () }
  }

  /// The first event, past or future, that `pick` takes.
  @discardableResult
  func first<Value>(_ pick: (Event) -> Value?) async throws -> Value {
    try await changed.wait { events.compactMap(pick).first }
  }
}

/// A whole service on a memory network, with a watcher.
@MainActor
final class TestUser {
  let scratch: Scratch
  let watcher: TestCaller = TestCaller()
  let identity: Identity
  let service: Service
  private let network: MemoryNetwork
  private var watching: Task<Reply, Never>?

  var id: String { identity.key.id.description }

  convenience init(_ name: String, on network: MemoryNetwork) async throws {
    try await self.init(scratch: Scratch(name: name), identity: Identity(), network: network)
  }

  private init(scratch: Scratch, identity: Identity, network: MemoryNetwork) async throws {
    (self.scratch, self.identity, self.network) = (scratch, identity, network)
    let node = Node(
      name: try DisplayName("-"), serviceType: try ServiceType("earshot"), identity: identity, transports: [])
    service = try Service(
      node: node, wiFi: DirectWiFi(node, policy: .never, radio: NoRadio()),
      cryptography: IdentityCryptography(identity: identity),
      sources: [TransportSource(kind: .tcp) { _, _ in network.transport(kind: .tcp) }],
      database: Database.openForWriting(at: scratch.profile.databasePath), profile: scratch.profile,
      log: Log(isDetached: true))
    watching = Task { await service.requests.answer(.watch(since: nil), on: watcher) }
    try await watcher.first { if case .ready = $0 { true } else { nil } }
    try await service.start()
  }

  func stop() async {
    watching?.cancel()
    await service.stop()
  }

  /// The same person's next service.
  func startedAgain() async throws -> TestUser {
    try await TestUser(scratch: scratch, identity: identity, network: network)
  }

  @discardableResult
  func ask(_ request: Request) async throws -> Reply {
    let reply = await service.requests.answer(request, on: TestCaller())
    if case .failure(let failure) = reply { throw failure }
    return reply
  }

  func befriend(_ other: TestUser) async throws {
    async let invitation = ask(.invite(peer: other.id, note: "", timeout: 60))
    let code = try await other.watcher.first {
      if case .invitation(let invitation) = $0 { invitation.code } else { nil }
    }
    try await other.ask(.accept(id, code: code))
    _ = try await invitation
  }

  /// Returns the items' keys.
  @discardableResult
  func queue(_ texts: [String], for other: TestUser) async throws -> ClosedRange<Int64> {
    guard case .queued(_, let tickets) = try await ask(.send(to: other.id, drafts: texts.map { Draft(text: $0) }))
    else {
      throw Failure.unexpectedReply
    }
    return try #require(tickets.first).key...#require(tickets.last).key
  }

  func shortfall(in items: ClosedRange<Int64>) async throws -> Shortfall? {
    guard case .settled(let shortfall) = try await ask(.awaitDelivery(items: [items], timeout: 60)) else {
      throw Failure.unexpectedReply
    }
    return shortfall
  }

  func history(_ status: MessageStatus) throws -> [String] {
    let database = try #require(try Database.openForReading(at: scratch.profile.databasePath))
    var texts: [String] = []
    for (conversation, _) in try database.conversations.all() {
      try HistoryTable(database, of: conversation).forEach { if $0.status == status { texts.append($0.text) } }
    }
    return texts
  }
}
