/// What a command asks about one room. Those about members get `members`, and the others `rooms`.
package enum RoomRequest: Codable, Sendable {
  case createSharingHistory
  case members
  case appoint(peer: String)
  case remove(peer: String)
  case rename(to: String)
  case acceptFiles(Bool)
}

/// Somebody who is in a room, or was removed from it.
package struct MemberSummary: Codable, Sendable {
  package enum Role: String, Codable, Sendable {
    case admin, member, removed
  }

  package let peer: PeerRef
  package let role: Role
  /// Nil for the creator, and where the first release has admitted the member.
  package let invitedBy: PeerRef?
  package var removedBy: PeerRef?
  package var isInReach: Bool = false
  /// Milliseconds since 1970.
  package var lastHeard: Int64?
  package var isBlocked: Bool = false
  package var isOnFirstRelease: Bool = false
  /// It has signed different messages under one number.
  package var hasForked: Bool = false

  package init(peer: PeerRef, role: Role, invitedBy: PeerRef?) {
    (self.peer, self.role, self.invitedBy) = (peer, role, invitedBy)
  }
}
