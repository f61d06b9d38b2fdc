import ChatControl
import ChatStore
import ChatWire
import Glibc

/// Plays draw and guess for one chat. The service knows only cards, so guesses are judged while the drawer's chat is open.
final class Games {
  private let service: ControlClient
  private let database: Database
  private let folder: String
  private let status: ServiceStatus
  private var secrets: [Secret]

  init(service: ControlClient, database: Database, folder: String, status: ServiceStatus) {
    (self.service, self.database, self.folder, self.status) = (service, database, folder, status)
    secrets = Secret.all(in: folder)
  }

  func secret(of cardID: String) -> Secret? { secrets.first { $0.cardID == cardID && $0.ending == nil } }

  /// Our game that is under way there, or else a new one.
  func resumeOrStart(in conversation: Conversation) throws -> Secret {
    secrets = Secret.all(in: folder)
    if let open = openSecret(in: conversation) { return open }
    var secret = Secret(in: conversation)
    let card = secret.card(drawer: status.id, caption: "Draw and guess: \(status.name) is drawing.")
    guard case .queued(_, let tickets) = try service.ask(.sendCard(to: conversation.address, card)),
      let ticket = tickets.first
    else { throw Failure.unexpectedReply }
    (secret.cardID, secret.judgedThrough) = (ticket.id, ticket.key)
    try keep(secret)
    return secret
  }

  func keep(draft: Picture, of cardID: String) throws {
    guard var secret = secret(of: cardID) else { return }
    secret.draft = draft
    try keep(secret)
  }

  func send(_ draft: Picture, of cardID: String, in conversation: Conversation) throws {
    guard var secret = secret(of: cardID) else { return }
    (secret.draft, secret.sent) = (draft, draft)
    try publish(secret, "Draw and guess: what has \(status.name) drawn?", in: conversation)
  }

  func giveUp(in conversation: Conversation) throws {
    guard var secret = openSecret(in: conversation) else { throw Failure(.usage, "you are not drawing here") }
    secret.ending = "Nobody guessed it: \(secret.word)."
    try publish(secret, secret.ending ?? "", in: conversation)
  }

  func guess(_ word: String, in conversation: Conversation) throws {
    for stored in try database.cards.latest(100, in: conversation) {
      guard let card = try? Card(decoding: stored.body), var game = GameCard(card), game.word == nil,
        game.drawer != status.id
      else { continue }
      game.guess = word
      let caption = "Draw and guess: \(status.name) guesses \"\(word.prefix(40))\"."
      try service.ask(.sendCard(to: conversation.address, game.card(id: card.id, caption: caption)))
      return
    }
    throw Failure(.usage, "nobody else is drawing here; /draw starts a game")
  }

  /// Answers the guesses that have come, and returns a word for the drawer about each game that has moved.
  func judge() throws -> [(conversation: String, text: String)] {
    guard !secrets.isEmpty else { return [] }
    let conversations = try database.conversations.all().map(\.conversation)
    let newest = try database.conversations.newestItem()
    var news: [(conversation: String, text: String)] = []
    for (index, var secret) in secrets.enumerated().reversed() {
      guard let conversation = conversations.first(where: { $0.id == secret.conversationID }) else {
        unlink("\(folder)/\(secrets.remove(at: index).cardID)")
        continue
      }
      let revisions = try database.cards.revisions(
        of: secret.cardID, in: conversation, after: secret.judgedThrough)
      // Another window may have drawn more.
      if !revisions.isEmpty { secret = Secret.load(secret.cardID, in: folder) ?? secret }
      secrets[index].judgedThrough = revisions.last?.item ?? newest
      secret.judgedThrough = secrets[index].judgedThrough
      let (inkBefore, peers) = (secret.ink, revisions.isEmpty ? [] : try database.peers.all())
      let captions = revisions.compactMap { revision -> String? in
        guard let author = peers.first(where: { $0.id == revision.author }),
          let guess = (try? Card(decoding: revision.body)).flatMap(GameCard.init)?.guess
        else { return nil }
        return secret.judge(guess, by: author.name)
      }
      guard let caption = captions.last else { continue }
      try publish(secret, caption, in: conversation)
      guard secret.ending == nil, secret.ink > inkBefore else { continue }
      news.append((conversation.address, "A wrong guess gives you more ink. /draw adds to the picture."))
    }
    return news
  }

  private func openSecret(in conversation: Conversation) -> Secret? {
    secrets.first { $0.conversationID == conversation.id && $0.ending == nil }
  }

  /// The card goes first: after a crash in between, the same guess is only judged again.
  private func publish(_ secret: Secret, _ caption: String, in conversation: Conversation) throws {
    try service.ask(.sendCard(to: conversation.address, secret.card(drawer: status.id, caption: caption)))
    try keep(secret)
  }

  private func keep(_ secret: Secret) throws {
    try secret.save(in: folder)
    if let index = secrets.firstIndex(where: { $0.cardID == secret.cardID }) {
      secrets[index] = secret
    } else {
      secrets.append(secret)
    }
  }
}
