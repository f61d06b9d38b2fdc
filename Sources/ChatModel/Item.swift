/// One thing that is sent through the outbox, and stored on both sides.
package struct Item: Hashable, Sendable {
  /// The raw value is stored, and `number` is sent.
  package enum Kind: String, CaseIterable, Sendable {
    case text, card
    /// A card's revision after the first to be stored here, which alone holds a place in the history.
    case revision
    case invitation, join, decline, leave
    /// These four have a `Reference` as their body.
    case reply, edit, deletion, reaction
    /// What is left of a message that its author has deleted.
    case deleted

    package var number: UInt8 {
      switch self {
      case .text, .deleted: 0
      case .card, .revision: 1
      case .invitation: 2
      case .join: 3
      case .decline: 4
      case .leave: 5
      // `FileNote` has 6 and 7.
      case .reply: 8
      case .edit: 9
      case .deletion: 10
      case .reaction: 11
      }
    }

    package init?(number: UInt8) {
      guard let kind = Self.allCases.first(where: { $0.number == number }) else { return nil }
      self = kind
    }

    /// Whether people wrote it. The other kinds keep a room's membership, and are not shown.
    package var isContent: Bool { !(2...5).contains(number) }
    package var isMessage: Bool { self == .text || self == .reply }
    /// Whether it changes a message, and has no place of its own in the history.
    package var isCorrection: Bool { self == .edit || self == .deletion || self == .reaction }
  }

  package var id: String
  package var kind: Kind
  /// For a card its caption, and for an invitation the room's name.
  package var text: String
  /// For a card its encoding, and for a leave the room's roster.
  package var body: [UInt8]
  /// Nil between two contacts.
  package var room: RoomID?
  /// In a room: higher than that of any message that its sender had. For `join` and `leave`, the sender's epoch.
  package var clock: Int64 = 0
  /// In a room: the latest clock that its sender had from each other member, as `RoomOrder` encodes it.
  package var seen: [UInt8] = []
  /// While it travels: milliseconds since it was written. Unlike a date, that needs no clocks that agree.
  package var age: Int64 = 0

  package init(id: String, kind: Kind = .text, text: String = "", body: [UInt8] = [], room: RoomID? = nil) {
    (self.id, self.kind, self.text, self.body, self.room) = (id, kind, text, body, room)
  }

  /// A card's caption is in its body.
  package var sentText: String { kind.number == Kind.card.number ? "" : text }

  /// Whether the ID has the form of those that Earshot chooses, and not one that a script is likely to.
  package var hasGeneratedID: Bool { id.utf8.count == 24 && id.isHexadecimalID }

  package var ref: ItemRef { ItemRef(id: id, room: room) }
}

/// Names an item among those that one peer sends to another.
package struct ItemRef: Hashable, Sendable {
  package let id: String
  package let room: RoomID?

  package init(id: String, room: RoomID? = nil) { (self.id, self.room) = (id, room) }
}

/// Why an item will not reach a recipient. Databases hold the raw values, so they never change.
package enum DeliveryFailure: String, Sendable {
  case cancelled = "it was cancelled"
  case expired = "it has expired"
  case refused = "their Earshot refused it"
  case unsupported = "their Earshot cannot take that kind of message"
  case overQuota = "they keep no more messages from you; ask them to raise their setting `quota`"
  case blocked = "you have blocked them"
  case chatEnded = "the chat has ended; invite them again, then send it again"
  case leftRoom = "they have left the room"
  case removed = "they were removed from the room"
  case weWereRemoved = "you were removed from the room"
  case noSharedRoom = "you share no room"
  case guestGone = "they are no longer a guest"
}
