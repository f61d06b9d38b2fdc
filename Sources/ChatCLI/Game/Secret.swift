import ChatControl
import EarshotLinux

/// The drawer's side of a game, in a file that never leaves this machine.
///
/// Anybody can replace the card, and one of two replacements at once is lost. So the truth is here, and the card is
/// made anew from it each time.
struct Secret: Codable {
  private static let firstInk: Int = 300
  private static let inkForWrongGuess: Int = 100
  private static let words: [Substring] = """
    anchor apple arrow balloon banana bed bell bicycle bird boat bone book bottle bridge broom bucket butterfly cactus \
    cake camera candle car carrot castle cat chair cherry clock cloud comb crown cup diamond door drum duck ear egg \
    elephant envelope eye feather fence fish flag flower fork ghost giraffe glasses guitar hammer hand hat heart house \
    igloo island key kite ladder lamp leaf lighthouse moon mountain mouse mushroom octopus pear pencil piano pizza \
    rabbit rainbow ring robot rocket scissors shoe snail snake snowman sock spider spoon stairs star sun sword table \
    tent tooth train tree trumpet turtle umbrella volcano whale wheel windmill window
    """.split(separator: " ")

  var cardID: String = ""
  /// `Conversation.address` would not survive a room's new name.
  let conversationID: String
  let word: String
  /// What the others have been sent, and that with what has been drawn since.
  var sent: Picture = Picture()
  var draft: Picture = Picture()
  var wrong: [String] = []
  /// How it ended.
  var ending: String?
  /// The key of the last revision that was judged.
  var judgedThrough: Int64 = 0

  init(in conversation: Conversation) {
    conversationID = conversation.id
    word = String(Self.words.randomElement() ?? "")
  }

  /// For the whole picture, in dots.
  var ink: Int { Self.firstInk + Self.inkForWrongGuess * wrong.count }
  var inkLeft: Int { ink - draft.dotCount }

  static func all(in folder: String) -> [Secret] {
    ((try? Files.list(folder)) ?? []).filter(\.isHexadecimalID).compactMap { load($0, in: folder) }
  }

  static func load(_ cardID: String, in folder: String) -> Secret? {
    (try? Files.read("\(folder)/\(cardID)")).flatMap { try? JSONLine.decode($0) }
  }

  func save(in folder: String) throws {
    do {
      try Files.makeFolders(folder)
      try Files.writeAtomically(JSONLine.encode(self), to: "\(folder)/\(cardID)")
    } catch let error as SystemError {
      throw Failure(.failed, "cannot keep the game in \(folder): \(error.reason); free some space there")
    }
  }

  /// Returns the card's new caption.
  mutating func judge(_ typed: String, by name: String) -> String {
    if let ending { return ending }
    let guess = typed.folded.split(whereSeparator: \.isWhitespace).drop { ["a", "an", "the"].contains($0) }
      .joined(separator: " ").clipped(toBytes: 40)
    if guess == word || guess == word + "s" {
      ending = "\(name) guessed it: \(word)!"
    } else if !wrong.contains(guess) {
      wrong.append(guess)
    }
    return ending ?? "Not \"\(guess)\". Guess again!"
  }

  func card(drawer: String, caption: String) -> Card {
    var game = GameCard(drawer: drawer, letters: word.count)
    (game.picture, game.wrong, game.word) = (sent, wrong.suffix(5), ending == nil ? nil : word)
    return game.card(id: cardID, caption: caption)
  }
}
