/// What the user of a chat is looking at. Nothing that shows there makes a notification or rings the bell.
package struct Attention: Codable, Equatable, Sendable {
  package enum Subject: Codable, Equatable, Sendable {
    case nothing, everything
    /// With what waits for an answer. Nil if no conversation is open.
    case conversation(String?)
  }

  /// Where a terminal does not report its focus, the user counts as looking for this long after a key.
  package static let afterKey: Duration = .seconds(60)

  package let subject: Subject
  /// Whether it ends by itself, `afterKey` from now.
  package let fades: Bool

  package init(to subject: Subject, fades: Bool = false) { (self.subject, self.fades) = (subject, fades) }
}

/// Somebody who is writing a message.
package struct Typist: Codable, Sendable {
  /// A chat says so again this often, for as long as it is true.
  package static let renewal: Duration = .seconds(3)

  package let peer: PeerRef
  /// The conversation's address.
  package let chat: String

  package init(peer: PeerRef, chat: String) { (self.peer, self.chat) = (peer, chat) }
}
