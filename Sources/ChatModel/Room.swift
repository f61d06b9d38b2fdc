/// Names a room among all rooms anywhere.
package struct RoomID: Hashable, Comparable, Sendable, CustomStringConvertible {
  package static let byteCount: Int = 16

  package let bytes: [UInt8]

  /// Takes the start of at least `byteCount` bytes.
  package init(digest: [UInt8]) { bytes = Array(digest.prefix(Self.byteCount)) }

  package init?(bytes: [UInt8]) {
    guard bytes.count == Self.byteCount else { return nil }
    self.bytes = bytes
  }

  package init?(_ text: String) { self.init(bytes: Hex.decode(text) ?? []) }

  package var description: String { Hex.encode(bytes) }

  package static func < (left: RoomID, right: RoomID) -> Bool { left.bytes.lexicographicallyPrecedes(right.bytes) }
}

/// A group chat, and our own standing in it.
package struct Room: Hashable, Sendable {
  package static let mostMembers: Int = 256
  /// Those who have left are remembered as gone for as long as there is space.
  package static let mostRosterEntries: Int = 512
  /// Of clocks and epochs. It leaves room to count on, and fits a JSON number.
  package static let greatestClock: Int = 1 << 53

  package enum Status: String, Sendable {
    case invited
    /// We have accepted, and wait for the list of members.
    case joining
    case member, left
  }

  package let key: Int64
  package let id: RoomID
  /// Unique on this machine.
  package let name: String
  package var status: Status
  /// As `Member.epoch`, for ourselves.
  package var epoch: Int64
  package var inviter: PeerID?
  /// Whether its files are taken without asking.
  package var acceptsFiles: Bool = false

  package init(key: Int64, id: RoomID, name: String, status: Status, epoch: Int64, inviter: PeerID? = nil) {
    (self.key, self.id, self.name, self.status, self.epoch, self.inviter) = (key, id, name, status, epoch, inviter)
  }

  package var isActive: Bool { status == .member || status == .joining }

  /// With or without the plus sign, in any letter case.
  package func isCalled(_ typed: String) -> Bool { name.folded == typed.trimmingPrefix("+").folded }
}

/// Somebody else's standing in a room.
package struct Member: Hashable, Sendable {
  package let peer: StoredPeer
  /// Counts their joins and leaves, so it is odd while they are in, and the higher of two is the newer.
  package var epoch: Int64 = 0
  /// By us, and they have not answered.
  package var isInvited: Bool = false
  /// They know that we are in the room, so they would tell us themselves if they left.
  package var knowsUs: Bool = false
  /// They have left, but their own `leave` has not come, so what they wrote before may still come.
  package var mayStillSend: Bool = false
  /// By an admin, which outweighs any epoch.
  package var isRemoved: Bool = false
  /// Who let them in, as far as we were told.
  package var inviter: PeerID?

  package init(_ peer: StoredPeer) { self.peer = peer }

  package var isIn: Bool { epoch % 2 == 1 && !isRemoved }
}

/// The rule for rooms' names, which are typed as one word.
package enum RoomName {
  package static func isValid(_ name: String) -> Bool { sanitised(name) == name }

  package static func sanitised(_ name: String) -> String {
    let word = String(
      name.drop { $0.unicodeScalars.first == "+" || "+\($0)".count == 1 }.map {
        $0.isWhitespace || $0.unicodeScalars.contains(where: \.steersDisplay) ? "-" : $0
      })
    return word.isEmpty ? "room" : word.clipped(toBytes: Limits.nameBytes)
  }
}
