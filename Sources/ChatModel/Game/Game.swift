/// The drawer's side of draw and guess, in a file that never leaves this machine.
///
/// Anybody can replace the card, and one of two replacements at once is lost. So the truth is here, and the card is
/// made anew from it each time.
package struct Game: Codable, Sendable {
  /// How the caption starts after a wrong guess.
  package static let wrongVerdict: String = "Not "
  private static let firstInk: Int = 300
  private static let inkForWrongGuess: Int = 100
  /// By then there is ink for every dot.
  private static let mostWrong: Int = 100
  /// An hour, in milliseconds.
  private static let plainWordTime: Int64 = 3_600_000
  private static let words: [Substring] = """
    anchor apple arrow balloon banana bed bell bicycle bird boat bone book bottle bridge broom bucket butterfly cactus \
    cake camera candle car carrot castle cat chair cherry clock cloud comb crown cup diamond door drum duck ear egg \
    elephant envelope eye feather fence fish flag flower fork ghost giraffe glasses guitar hammer hand hat heart house \
    igloo island key kite ladder lamp leaf lighthouse moon mountain mouse mushroom octopus pear pencil piano pizza \
    rabbit rainbow ring robot rocket scissors shoe snail snake snowman sock spider spoon stairs star sun sword table \
    tent tooth train tree trumpet turtle umbrella volcano whale wheel windmill window
    """.split(separator: " ")

  package var cardID: String = ""
  /// `Conversation.address` would not survive a room's new name.
  package let conversationID: String
  package let word: String
  /// What the others have been sent, and that with what has been drawn since.
  package var sent: Picture = Picture()
  package var draft: Picture = Picture()
  package var wrong: [String] = []
  /// How it ended.
  package var ending: String?
  /// When a picture was last sent, in milliseconds since 1970.
  package var drawnAt: Int64?
  /// The key of the last item that was judged.
  package var judgedThrough: Int64 = 0
  /// Nil if the user draws.
  package let guest: PeerRef?

  package init(in conversation: Conversation, drawnBy guest: PeerRef? = nil) {
    (conversationID, self.guest) = (conversation.id, guest)
    word = String(Self.words.randomElement() ?? "")
  }

  /// For the whole picture, in dots.
  package var ink: Int { Self.firstInk + Self.inkForWrongGuess * wrong.count }
  package var inkLeft: Int { ink - draft.dotCount }

  /// Whether a message of one word is taken as a guess. A game that everybody has forgotten must not answer for ever.
  package func takesPlainWords(at time: Int64) -> Bool { drawnAt.map { time - $0 < Self.plainWordTime } == true }

  /// The word in a message that has only one, but for an article or a mark at its end.
  package static func plainWord(in message: String) -> String? {
    let word = normalised(message)
    return !word.isEmpty && word.allSatisfy(\.isLetter) ? word : nil
  }

  /// Returns the card's new caption.
  package mutating func judge(_ typed: String, by name: String) -> String {
    if let ending { return ending }
    let guess = Self.normalised(typed)
    if guess == word || guess == word + "s" {
      ending = "\(name) guessed it: \(word)!"
    } else if !wrong.contains(guess), wrong.count < Self.mostWrong {
      wrong.append(guess)
    }
    return ending ?? "\(Self.wrongVerdict)\"\(guess)\". Guess again!"
  }

  package func card(drawer: String, caption: String) -> Card {
    var game = GameCard(drawer: drawer, letters: word.count)
    (game.picture, game.wrong, game.word) = (sent, wrong.suffix(5), ending == nil ? nil : word)
    return game.card(id: cardID, caption: caption)
  }

  private static func normalised(_ guess: String) -> String {
    guess.clipped(toBytes: 200).folded.split { $0.isWhitespace || "?!.".contains($0) }
      .drop { ["a", "an", "the"].contains($0) }.joined(separator: " ").clipped(toBytes: 40)
  }
}

/// What the drawer can do.
package enum GameMove: Codable, Sendable {
  /// Takes up the game that is under way, or else starts one.
  case start
  case keep(draft: Picture)
  case send(Picture)
  case giveUp
}
