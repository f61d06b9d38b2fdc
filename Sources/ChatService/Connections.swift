import ChatCore
import Earshot

/// The library's sessions: writes the core's records to them, and turns their events into inputs.
@MainActor
final class Connections {
  let node: Node
  private let contacts: Session
  private let rooms: Session
  private var pipes: [PeerID: Pipe] = [:]
  private var openStreams: [PeerID: Int] = [:]

  init(_ node: Node) {
    (self.node, node.capabilities) = (node, .chat)
    contacts = Session(node, name: SessionName.contacts.rawValue, shape: .separate)
    rooms = Session(node, name: SessionName.rooms.rawValue, shape: .mutual)
    // Two invitations that cross may be to two rooms.
    rooms.mergesCrossedInvitations = false
    rooms.trustsAddresses = false
  }

  subscript(name: SessionName) -> Session { name == .contacts ? contacts : rooms }

  func session(reaching peer: PeerID) throws -> Session {
    guard let session = [contacts, rooms].first(where: { $0.pipe(to: peer) != nil }) else {
      throw EarshotError(.notConnected, "the peer is not connected")
    }
    return session
  }

  /// Messages and files carry on after a dropped connection, but a stream would be cut short.
  func dropUnlessStreaming(to peer: PeerID) { if openStreams[peer] == nil { node.dropConnection(to: peer) } }

  func noteStream(with peer: PeerID, isOpen: Bool) {
    let count = openStreams[peer, default: 0] + (isOpen ? 1 : -1)
    openStreams[peer] = count > 0 ? count : nil
  }

  /// Nil if the peer is not connected.
  func open(to peer: PeerID) -> Capabilities? {
    pipes[peer] = contacts.pipe(to: peer) ?? rooms.pipe(to: peer)
    return pipes[peer] == nil ? nil : node.capabilities(of: peer) ?? []
  }

  /// On a task of its own: were the reader to wait on a send, two full windows would deadlock.
  func send(_ messages: [[UInt8]], to peer: PeerID, reportingTo loop: Loop) {
    Task { [pipe = pipes[peer]] in
      var succeeded = true
      for message in messages where succeeded { succeeded = (try? await pipe?.send(message)) != nil }
      loop.post(.sent(to: peer, succeeded: succeeded))
    }
  }

  /// Reads nothing newer until what has come is stored, which keeps the order and slows the senders.
  func read(_ name: SessionName, into loop: Loop, streams: Pipes) async throws {
    while case let events = await self[name].events.nextBatch(), !events.isEmpty {
      var messages: [(sender: PeerID, via: String, bytes: [UInt8])] = []
      func storeMessages() async throws {
        for batch in Incoming.batches(of: messages, in: name) { try await loop.store(.received(batch)) }
        messages = []
      }
      for event in events {
        if case .data = event {} else { try await storeMessages() }
        switch event {
        case .data(let message): messages.append((message.peer.id, message.via.name, message.bytes))
        case .connected(let peer): try await loop.store(.connected(peer.id, name))
        case .reconnecting(let peer): loop.post(.reconnecting(peer.id, name))
        case .notConnected(let peer, let reason):
          // With a new pipe, a new invitation has overtaken the news of a leave.
          let isStale = (reason == .left || reason == .withdrawn) && self[name].pipe(to: peer.id) != nil
          try await loop.store(.disconnected(peer.id, name, isStale ? .restarted : reason))
        case .resource(let offer): loop.transfers.receive(offer, reportingTo: loop)
        case .stream(let stream): streams.receive(stream)
        case .connecting, .resumed: break
        }
      }
      try await storeMessages()
    }
  }
}
