/// A transfer as it is now.
package struct FileSummary: Codable, Hashable, Sendable {
  package typealias Status = Transfer.Status

  package let id: String
  package let from: PeerRef
  package let to: PeerRef
  package let isOutgoing: Bool
  package let name: String
  package let size: Int
  package var entries: Int?
  package var room: String?
  package var status: Status
  package var doneBytes: Int = 0
  /// The source of ours, and the final path of theirs once it is done.
  package var path: String?
  /// Why it has failed or stands still, or which names were changed to save it.
  package var reason: String?
  /// Its status is `moving`, but no bytes are. An earlier release's service does not say.
  package var isStalled: Bool?

  package init(id: String, from: PeerRef, to: PeerRef, isOutgoing: Bool, name: String, size: Int, status: Status) {
    (self.id, self.from, self.to, self.isOutgoing) = (id, from, to, isOutgoing)
    (self.name, self.size, self.status) = (name, size, status)
  }

  package var peer: PeerRef { isOutgoing ? to : from }
  package var extent: String { Quantity.extent(size: size, entries: entries) }
}

/// What a user can say to a transfer.
package enum FileAnswer: String, Codable, CaseIterable, Sendable {
  case accept, decline, cancel
}
