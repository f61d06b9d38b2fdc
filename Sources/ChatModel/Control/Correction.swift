/// What a user can do to a message that has been sent.
package enum Correction: Codable, Sendable {
  case edit(String)
  case delete
  /// Nil takes the user's reaction back.
  case react(String?)
}

/// How a command names a message.
package enum MessageQuery: Codable, Sendable {
  /// With no chat, the ID must be in only one.
  case id(String, chat: String?)
  case key(Int64)
}

/// Somebody else's edit, deletion or reaction.
package struct CorrectionSummary: Codable, Sendable {
  package let correction: Correction
  /// The message's.
  package let id: String
  package let author: PeerRef
  package let from: PeerRef
  package let room: String?
  package let time: Int64

  package init(_ correction: Correction, id: String, author: PeerRef, from: PeerRef, room: String?, time: Int64) {
    (self.correction, self.id, self.author) = (correction, id, author)
    (self.from, self.room, self.time) = (from, room, time)
  }
}
