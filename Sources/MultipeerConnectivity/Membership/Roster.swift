internal import Earshot
import Foundation

/// Each peer's state in one `MCSession`, as its delegate is told it.
final class Roster: @unchecked Sendable {
  /// What is being done to bring a peer in. Letting go of it ends that.
  private struct Attempt {
    let ticket: UUID
    let work: Subscription
  }

  private struct Member {
    let peer: MCPeerID
    var isConnecting: Bool = false
    var hasPassedCertificate: Bool = false
    var attempt: Attempt?
    var connection: Connection?
  }

  private let reporter: SessionReporter
  private var members: [PeerID: Member] = [:]
  private var connected: [MCPeerID] = []

  init(reporter: SessionReporter) { self.reporter = reporter }

  var connectedPeers: [MCPeerID] { synchronized { connected } }
  var everybody: [PeerID] { synchronized { Array(members.keys) } }

  subscript(id: PeerID) -> Connection? { synchronized { members[id]?.connection } }

  func connection(to peer: MCPeerID) throws -> Connection {
    guard let connection = self[peer.id] else {
      throw MCError(.notConnected, "\(peer.displayName.printable) is not connected to this session")
    }
    return connection
  }

  func isExpected(_ id: PeerID) -> Bool { synchronized { members[id] != nil } }

  /// Whether nothing is under way with the peer.
  func isIdle(_ id: PeerID) -> Bool {
    synchronized { members[id].map { $0.attempt == nil && !$0.isConnecting && $0.connection == nil } ?? true }
  }

  /// Runs `work` until the peer is connected or gone. If it throws before anything else has brought the peer in,
  /// the peer is reported as not connected.
  func attempt(_ peer: MCPeerID, work: @escaping @Sendable () async throws -> Void) {
    synchronized {
      let ticket = UUID()
      let task = Task {
        do { try await work() } catch { noteFailure(of: peer, ticket: ticket) }
      }
      members[peer.id, default: Member(peer: peer)].attempt = Attempt(
        ticket: ticket, work: Subscription(end: task.cancel))
    }
  }

  /// Reports an invitation that came to nothing, unless something else is bringing the peer in.
  func noteFailure(of peer: MCPeerID, ticket: UUID? = nil) {
    synchronized {
      guard members[peer.id]?.attempt?.ticket == ticket else { return }
      members[peer.id]?.attempt = nil
      guard isIdle(peer.id) else { return }
      members[peer.id] = nil
      reporter.tell(peer, is: .notConnected)
    }
  }

  /// Asks the delegate once for each time that a peer joins.
  func passesCertificate(_ peer: MCPeerID, key: PeerKey?) async -> Bool {
    if synchronized({ members[peer.id]?.hasPassedCertificate == true }) { return true }
    guard let key, await reporter.allows(peer, key: key) else { return false }
    synchronized { members[peer.id]?.hasPassedCertificate = true }
    return true
  }

  /// Lists a peer whose invitation the app has accepted.
  func expect(_ peer: MCPeerID) { synchronized { members[peer.id] = members[peer.id] ?? Member(peer: peer) } }

  func noteConnecting(_ peer: MCPeerID) {
    synchronized {
      expect(peer)
      guard let member = members[peer.id], !member.isConnecting, member.connection == nil else { return }
      members[peer.id]?.isConnecting = true
      reporter.tell(peer, is: .connecting)
    }
  }

  func noteConnected(_ connection: Connection) {
    synchronized {
      let peer = connection.peer
      noteConnecting(peer)
      members[peer.id] = Member(peer: peer, hasPassedCertificate: true, connection: connection)
      connected.append(peer)
      reporter.tell(peer, is: .connected)
    }
  }

  /// Reports the peer as not connected, and returns the connection that it had.
  @discardableResult
  func remove(_ id: PeerID) -> Connection? {
    synchronized {
      guard let member = members.removeValue(forKey: id) else { return nil }
      connected.removeAll { $0.id == id }
      reporter.tell(member.peer, is: .notConnected)
      return member.connection
    }
  }
}
