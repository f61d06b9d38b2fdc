/// What an invitation with a code carries: a note if it is to be contacts, or else the room.
package enum InvitationContext: Equatable, Sendable {
  case note(String)
  case room(RoomID, name: String)

  /// No UTF-8 starts with this byte.
  private static let roomMark: UInt8 = 0xFF

  package init(decoding bytes: [UInt8]) {
    if bytes.first == Self.roomMark, let id = RoomID(bytes: Array(bytes.dropFirst().prefix(RoomID.byteCount))) {
      self = .room(id, name: RoomName.sanitised(String(decoding: bytes.dropFirst(1 + RoomID.byteCount), as: UTF8.self)))
    } else {
      self = .note(String(decoding: bytes.prefix(Control.noteBytes), as: UTF8.self))
    }
  }

  package var encoded: [UInt8] {
    switch self {
    case .note(let text): Array(text.utf8)
    case .room(let id, let name): [Self.roomMark] + id.bytes + name.utf8
    }
  }
}
