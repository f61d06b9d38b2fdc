internal import Earshot
import Foundation

/// Each peer's state in one `MCSession`, as its delegate is told it.
final class Roster: @unchecked Sendable {
  /// Whose wish brings a peer in. There can be one of each at a time.
  enum Initiative {
    case ours, theirs
  }

  private struct Attempt {
    let ticket: UUID
    /// Letting go of it ends the attempt.
    let work: Subscription
  }

  private struct Member {
    let peer: MCPeerID
    var isConnecting: Bool = false
    var hasPassedCertificate: Bool = false
    var attempts: [Initiative: Attempt] = [:]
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
    synchronized { members[id].map { $0.attempts.isEmpty && !$0.isConnecting && $0.connection == nil } ?? true }
  }

  /// Runs `work` until the peer is connected or gone. If it throws before anything else has brought the peer in,
  /// the peer is reported as not connected.
  func attempt(_ peer: MCPeerID, _ initiative: Initiative, work: @escaping @Sendable () async throws -> Void) {
    synchronized {
      let ticket = UUID()
      let task = Task {
        let hasFailed = (try? await work()) == nil
        synchronized {
          guard members[peer.id]?.attempts[initiative]?.ticket == ticket, hasFailed || self[peer.id] != nil else {
            return
          }
          members[peer.id]?.attempts[initiative] = nil
          noteFailure(of: peer)
        }
      }
      let attempt = Attempt(ticket: ticket, work: Subscription { task.cancel() })
      members[peer.id, default: Member(peer: peer)].attempts[initiative] = attempt
    }
  }

  /// Reports an invitation that came to nothing, unless something else is bringing the peer in.
  func noteFailure(of peer: MCPeerID) {
    synchronized {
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

  func noteConnecting(_ peer: MCPeerID) {
    synchronized {
      guard members[peer.id]?.isConnecting != true, self[peer.id] == nil else { return }
      members[peer.id, default: Member(peer: peer)].isConnecting = true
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

  /// As `remove`, for an end that the app did not ask for. A peer that left and invited us again may have been
  /// accepted before this news, and that acceptance stands.
  func noteEnd(of id: PeerID) -> Connection? {
    synchronized {
      guard let member = members[id], let connection = remove(id) else { return nil }
      if !member.attempts.isEmpty { members[id] = Member(peer: member.peer, attempts: member.attempts) }
      return connection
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
