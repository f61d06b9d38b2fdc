import ChatStore

/// What the desktop is asked to show.
package struct Notification: Equatable, Sendable {
  package enum Topic: Sendable {
    case chat, invitation, file, direct
  }

  /// What a click can ask for.
  package enum Action: Equatable, Sendable {
    /// With no address, the chat opens on whatever waits.
    case openChat(String?)
    case acceptFile(String)
  }

  private static let bodyBytes: Int = 400

  package let sender: PeerRef
  package let room: String?
  package private(set) var topic: Topic = .chat
  /// Whether it is a message to a room that names the user.
  package private(set) var isMention: Bool = false
  /// What to open the chat on.
  package var chat: String?
  private(set) var messageID: String?
  private var offerID: String?
  /// Markup, in which a peer's text is escaped.
  let body: String

  /// Nil for what is not worth one.
  package init?(of event: Event, to own: PeerRef) {
    let text: String
    switch event {
    case .message(_, let message):
      (sender, room, text, messageID) = (message.from, message.room, message.text, message.id)
      isMention = message.room != nil && message.text.mentions(own.name)
    case .card(_, let card) where card.author.id != own.id:
      (sender, room, text) = (card.author, card.room, card.card.caption)
    case .invitation(let invitation):
      let place = invitation.room.map { "to +\($0)" } ?? "to chat"
      let wish = invitation.isGuest == true ? "Asks to be let in" : "Invites you"
      (sender, room, text, topic) = (invitation.from, nil, "\(wish) \(place). Run earshot to answer.", .invitation)
    case .file(_?, let file) where !file.isOutgoing && (file.status == .offered || file.status == .done):
      let words =
        file.status == .done ? "Has sent you \(file.name)." : "Offers you \(file.name) (\(file.extent))."
      (sender, room, text, topic, offerID) = (file.from, file.room, words, .file, file.status == .done ? nil : file.id)
    case .directQuestion(let question):
      (sender, room, text, topic) = (question.peer, nil, "\(question.sentence) Run earshot to answer.", .direct)
    default: return nil
    }
    // By scalar, since a combining mark would hide a `<` inside a character.
    body = text.clipped(toBytes: Self.bodyBytes).printable.unicodeScalars.map {
      ["&": "&amp;", "<": "&lt;", ">": "&gt;"][$0] ?? String($0)
    }.joined()
  }

  /// That of its conversation.
  package var address: String { room.map { "+\($0)" } ?? sender.id }
  /// The chat shows these whichever conversation is open.
  package var wantsAnswer: Bool { topic == .invitation || topic == .direct || offerID != nil }

  /// A newer one about the same subject replaces it, but no other message replaces a mention.
  var subject: String { "\(topic) \(isMention) \(address)" }
  /// Plain text.
  var title: String { sender.label + (isMention ? " mentions you" : "") + (room.map { " in +\($0.printable)" } ?? "") }

  /// A click on the notification itself is the one with the key `default`.
  var actions: [(key: String, label: String, action: Action)] {
    [("default", "Open", .openChat(chat))] + (offerID.map { [("accept", "Accept", .acceptFile($0))] } ?? [])
  }
}
