internal import Earshot
import Foundation

/// The ways into and out of one `MCSession`: inviting, accepting, `connectPeer` and leaving.
final class Admissions: @unchecked Sendable {
  private enum Route: Hashable {
    case service(ServiceType)
    case pair(name: String)
  }

  private static let connectTimeout: Duration = .seconds(60)

  private let local: LocalPeer
  private let roster: Roster
  private let reporter: SessionReporter
  /// Tells this session's `connectPeer` from that of another with the same two peers.
  private var token: UUID = UUID()
  private var groups: [Route: Group] = [:]

  init(local: LocalPeer, roster: Roster, reporter: SessionReporter) {
    (self.local, self.roster, self.reporter) = (local, roster, reporter)
  }

  func invite(_ peer: MCPeerID, context: Data, timeout: Duration, from station: () throws -> Station) {
    synchronized {
      guard roster.isIdle(peer.id) else { return }
      do {
        let group = try group(at: station())
        roster.attempt(peer, .ours) { try await self.invite(peer, to: group, context: context, until: .now + timeout) }
      } catch {
        warn("\(peer.displayName) was not invited: \(MCError(wrapping: error))")
        roster.noteFailure(of: peer)
      }
    }
  }

  func accept(_ invitation: Invitation, at station: Station) {
    let peer = MCPeerID(invitation.peer)
    synchronized {
      guard station.advertiser.noteAnswer(to: invitation) else { return roster.noteFailure(of: peer) }
      do {
        let group = try group(at: station)
        roster.attempt(peer, .theirs) { try await self.accept(invitation, into: group) }
      } catch {
        warn("the invitation of \(peer.displayName) is declined: \(MCError(wrapping: error))")
        invitation.decline()
      }
    }
  }

  func connectionData() async throws -> Data {
    do {
      let station = try local.station(for: ConnectionData.serviceType)
      return try await JSONEncoder().encode(ConnectionData(of: station, token: synchronized { token }))
    } catch {
      throw MCError(wrapping: error)
    }
  }

  func connect(to peer: MCPeerID, data: Data) {
    synchronized {
      guard roster.isIdle(peer.id) else { return }
      do {
        let theirs = try ConnectionData(decoding: data, from: peer)
        let named = Peer(id: peer.id, name: try DisplayName(peer.displayName))
        let name = [token, theirs.token].map(\.uuidString).sorted().joined()
        let group = try group(at: local.station(for: ConnectionData.serviceType), pairName: name)
        roster.attempt(peer, .ours) { try await self.call(named, at: theirs.addresses, in: group) }
        roster.noteConnecting(peer)
      } catch {
        warn("\(peer.displayName) was not connected: \(MCError(wrapping: error))")
        roster.noteFailure(of: peer)
      }
    }
  }

  func end(_ id: PeerID) {
    synchronized {
      guard roster.isExpected(id) else { return }
      let connection = roster.remove(id)
      for group in groups.values { group.leave(id, after: connection) }
    }
  }

  func endAll() {
    synchronized {
      for id in roster.everybody { end(id) }
      for group in groups.values { group.close() }
      // The next `connectPeer` must not land in a session that is closing.
      (groups, token) = ([:], UUID())
    }
  }

  private func group(at station: Station, pairName: String? = nil) throws -> Group {
    guard station.node.id == local.id else {
      throw MCError(.invalidParameter, "the session has another MCPeerID; make both with the same one")
    }
    let route: Route = pairName.map(Route.pair) ?? .service(station.node.serviceType)
    let group = groups[route] ?? Group(station: station, pairName: pairName, roster: roster, reporter: reporter)
    groups[route] = group
    return group
  }

  /// Two peers have one invitation under way at a time, so ours waits while theirs is being answered.
  private func invite(_ peer: MCPeerID, to group: Group, context: Data, until deadline: ContinuousClock.Instant)
    async throws
  {
    try await group.station.goodbyes.wait(for: peer.id, until: deadline)
    let node = group.station.node
    var pause: Duration = .milliseconds(250)
    while true {
      do {
        try Task.checkCancellation()
        try await Browser(node).invite(peer.id, to: group.session, context: context, timeout: deadline - .now) { _ in
          await self.roster.passesCertificate(peer, key: node.key(of: peer.id))
        }
        return
      } catch let error as EarshotError where error.code == .busy && .now + pause < deadline {
        try await Task.sleep(for: pause)
        pause = min(pause * 2, .seconds(2))
        // An app that leaves it unanswered has still asked for this very connection.
        if pause > .seconds(1), let theirs = group.station.advertiser.takeUnanswered(from: peer.id) {
          try? await accept(theirs, into: group)
        }
      } catch let error as EarshotError where error.code == .invalidArgument {
        warn("\(peer.displayName) was not invited: \(error)")
        throw error
      }
    }
  }

  private func accept(_ invitation: Invitation, into group: Group) async throws {
    let peer = MCPeerID(invitation.peer)
    do {
      try await group.station.goodbyes.wait(for: peer.id, until: .now + Self.connectTimeout)
      guard await roster.passesCertificate(peer, key: invitation.key) else { throw MCError(.cancelled) }
      try synchronized {
        guard roster.isExpected(peer.id) else { throw MCError(.cancelled) }
        try invitation.accept(into: group.session)
      }
    } catch {
      invitation.decline()
      throw error
    }
  }

  /// Ends by being cancelled once the peer is connected.
  private func call(_ peer: Peer, at addresses: [LinkAddress], in group: Group) async throws {
    let deadline = ContinuousClock.now + Self.connectTimeout
    try? await group.station.goodbyes.wait(for: peer.id, until: deadline)
    while .now < deadline {
      synchronized { if !Task.isCancelled { group.session.remember(peer, addresses: addresses) } }
      group.station.node.start()
      try await Task.sleep(for: .seconds(1))
    }
    synchronized { if !Task.isCancelled { end(peer.id) } }
  }
}
