import EarshotCore
import EarshotTransport

/// One session's unread events, in order. Messages stay in their channels until read, so that reading grants credit.
/// Only `readable`, `writable` and `trust` may be used without the driver's lock.
final class SessionInbox: @unchecked Sendable {
  private enum Entry {
    case change(SessionEvent, PeerID)
    /// The messages of a channel that end by an offset.
    case messages(IncomingChannel, end: Int, from: Peer, via: LinkKind)
    /// A new channel gets no credit until here, or a peer could pile up a window with each new connection.
    case release(IncomingChannel)
    case unreliable(Message)
    case stream(StreamChannel, StreamLabel, from: Peer)

    var peer: PeerID {
      switch self {
      case .change(_, let peer): peer
      case .messages(let channel, _, _, _), .release(let channel): channel.peer
      case .unreliable(let message): message.peer.id
      case .stream(_, _, let peer): peer.id
      }
    }
  }

  let readable = Signal()
  let writable = Signal()
  var isFinished: Bool = false
  let trust: TrustPolicies = TrustPolicies()
  private var entries: [Entry] = []
  private var unreliableCount: Int = 0

  func post(unreliable message: Message) {
    guard unreliableCount < Limits.unreadUnreliable else { return }
    unreliableCount += 1
    entries.append(.unreliable(message))
  }

  func post(_ stream: StreamChannel, _ label: StreamLabel, from peer: Peer) {
    if entries.count >= Limits.unreadEvents {
      entries.removeAll { if case .stream(let old, _, _) = $0 { !old.isOpen } else { false } }
    }
    entries.append(.stream(stream, label, from: peer))
  }

  func post(_ change: MembershipChange) {
    switch change {
    case .connecting(let peer): post(.connecting(peer), about: peer.id)
    case .reconnecting(let peer): post(.reconnecting(peer), about: peer.id)
    case .resumed(let peer): post(.resumed(peer), about: peer.id)
    case .notConnected(let peer, let reason): post(.notConnected(peer, reason), about: peer.id)
    case .connected(let peer, let channel):
      post(.connected(peer), about: peer.id)
      guard entries.contains(where: { if case .messages = $0 { $0.peer == peer.id } else { false } }) else { return }
      channel.setHeld(true)
      entries.removeAll { if case .release = $0 { $0.peer == peer.id } else { false } }
      entries.append(.release(channel))
    }
  }

  func noteReadable(_ channel: IncomingChannel, from peer: Peer, via kind: LinkKind) {
    let fresh = Entry.messages(channel, end: channel.received, from: peer, via: kind)
    // The first entry is never extended, or one fast sender would keep all others waiting.
    if let index = entries.lastIndex(where: { $0.peer == peer.id }), index > 0,
      case .messages(let last, _, _, let lastKind) = entries[index], last === channel,
      lastKind.name == kind.name || entries.count >= Limits.unreadEvents
    {
      entries[index] = fresh
    } else {
      entries.append(fresh)
    }
  }

  func take(upTo limit: Int, from state: Driver.State, of driver: Driver) -> [SessionEvent]? {
    var events: [SessionEvent] = []
    var bytes = 0
    while events.count < limit, bytes < Limits.messageWindow, let entry = entries.first {
      switch entry {
      case .change(let event, _): events.append(event)
      case .release(let channel): state.engine.release(channel)
      case .unreliable(let message):
        unreliableCount -= 1
        events.append(.data(message))
      case .stream(let channel, let label, let peer):
        let stream = ByteStream(channel, named: label.name, with: peer, router: state.router, driver: driver)
        // An offer that makes no sense is dropped, which refuses its stream.
        let offer = label.purpose == .resource ? try? ResourceOffer(header: label.header, on: stream) : nil
        if let event = label.purpose == .stream ? .stream(stream) : offer.map(SessionEvent.resource) {
          events.append(event)
        }
      case .messages(let channel, let end, let peer, let kind):
        guard let message = state.engine.read(channel, endingBy: end) else { break }
        events.append(.data(Message(peer: peer, bytes: message, via: kind, isReliable: true)))
        bytes += message.count
        continue
      }
      entries.removeFirst()
    }
    return events.isEmpty && !isFinished ? nil : events
  }

  private func post(_ event: SessionEvent, about peer: PeerID) {
    if entries.count >= Limits.unreadEvents {
      entries.removeAll { if case .change = $0 { $0.peer == peer } else { false } }
    }
    entries.append(.change(event, peer))
  }
}
