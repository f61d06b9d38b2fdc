/// Somebody who is or once was a contact, shares a room with us, or is blocked.
package struct StoredPeer: Hashable, Sendable {
  package static let unknown: StoredPeer = StoredPeer(
    key: -1, id: PeerID(digest: [UInt8](repeating: 0, count: PeerID.byteCount)), name: "?")

  package let key: Int64
  package let id: PeerID
  /// As it was when the invitation was accepted or the member first heard of, unless the user has chosen another.
  package let name: String
  package let isContact: Bool
  package let isBlocked: Bool
  package let code: String?

  package init(
    key: Int64, id: PeerID, name: String, isContact: Bool = false, isBlocked: Bool = false, code: String? = nil
  ) {
    (self.key, self.id, self.name, self.isContact, self.isBlocked, self.code) = (
      key, id, name, isContact, isBlocked, code
    )
  }

  package var named: NamedPeer { NamedPeer(id: id, name: name, isContact: isContact) }

  package func hash(into hasher: inout Hasher) { hasher.combine(key) }
}

/// What a history belongs to.
package enum Conversation: Hashable, Sendable {
  case direct(StoredPeer)
  case room(Room)

  package var key: Int64 {
    switch self {
    case .direct(let peer): peer.key
    case .room(let room): room.key
    }
  }

  package var room: Room? { if case .room(let room) = self { room } else { nil } }

  /// It never changes.
  package var id: String { room?.id.description ?? address }

  /// How it is named to the service.
  package var address: String {
    switch self {
    case .direct(let peer): peer.id.description
    case .room(let room): "+\(room.name)"
    }
  }
}
