/// What the service answers.
package enum Reply: Codable, Sendable {
  case done
  case failure(Failure)
  case status(ServiceStatus)
  /// If nobody is in reach, the hints say why that may be.
  case peers([PeerSummary], hints: [String])
  /// With `vouch`, as in `InvitationSummary`, the code need not be compared.
  case code(PeerRef, code: String, warning: String?, vouch: String?)
  case paired(PeerRef, code: String)
  case peer(PeerRef)
  case left(PeerRef, undelivered: Int)
  case blocked([PeerRef])
  case rooms([RoomSummary])
  case members([MemberSummary])
  case overview(Overview)
  /// With a name for the recipient that stays unambiguous.
  case queued(to: String, [Ticket])
  case outbox([QueuedSummary])
  case card(CardSummary)
  /// Nil if everything was delivered.
  case settled(Shortfall?)
  case events([Event])
  /// An earlier release's service gives neither `relayed` nor `direct`.
  case links(transports: [TransportSummary], links: [LinkSummary], relayed: [RelaySummary]?, direct: DirectSummary?)
  case pong(PeerRef, via: KindRef, milliseconds: Double)
  case files([FileSummary])
  case direct(DirectSummary)
  case game(Game)
  case guestLink(GuestLinkSummary)
  case guests([GuestSummary], links: [GuestLinkSummary])
}

/// What a watcher is told.
package enum Event: Codable, Sendable {
  case ready
  case peer(PeerSummary)
  case invitation(InvitationSummary)
  case message(seq: Int64, MessageSummary)
  case correction(seq: Int64, CorrectionSummary)
  case card(seq: Int64, CardSummary)
  case delivered(seq: Int64, id: String, to: PeerRef, room: String?)
  case link(LinkSummary)
  case directQuestion(DirectQuestion)
  case left(seq: Int64, from: PeerRef, room: String?, wasRemoved: Bool?)
  /// Progress is not stored, and has no `seq`.
  case file(seq: Int64?, FileSummary)
  /// A sentence for a person, safe to print.
  case notice(String)
  /// As `notice`, about one room.
  case roomNews(room: String, String)
  /// As `roomNews`, for what the history has too.
  case joined(room: String, String)
  /// Something has come that the user is not looking at.
  case alert
  /// Something that a chat shows has changed without an event of its own.
  case changed
}

/// Names a peer.
package struct PeerRef: Codable, Hashable, Sendable {
  package let id: String
  package let name: String
  /// Safe to print, and with part of the ID where the name alone could mislead.
  package let label: String

  package init(id: String, name: String, label: String) { (self.id, self.name, self.label) = (id, name, label) }
}

/// Names a kind of link, for scripts and for people.
package struct KindRef: Codable, Hashable, Sendable {
  package let name: String
  package let title: String

  package init(_ kind: LinkKind) { (name, title) = (kind.name, kind.title) }
}

/// A message or card that is stored.
package struct Ticket: Codable, Sendable {
  package let id: String
  /// For `awaitDelivery`.
  package let key: Int64

  package init(id: String, key: Int64) { (self.id, self.key) = (id, key) }
}

/// The items that have not reached every recipient, and why.
package struct Shortfall: Codable, Sendable {
  package let queued: [ClosedRange<Int64>]
  package let failed: [ClosedRange<Int64>]
  package let reason: String
  /// Whether the first failure is the other side's doing, or that of an ended chat.
  package let isRefusal: Bool

  package init(queued: [ClosedRange<Int64>], failed: [ClosedRange<Int64>], reason: String, isRefusal: Bool) {
    (self.queued, self.failed, self.reason, self.isRefusal) = (queued, failed, reason, isRefusal)
  }
}

/// A message or card that waits for one recipient.
package struct QueuedSummary: Codable, Sendable {
  package let id: String
  package let to: PeerRef
  package let room: String?
  /// Its start.
  package let text: String
  /// Nil unless it is an edit, a deletion or a reaction.
  package let correction: String?

  package init(id: String, kind: Item.Kind, to: PeerRef, room: String?, text: String) {
    (self.id, self.to, self.room, self.text, correction) = (id, to, room, text, kind.isCorrection ? kind.rawValue : nil)
  }
}

extension [Int64] {
  /// Runs of keys that follow each other become one range.
  package var asRanges: [ClosedRange<Int64>] {
    reduce(into: []) { ranges, key in
      if let last = ranges.last, key == last.upperBound || key - 1 == last.upperBound {
        ranges[ranges.count - 1] = last.lowerBound...key
      } else {
        ranges.append(key...key)
      }
    }
  }
}
