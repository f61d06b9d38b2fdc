internal import Earshot
import Foundation

/// One of the Earshot sessions behind an `MCSession`, whose events it passes on. That needs one for each service type,
/// and one for each `connectPeer`.
final class Group: @unchecked Sendable {
  let station: Station
  let session: Session

  private let roster: Roster
  private let reporter: SessionReporter
  /// Whether its one member is remembered, which is how `connectPeer` does without an invitation.
  private let isPair: Bool
  private var isClosed: Bool = false
  /// Peers that the app has left, and that are still being sent what it had queued.
  private var leaving: [PeerID: Task<Void, Never>] = [:]

  init(station: Station, pairName: String? = nil, roster: Roster, reporter: SessionReporter) {
    (self.station, self.roster, self.reporter, isPair) = (station, roster, reporter, pairName != nil)
    session = Session(station.node, name: pairName, shape: isPair ? .mutual : .group)
    // Apps expect to see, and perhaps to decline, the other side's invitation.
    session.mergesCrossedInvitations = false
    Task {
      while case let events = await session.events.nextBatch(limit: 64), !events.isEmpty {
        for event in events { await handle(event) }
        await reporter.callbacks.drain()
      }
    }
  }

  /// Tells the peer goodbye, after what the connection still has for it.
  func leave(_ id: PeerID, after connection: Connection?) {
    synchronized {
      guard let connection, connection.session === session else {
        if leaving[id] == nil { session.remove(id) }
        return
      }
      connection.close()
      leaving[id] = Task {
        await connection.flush()
        synchronized {
          session.remove(id)
          leaving[id] = nil
        }
      }
    }
  }

  /// Call before the peer is admitted again, or the goodbye would end its new connection.
  func waitForGoodbye(to id: PeerID) async { await synchronized { leaving[id] }?.value }

  /// Call once every peer has been left.
  func close() {
    let goodbyes = synchronized {
      isClosed = true
      return Array(leaving.values)
    }
    Task {
      for goodbye in goodbyes { await goodbye.value }
      await session.disconnect()
    }
  }

  private func handle(_ event: SessionEvent) async {
    if case .connected(let peer) = event { return await admit(MCPeerID(peer)) }
    synchronized {
      switch event {
      case .connecting(let peer):
        if isClosed { leave(peer.id, after: nil) } else { roster.noteConnecting(MCPeerID(peer)) }
      case .notConnected(let peer, _): noteEnd(of: peer.id)
      case .data(let message):
        do { try connection(to: message.peer.id)?.receive(message) } catch {
          warn("\(message.peer.name) is disconnected: \(error)")
          leave(message.peer.id, after: roster.remove(message.peer.id))
        }
      case .stream(let stream): connection(to: stream.peer.id)?.receive(stream)
      case .resource(let offer): connection(to: offer.peer.id)?.transfers.receive(offer)
      case .connected, .reconnecting, .resumed: break
      }
    }
  }

  private func connection(to id: PeerID) -> Connection? { roster[id].flatMap { $0.session === session ? $0 : nil } }

  private func admit(_ peer: MCPeerID) async {
    // The pipe is taken now, so that nothing meant for this connection can slip into a later one.
    let (pipe, key) = (session.pipe(to: peer.id), station.node.key(of: peer.id))
    let isWanted = { !self.isClosed && self.roster[peer.id] == nil && self.roster.isExpected(peer.id) }
    let isAllowed = synchronized(isWanted) ? await roster.passesCertificate(peer, key: key) : false
    synchronized {
      guard isAllowed, isWanted() else {
        leave(peer.id, after: nil)
        if !isClosed, roster[peer.id] == nil { roster.remove(peer.id) }
        return
      }
      roster.noteConnected(Connection(peer: peer, session: session, pipe: pipe, reporter: reporter))
    }
  }

  private func noteEnd(of id: PeerID) {
    // One side of a pair is turned away until the other has called `connectPeer` too.
    let isStillJoining = roster[id] == nil && !isPair
    guard !isClosed, connection(to: id) != nil || isStillJoining else { return }
    roster.remove(id)?.close()
    // A remembered peer would come back unasked.
    if isPair { session.remove(id) }
  }
}
