import ChatControl
import ChatCore
import EarshotLinux
import Glibc

/// Runs the games of draw and guess in which the user or a guest draws, so that guesses are judged with no chat open.
@MainActor
final class Referee {
  /// A burst of messages is looked through once.
  private static let pause: Duration = .milliseconds(50)

  private let loop: Loop
  private let folder: String
  /// Those that have ended too, since a late guess can replace their last card.
  private var games: [Game]
  private var isDue: Bool = false

  init(loop: Loop, folder: String) {
    (self.loop, self.folder) = (loop, folder)
    games = ((try? Files.list(folder)) ?? []).filter(\.isHexadecimalID).compactMap {
      try? Files.read("\(folder)/\($0)").map(JSONLine.decode)
    }
  }

  /// The user's own. A guest's word is a secret from the host too.
  var openGames: [Game] { games.filter { $0.ending == nil && $0.guest == nil } }

  private var database: Database { loop.core.database }
  private var own: PeerRef { loop.core.directory.own }

  func game(drawnBy guest: PeerID) -> Game? { games.first { $0.ending == nil && $0.guest?.id == guest.description } }

  /// The user plays, unless a guest is named.
  func play(_ move: GameMove, in conversation: Conversation, as guest: PeerRef? = nil) throws -> Game {
    let name = (guest ?? own).name
    let open = games.first { $0.ending == nil && $0.conversationID == conversation.id && $0.guest?.id == guest?.id }
    guard var game = open else {
      guard case .start = move else { throw Failure(.usage, "you are not drawing here; /draw starts a game") }
      for ended in games where guest != nil && ended.guest == guest { discard(ended) }
      return try publish(
        Game(in: conversation, drawnBy: guest), "Draw and guess: \(name) is drawing.", in: conversation)
    }
    switch move {
    case .start: return game
    case .keep(let draft):
      game.draft = draft
      return try keep(game)
    case .send(let picture):
      guard picture.dotCount <= game.ink else { throw Failure(.usage, "that takes more ink than you have; draw less") }
      (game.draft, game.sent, game.drawnAt) = (picture, picture, Time.now.date)
      return try publish(game, "Draw and guess: what has \(name) drawn?", in: conversation)
    case .giveUp:
      game.ending = "Nobody guessed it: \(game.word)."
      return try publish(game, game.ending ?? "", in: conversation)
    }
  }

  func judgeSoon() {
    guard !games.isEmpty, !isDue else { return }
    isDue = true
    Task {
      try await Task.sleep(for: Self.pause)
      isDue = false
      let conversations = try database.conversations.all().map(\.conversation)
      for game in games {
        let isDrawerHere = game.guest.map { PeerID($0.id).flatMap(loop.core.directory.guest) != nil } ?? true
        guard isDrawerHere, let conversation = conversations.first(where: { $0.id == game.conversationID }) else {
          discard(game)
          continue
        }
        // In a chat that has ended, nobody could be told.
        guard (try? loop.core.directory.audience(conversation.address)) != nil else { continue }
        do { try judge(game, in: conversation) } catch { loop.log.write("cannot judge a guess: \(error)", .error) }
      }
    }
  }

  private func judge(_ unjudged: Game, in conversation: Conversation) throws {
    var (game, caption): (Game, String?) = (unjudged, nil)
    if let ending = game.ending {
      let body = try database.cards.find(game.cardID, in: conversation).first?.body
      if body.flatMap(Self.guess) != nil { try publish(game, ending, in: conversation) }
      return
    }
    let takesPlainWords = game.takesPlainWords(at: Time.now.date)
    while case let page = try database.cards.answers(to: game.cardID, in: conversation, after: game.judgedThrough),
      let last = page.last
    {
      for answer in page {
        let isDrawers = game.guest.map { answer.id.hasPrefix($0.id.prefix(8)) } ?? (answer.author == nil)
        let guess = answer.card.map(Self.guess) ?? (takesPlainWords ? Game.plainWord(in: answer.text) : nil)
        if let guess, !isDrawers { caption = game.judge(guess, by: answer.author ?? own.name) }
      }
      game.judgedThrough = last.item
    }
    game.judgedThrough = try database.conversations.newestItem()
    if let caption { try publish(game, caption, in: conversation) } else { remember(game) }
  }

  private nonisolated static func guess(in body: [UInt8]) -> String? {
    (try? Card(decoding: body)).flatMap(GameCard.init)?.guess
  }

  /// The card goes first: after a crash in between, the same guess is only judged again.
  @discardableResult
  private func publish(_ game: Game, _ caption: String, in conversation: Conversation) throws -> Game {
    var game = game
    let request = Request.sendCard(
      to: conversation.address, game.card(drawer: (game.guest ?? own).id, caption: caption))
    if case .queued(_, let tickets)? = try loop.ask(.request(request)), game.cardID.isEmpty {
      (game.cardID, game.judgedThrough) = (tickets[0].id, tickets[0].key)
    }
    return try keep(game)
  }

  private func keep(_ game: Game) throws -> Game {
    remember(game)
    do {
      try Files.makeFolders(folder)
      try Files.writeAtomically(JSONLine.encode(game), to: "\(folder)/\(game.cardID)")
    } catch let error as SystemError {
      throw Failure(.failed, "cannot keep the game in \(folder): \(error.reason); free some space there")
    }
    return game
  }

  private func discard(_ game: Game) {
    games.removeAll { $0.cardID == game.cardID }
    unlink("\(folder)/\(game.cardID)")
  }

  private func remember(_ game: Game) { games = games.filter { $0.cardID != game.cardID } + [game] }
}
