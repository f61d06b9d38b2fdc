/// What the desktop is asked to show.
struct Notification: Equatable, Sendable {
  private static let bodyBytes: Int = 400

  let sender: PeerRef
  /// A newer one about the same subject replaces it.
  let subject: String
  /// Plain text.
  let title: String
  /// Markup, in which a peer's text is escaped.
  let body: String

  /// Nil for what is not worth one.
  init?(of event: Event, to own: PeerRef) {
    let (room, text): (String?, String)
    var topic = "chat"
    switch event {
    case .message(_, let message): (sender, room, text) = (message.from, message.room, message.text)
    case .card(_, let card) where card.author.id != own.id:
      (sender, room, text) = (card.author, card.room, card.card.caption)
    case .invitation(let invitation):
      let place = invitation.room.map { "to +\($0)" } ?? "to chat"
      (sender, room, text, topic) = (invitation.from, nil, "Invites you \(place). Run earshot to answer.", "invitation")
    case .file(_?, let file) where !file.isOutgoing && (file.status == .offered || file.status == .done):
      let words =
        file.status == .done ? "Has sent you \(file.name)." : "Offers you \(file.name). Run earshot to answer."
      (sender, room, text, topic) = (file.from, file.room, words, "file")
    case .directQuestion(let question):
      (sender, room, text, topic) = (question.peer, nil, "\(question.sentence) Run earshot to answer.", "direct")
    default: return nil
    }
    subject = "\(topic) \(room ?? sender.id)"
    title = sender.label + (room.map { " in +\($0.printable)" } ?? "")
    // By scalar, since a combining mark would hide a `<` inside a character.
    body = text.clipped(toBytes: Self.bodyBytes).printable.unicodeScalars.map {
      ["&": "&amp;", "<": "&lt;", ">": "&gt;"][$0] ?? String($0)
    }.joined()
  }
}
