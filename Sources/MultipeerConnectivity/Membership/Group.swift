internal import Earshot
import Foundation

/// One of the Earshot sessions behind an `MCSession`, whose events it passes on. That needs one for each service type,
/// and one for each `connectPeer`.
final class Group: @unchecked Sendable {
  /// What a peer has sent while the app decides on its certificate.
  private struct Held {
    let decision: Task<Void, Never>
    var events: [SessionEvent] = []
    var bytes: Int = 0

    /// From here on, all peers' events wait for the decision.
    var isFull: Bool { events.count >= 256 || bytes >= 1 << 20 }
  }

  let station: Station
  let session: Session

  private let roster: Roster
  private let reporter: SessionReporter
  /// Whether its one member is remembered, which is how `connectPeer` does without an invitation.
  private let isPair: Bool
  private var isClosed: Bool = false
  private var goodbyes: [PeerID: Task<Void, Never>] = [:]
  /// Peers that were removed here since they last connected. Events from before that may still be unread.
  private var removed: Set<PeerID> = []
  private var held: [PeerID: Held] = [:]

  init(station: Station, pairName: String? = nil, roster: Roster, reporter: SessionReporter) {
    (self.station, self.roster, self.reporter, isPair) = (station, roster, reporter, pairName != nil)
    session = Session(station.node, name: pairName, shape: isPair ? .mutual : .group)
    // Apps expect to see, and perhaps to decline, the other side's invitation.
    session.mergesCrossedInvitations = false
    Task {
      while case let events = await session.events.nextBatch(limit: 64), !events.isEmpty {
        for event in events {
          synchronized { handle(event) }
          await synchronized { held[event.peer.id].flatMap { $0.isFull ? $0.decision : nil } }?.value
        }
        await reporter.callbacks.drain()
      }
    }
  }

  /// Tells the peer goodbye, after what the connection still has for it.
  func leave(_ id: PeerID, after connection: Connection?) {
    synchronized {
      removed.insert(id)
      guard let connection, connection.session === session else {
        if goodbyes[id] == nil { session.remove(id) }
        return
      }
      connection.close()
      goodbyes[id] = station.goodbyes.say(to: id) {
        await connection.flush()
        synchronized {
          self.session.remove(id)
          self.goodbyes[id] = nil
        }
      }
    }
  }

  /// Call once every peer has been left.
  func close() {
    let goodbyes = synchronized {
      isClosed = true
      return Array(self.goodbyes.values)
    }
    Task {
      for goodbye in goodbyes { await goodbye.value }
      await session.disconnect()
    }
  }

  private func handle(_ event: SessionEvent) {
    let id = event.peer.id
    guard held[id] == nil else {
      held[id]?.events.append(event)
      if case .data(let message) = event { held[id]?.bytes += message.bytes.count }
      return
    }
    switch event {
    case .connecting(let peer):
      if isClosed { return leave(id, after: nil) }
      if !removed.contains(id) { roster.noteConnecting(MCPeerID(peer)) }
    case .connected(let peer): admit(MCPeerID(peer))
    case .notConnected: noteEnd(of: id)
    case .data(let message):
      do { try connection(to: id)?.receive(message) } catch {
        warn("\(message.peer.name) is disconnected: \(error)")
        leave(id, after: roster.remove(id))
      }
    case .stream(let stream): connection(to: id)?.receive(stream)
    case .resource(let offer): connection(to: id)?.transfers.receive(offer)
    case .reconnecting, .resumed: break
    }
  }

  private func connection(to id: PeerID) -> Connection? { roster[id].flatMap { $0.session === session ? $0 : nil } }

  private func admit(_ peer: MCPeerID) {
    // The pipe is taken now, so that nothing meant for this connection can slip into a later one.
    let (pipe, key) = (session.pipe(to: peer.id), station.node.key(of: peer.id))
    let isStale = removed.contains(peer.id) && (pipe == nil || goodbyes[peer.id] != nil)
    guard !isStale, connection(to: peer.id) == nil else { return }
    guard isAwaited(peer.id) else { return leave(peer.id, after: nil) }
    removed.remove(peer.id)
    let decision = Task {
      let isAllowed = await roster.passesCertificate(peer, key: key)
      synchronized {
        if isAllowed, isAwaited(peer.id), !removed.contains(peer.id) {
          roster.noteConnected(Connection(peer: peer, session: session, pipe: pipe, reporter: reporter))
        } else if !removed.contains(peer.id) {
          leave(peer.id, after: nil)
          if isAwaited(peer.id) { roster.remove(peer.id) }
        }
        for event in held.removeValue(forKey: peer.id)?.events ?? [] { handle(event) }
      }
    }
    held[peer.id] = Held(decision: decision)
  }

  private func isAwaited(_ id: PeerID) -> Bool { !isClosed && roster.isExpected(id) && roster[id] == nil }

  private func noteEnd(of id: PeerID) {
    // One side of a pair is turned away until the other has called `connectPeer` too.
    guard connection(to: id) != nil || isAwaited(id) && !isPair else { return }
    roster.noteEnd(of: id)?.close()
    // A remembered peer would come back unasked.
    if isPair { session.remove(id) }
  }
}

extension SessionEvent {
  fileprivate var peer: Peer {
    switch self {
    case .connecting(let peer), .connected(let peer), .reconnecting(let peer), .resumed(let peer): peer
    case .notConnected(let peer, _): peer
    case .data(let message): message.peer
    case .stream(let stream): stream.peer
    case .resource(let offer): offer.peer
    }
  }
}
