/// One message or card of a conversation.
package struct HistoryEntry: Hashable, Sendable {
  /// What a reply answers.
  package struct Quote: Hashable, Sendable {
    /// Nil if the message has not come here.
    let key: Int64?
    /// Nil for our own.
    let author: PeerID?
    package let id: String
    /// Nil for our own.
    package let label: String?
    /// Nil if the message is deleted, or has not come here.
    package let start: String?
    package let isDeleted: Bool
  }

  package struct Reaction: Hashable, Sendable {
    package let emoji: String
    /// Both are nil for our own.
    package let peer: StoredPeer?
    package let label: String?
  }

  package let key: Int64
  package let position: Timeline.Position
  package let id: String
  /// Nil for our own.
  package let sender: StoredPeer?
  /// Safe to print, and with part of the ID where the name alone could mislead.
  package let senderLabel: String?
  /// Set if the sender has passed it on for a guest.
  package let guestPost: GuestPost?
  package let text: String
  /// Milliseconds since 1970 when it was stored here. It is shown, and never orders anything.
  package let time: Int64
  /// When it was written, by our clock: `time`, less the age that it came with.
  package let written: Int64
  package let cardID: String?
  /// For our own, how far it has got to each recipient.
  package let deliveries: [StoredPeer: MessageStatus]
  /// Those of whom its author had a message that has not come here yet. The labels are safe to print.
  package let missing: [PeerRef]
  package let omission: Omission<PeerRef>?
  package let quote: Quote?
  package let isEdited: Bool
  package let isDeleted: Bool
  /// For our own, how far its edit or deletion has got.
  package let correctionDeliveries: [StoredPeer: MessageStatus]
  package let reactions: [Reaction]

  package var status: MessageStatus {
    guard sender == nil else { return .received }
    return [.queued, .failed].first(where: deliveries.values.contains) ?? .delivered
  }
}

/// Which part of a conversation is wanted.
package struct HistoryFilter {
  /// By when it was written. `until` is the first millisecond that is left out.
  package var since: Int64 = .min
  package var until: Int64 = .max
  let wanted: String

  /// The search ignores letter case and accents.
  package init(containing search: String? = nil) { wanted = search?.searchable ?? "" }
}
