import EarshotCore
import EarshotSession
import EarshotTesting
import EarshotTransport
import Testing

/// A node with one of everything, started.
struct TestPeer {
  let node: Node
  let session: Session
  let advertiser: Advertiser
  let browser: Browser

  init(
    _ name: String, on network: MemoryNetwork, clock: ManualClock, kinds: [LinkKind] = [.memory],
    identity: TestIdentity = TestIdentity(), info: [String: String] = [:], remembering contact: Peer? = nil
  ) throws {
    node = Node(
      name: try DisplayName(name), serviceType: try ServiceType("test"), identity: identity,
      transports: kinds.map(network.transport), scheduler: clock)
    (session, advertiser, browser) = (Session(node, name: "test"), Advertiser(node, discoveryInfo: info), Browser(node))
    if let contact { session.remember(contact) }
    try advertiser.start()
    try browser.start()
  }

  var peer: Peer { Peer(id: node.id, name: node.name) }

  func nextInvitation() async throws -> Invitation { try #require(await advertiser.invitations.first { _ in true }) }

  func connect(to other: TestPeer) async throws {
    async let code = browser.invite(other.node.id, to: session)
    try await other.nextInvitation().accept(into: other.session)
    _ = try await code
    await other.waitUntilConnected()
  }

  func waitUntilConnected() async {
    for await case .connected in session.events { return }
  }

  func nextMessage() async -> Message? {
    for await case .data(let message) in session.events { return message }
    return nil
  }

  func nextDisconnect() async -> DisconnectReason? {
    for await case .notConnected(_, let reason) in session.events { return reason }
    return nil
  }
}

extension ManualClock {
  /// Keeps time moving, in small steps, for as long as `body` waits on something.
  func running<Value>(_ body: () async throws -> Value) async rethrows -> Value {
    let ticker = Task {
      while !Task.isCancelled {
        advance(by: .milliseconds(10))
        await Task.yield()
      }
    }
    defer { ticker.cancel() }
    return try await body()
  }
}

func errorCode(of body: () async throws -> Void) async -> EarshotError.Code? {
  do { try await body() } catch { return (error as? EarshotError)?.code }
  return nil
}
