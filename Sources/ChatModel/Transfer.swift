/// A file or folder on its way to or from a peer, or one that was.
package struct Transfer: Hashable, Sendable {
  package enum Status: String, Codable, Sendable {
    /// Ours, and not finished.
    case queued
    /// Not answered. Ours is stored so only once the receiver has put it off.
    case offered
    /// Theirs, accepted, and not finished.
    case moving
    case done, declined, failed

    package var isFinal: Bool { [.done, .declined, .failed].contains(self) }
  }

  /// Why it has ended early, or what was changed to save it.
  package enum Reason: Hashable, Sendable {
    case expired, cancelledByUs, cancelledByReceiver, withdrawnBySender, chatEnded
    /// In the words of the library or of the other side.
    case error(String)

    /// Databases hold `text`, so it never changes.
    package init(text: String) {
      let named: [Reason] = [.expired, .cancelledByUs, .cancelledByReceiver, .withdrawnBySender, .chatEnded]
      self = named.first { $0.text == text } ?? .error(text)
    }

    package var text: String {
      switch self {
      case .expired: "the offer has expired"
      case .cancelledByUs: "you cancelled"
      case .cancelledByReceiver: "the receiver cancelled"
      case .withdrawnBySender: "the sender called it off"
      case .chatEnded: "the chat has ended"
      case .error(let text): text
      }
    }
  }

  /// The most files, folders and links in one.
  package static let mostEntries: Int = 1_000_000

  package let id: String
  package let peer: PeerID
  package var room: RoomID?
  package let isOutgoing: Bool
  package let name: String
  package let size: Int
  /// Files, folders and links, the top one included. Nil if it was stored by a release that did not count them.
  package var entries: Int?
  /// Nil outside rooms, and from the first release.
  package var roomFile: RoomFile?
  /// For ours, `Resource.fingerprint`; nil for a copy that we pass on. For theirs, the folder that it is being saved in, from when it first moves.
  package var anchor: String?
  /// For ours, the source. For theirs, the final path, from just before it gets it.
  package var path: String?
  package var status: Status
  package var reason: Reason?
  /// As last recorded.
  package var doneBytes: Int = 0
  /// When it was offered, accepted or last interrupted, in milliseconds since 1970.
  package var time: Int64
  /// We called it off, and the other side has yet to be told.
  package var needsWithdrawal: Bool = false

  /// What its offer carries. The first release takes a room's ID alone.
  package func context(withRoomFile: Bool) -> [UInt8] {
    (room?.bytes ?? []) + (withRoomFile ? roomFile?.encoded ?? [] : [])
  }

  package init(id: String, peer: PeerID, isOutgoing: Bool, name: String, size: Int, status: Status, time: Int64) {
    (self.id, self.peer, self.isOutgoing, self.name) = (id, peer, isOutgoing, name)
    (self.size, self.status, self.time) = (size, status, time)
  }
}
