import Earshot

/// The two ways to a peer. Either carries any record: the database, and not the session, says what a peer may send.
struct Sessions {
  let contacts: Session
  /// Everybody with whom we share a room.
  let rooms: Session

  init(on node: Node) {
    contacts = Session(node, name: "contacts", shape: .separate)
    rooms = Session(node, name: "rooms", shape: .mutual)
  }

  func reaching(_ peer: PeerID) -> Session? { [contacts, rooms].first { $0.pipe(to: peer) != nil } }

  func pipe(to peer: PeerID) -> Pipe? { contacts.pipe(to: peer) ?? rooms.pipe(to: peer) }
}
