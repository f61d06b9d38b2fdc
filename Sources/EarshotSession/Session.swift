import EarshotCore
import EarshotTransport

/// A set of peers that exchange data, over whichever links work.
///
/// Reliable data reaches each peer once and in order for as long as that peer stays connected, across any change of
/// link. When the connection ends, the receipts of what had not arrived fail.
public final class Session: Sendable {
  let id: SessionID
  private let node: Node
  private let inbox: SessionInbox

  /// Creates an empty session.
  /// - Parameters:
  ///   - node: The local peer.
  ///   - name: Needed for remembered peers, who find their way back into the session of the same name.
  public init(_ node: Node, name: String? = nil) {
    let id = name.map { node.driver.security.hash(Array($0.utf8)).prefix(8).reduce(0) { $0 << 8 | UInt64($1) } }
    (self.node, self.id) = (node, id ?? .random(in: 0 ... .max))
    inbox = node.driver.perform { [id = self.id] state in
      let inbox = state.board.sessions[id] ?? SessionInbox()
      inbox.isFinished = state.isStopped
      state.board.sessions[id] = inbox
      return inbox
    }
  }

  /// Changes of state and data, in order. Reading grants senders credit: a slow reader slows them, and loses nothing.
  public var events: Events<SessionEvent> {
    Events(signal: inbox.readable) { limit in
      self.node.driver.perform { self.inbox.take(upTo: limit, from: $0.engine.roster) }
    }
  }

  /// The peers that data can be sent to, including those that are reconnecting.
  public var connectedPeers: [Peer] { node.driver.inspect { $0.engine.roster.connectedPeers(of: id) } }

  /// Keeps a peer as a member through outages and restarts. It is dialled whenever it has no link, and joins with
  /// no invitation if it remembers us in a session of the same name. If it does not, it is reported as having left.
  public func remember(_ peer: Peer, addresses: [LinkAddress] = []) {
    node.driver.perform { $0.engine.roster.remember(peer, in: id, addresses: addresses) }
  }

  /// Ends one peer's membership. What was sent to it is delivered first, and then it is told. No event follows.
  public func remove(_ peer: PeerID) { node.driver.perform { $0.engine.roster.remove(peer, from: id) } }

  /// Leaves every peer and ends `events`. Returns once what was sent has arrived, or has stopped moving for 10 s.
  public func disconnect() async {
    let driver = node.driver
    driver.perform { state in
      for peer in state.engine.roster.members(of: id) { state.engine.roster.remove(peer, from: id) }
    }
    _ = try? await driver.wait(atMost: .seconds(Int32.max)) { $0.engine.roster.isDraining(id) ? nil : true }
    _ = try? await driver.wait(atMost: Timings.farewell) { $0.engine.roster.hasUnheardWords ? nil : true }
    driver.perform { state in
      inbox.isFinished = true
      if state.board.sessions[id] === inbox { state.board.sessions[id] = nil }
    }
    inbox.readable.notify()
  }

  /// The current connection to a peer; nil unless it is connected.
  public func pipe(to peer: PeerID) -> Pipe? {
    node.driver.inspect { $0.engine.roster.channel(to: peer, in: id) }
      .map { Pipe(channel: $0, signal: inbox.writable, driver: node.driver) }
  }

  /// Queues a reliable message, waiting while too much is unacknowledged.
  /// Throws `notConnected`, and `invalidArgument` for more than `Limits.messageBytes`.
  @discardableResult
  public func send(_ bytes: [UInt8], to peer: PeerID) async throws -> Receipt {
    guard let pipe = pipe(to: peer) else { throw EarshotError(.notConnected, "the peer is not connected") }
    return try await pipe.send(bytes)
  }

  func check(belongsTo driver: Driver, _ state: Driver.State) throws(EarshotError) {
    guard driver === node.driver else { throw EarshotError(.invalidArgument, "the session belongs to another node") }
    try state.checkRunning()
    if inbox.isFinished { throw EarshotError(.closed, "the session was disconnected; make a new one") }
  }
}

/// What a session reports.
public enum SessionEvent: Sendable {
  /// The peer is admitted here, and has yet to join.
  case connecting(Peer)
  /// A new connection, empty in both directions.
  case connected(Peer)
  /// No link works for now. Nothing is lost, and sending still queues.
  case reconnecting(Peer)
  /// A link works again.
  case resumed(Peer)
  /// The connection has ended. Unless the peer `left` or `withdrawn`, a remembered peer can come back as `connected`.
  case notConnected(Peer, DisconnectReason)
  /// A message.
  case data(Message)
}

/// Bytes from a peer.
public struct Message: Sendable {
  /// Who sent it.
  public let peer: Peer
  /// What it sent.
  public let bytes: [UInt8]
  /// The kind of link that it arrived on.
  public let via: LinkKind
}
