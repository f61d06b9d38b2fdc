import EarshotCore
import EarshotTransport

/// A set of peers that exchange data, over whichever links work.
///
/// Reliable data reaches each peer once and in order for as long as that peer stays connected, across any change of
/// link. When the connection ends, the receipts of what had not arrived fail.
public final class Session: Sendable {
  /// Decides whether a peer may join. It must be quick, and may be called on any thread.
  public typealias TrustPolicy = @Sendable (Peer, PeerKey) -> Bool

  /// Whether a session's members meet each other.
  public enum Shape: Hashable, Sendable {
    /// Each member is introduced to all the others, and connects to them directly.
    case group
    /// Each member knows only the local peer.
    case separate
    /// As `separate`, for peers who `remember` each other at different times: the first waits 90 s for the second.
    case mutual
  }

  let id: SessionID
  private let node: Node
  private let inbox: SessionInbox
  private let policy: TrustPolicies.Policy

  /// Creates an empty session, or a second way into the one that has this name already. That shares its members,
  /// events and settings, gives it its shape, and lets a peer join only if the `trust` of both agrees.
  /// - Parameters:
  ///   - node: The local peer.
  ///   - name: Needed for remembered peers, who find their way back into the session of the same name.
  ///   - shape: Whether members meet each other.
  ///   - trust: Asked about each peer that is invited, accepted or introduced, with the key that it must prove.
  public init(_ node: Node, name: String? = nil, shape: Shape = .group, trust: @escaping TrustPolicy = { _, _ in true })
  {
    let id = name.map { node.driver.security.hash(Array($0.utf8)).prefix(8).reduce(0) { $0 << 8 | UInt64($1) } }
    (self.node, self.id) = (node, id ?? .random(in: 0 ... .max))
    policy = TrustPolicies.Policy(trust)
    inbox = node.driver.perform { [id = self.id, policy] state in
      if state.router.sessions[id] == nil { state.engine[policyOf: id] = SessionPolicy() }
      let inbox = state.router.sessions[id] ?? SessionInbox()
      let lapsed = inbox.trust.add(policy)
      state.router.later { withExtendedLifetime(lapsed) {} }
      inbox.isFinished = state.isStopped
      state.router.sessions[id] = inbox
      state.engine.setGroup(shape == .group, id)
      state.engine.setHoldsEarlyJoins(shape == .mutual, id)
      return inbox
    }
  }

  /// Changes of state and data, in order. Reading grants senders credit: a slow reader slows them, and loses nothing.
  public var events: Events<SessionEvent> {
    Events(signal: inbox.readable) { limit in
      self.node.driver.perform { self.inbox.take(upTo: limit, from: $0, of: self.node.driver) }
    }
  }

  /// Whether our invitation and the peer's become one if they cross, as they do unless they are to two named sessions.
  /// Neither app then sees the other's context, so switch it off where that matters: one of the two then throws `busy`.
  public var mergesCrossedInvitations: Bool {
    get { node.driver.inspect { $0.engine[policyOf: id].mergesCrossedInvitations } }
    set { node.driver.perform { $0.engine[policyOf: id].mergesCrossedInvitations = newValue } }
  }

  /// Whether a member is dialled at any address that it gives or is remembered at. Switch it off where members can bring
  /// in others: TCP then dials them only on local and private networks, and on the ports that this library listens on.
  public var trustsAddresses: Bool {
    get { node.driver.inspect { $0.engine[policyOf: id].trustsAddresses } }
    set { node.driver.perform { $0.engine[policyOf: id].trustsAddresses = newValue } }
  }

  /// The peers that data can be sent to, including those that are reconnecting.
  public var connectedPeers: [Peer] { node.driver.inspect { $0.engine.connectedPeers(of: id) } }

  /// Keeps a peer as a member through outages and restarts. It is dialled whenever it has no link, and joins with
  /// no invitation if it remembers us in a session of the same name. If it does not, it is reported as having left.
  public func remember(_ peer: Peer, addresses: [LinkAddress] = []) {
    node.driver.perform { $0.engine.remember(peer, in: id, addresses: addresses) }
  }

  /// Ends one peer's membership. What was sent to it is delivered first, and then it is told. No event follows.
  /// In a group the others keep it, and it is not admitted here again by an introduction.
  public func remove(_ peer: PeerID) { node.driver.perform { $0.engine.remove(peer, from: id) } }

  /// Leaves every peer and ends `events`. Returns once what was sent has arrived, or has stopped moving for 10 s.
  public func disconnect() async {
    let driver = node.driver
    driver.perform { state in
      state.engine.setGroup(false, id)
      state.engine.setHoldsEarlyJoins(false, id)
      for peer in state.engine.members(of: id) { state.engine.remove(peer, from: id) }
    }
    _ = try? await driver.wait(atMost: .seconds(Int32.max)) { $0.engine.isDraining(id) ? nil : true }
    _ = try? await driver.wait(atMost: Timings.shutdownGrace) { $0.engine.hasUnacknowledgedControl ? nil : true }
    driver.perform { state in
      inbox.isFinished = true
      guard state.router.sessions[id] === inbox else { return }
      state.router.sessions[id] = nil
      state.engine.removePolicy(of: id)
    }
    inbox.readable.notify()
  }

  /// The current connection to a peer; nil unless it is connected.
  public func pipe(to peer: PeerID) -> Pipe? {
    node.driver.inspect { $0.engine.channel(to: peer, in: id) }
      .map { Pipe(channel: $0, signal: inbox.writable, driver: node.driver) }
  }

  /// Queues a reliable message, waiting while too much is unacknowledged.
  /// Throws `notConnected`, and `invalidArgument` for more than `Limits.messageBytes`.
  @discardableResult
  public func send(_ bytes: [UInt8], to peer: PeerID) async throws -> Receipt {
    guard let pipe = pipe(to: peer) else { throw EarshotError(.notConnected, "the peer is not connected") }
    return try await pipe.send(bytes)
  }

  /// Queues a reliable message for several peers. One that is slow holds up the call, but not the other peers.
  /// Throws `notConnected`, having sent nothing, unless all are connected. If one drops out meanwhile, its receipt fails.
  @discardableResult
  public func send(_ bytes: [UInt8], to peers: [PeerID]) async throws -> [PeerID: Receipt] {
    let pipes = Set(peers).map { pipe(to: $0) }
    guard !pipes.contains(where: { $0 == nil }) else { throw EarshotError(.notConnected, "a peer is not connected") }
    return try await Pipe.send(bytes, on: pipes.compactMap { $0 })
  }

  /// Queues a reliable message for every peer that is connected now.
  @discardableResult
  public func broadcast(_ bytes: [UInt8]) async throws -> [PeerID: Receipt] {
    try await Pipe.send(bytes, on: connectedPeers.compactMap { pipe(to: $0.id) })
  }

  /// Sends a message at most once, to the given peers or to all. It is dropped for a peer whose link is behind or down,
  /// and is never sent again after a change of link. Throws `invalidArgument` past `Limits.unreliableMessageBytes`.
  /// - Returns: The peers for which it left.
  @discardableResult
  public func sendUnreliably(_ bytes: [UInt8], to peers: [PeerID]? = nil) throws -> [PeerID] {
    guard bytes.count <= Limits.unreliableMessageBytes else {
      throw EarshotError(
        .invalidArgument, "an unreliable message may have at most \(Limits.unreliableMessageBytes) bytes")
    }
    return node.driver.perform { state in
      (peers ?? state.engine.members(of: id)).filter {
        state.engine.sendUnreliably(bytes, to: $0, in: id)
      }
    }
  }

  /// Opens a stream of bytes both ways, which the peer gets as a `stream` event.
  /// Throws `notConnected`, `busy` past `Limits.streamsPerPeer`, and `invalidArgument` for an over-long name.
  public func openStream(named name: String, to peer: PeerID) throws -> ByteStream {
    try openStream(StreamLabel(purpose: .stream, name: name), to: peer)
  }

  package func openStream(_ label: StreamLabel, to id: PeerID) throws -> ByteStream {
    try node.driver.perform { state in
      guard let peer = state.engine.peer(id) else {
        throw EarshotError(.notConnected, "the peer is not connected")
      }
      let channel = try state.engine.openStream(label, to: id, in: self.id)
      return ByteStream(channel, named: label.name, with: peer, router: state.router, driver: node.driver)
    }
  }

  package var scheduler: any Scheduler { node.driver.scheduler }

  func trusts(_ peer: Peer, _ key: PeerKey) -> Bool { inbox.trust.allow(peer, key) }

  /// Returns whether the member has joined in time.
  func waitForJoin(of peer: PeerID, atMost timeout: Duration) async throws -> Bool {
    try await node.driver.wait(atMost: timeout) { state -> Bool? in
      if state.engine.channel(to: peer, in: id) != nil { return true }
      if state.engine.isMember(peer, of: id) { return nil }
      throw EarshotError(.notConnected, "the peer went away before it had joined")
    } ?? false
  }

  /// Removes a peer that was reported `connecting`, and reports the end of that.
  func giveUp(on peer: PeerID) {
    node.driver.perform { state in
      guard state.engine.isMember(peer, of: id), let named = state.engine.peer(peer) else { return }
      state.engine.remove(peer, from: id)
      state.router.route(.membership(id, .notConnected(named, .lost)), from: node.driver)
    }
  }

  func check(belongsTo driver: Driver, _ state: Driver.State) throws(EarshotError) {
    guard driver === node.driver else { throw EarshotError(.invalidArgument, "the session belongs to another node") }
    try state.checkRunning()
    if inbox.isFinished { throw EarshotError(.closed, "the session was disconnected; make a new one") }
  }
}
