/// What everybody knows of a game of draw and guess. It is all in the state of one card: see docs/chat-protocol.md.
package struct GameCard {
  private static let kind: String = "draw"

  /// The drawer's ID.
  package var drawer: String
  package var picture: Picture = Picture()
  package var letters: Int
  /// The latest wrong guesses.
  package var wrong: [String] = []
  /// Set by a guesser, for the drawer to judge.
  package var guess: String?
  /// Set by the drawer, at the end.
  package var word: String?

  package init(drawer: String, letters: Int) { (self.drawer, self.letters) = (drawer, letters) }

  /// Nil for another kind of card.
  package init?(_ card: Card) {
    guard card.kind == Self.kind, let drawer = card.state["drawer"] else { return nil }
    self.init(drawer: drawer, letters: card.state["letters"].flatMap { Int($0) } ?? 0)
    picture = Picture(card.state["picture"] ?? "")
    wrong = card.state["wrong"]?.split(separator: "\n").map(String.init) ?? []
    (guess, word) = (card.state["guess"], card.state["word"])
  }

  package func card(id: String, caption: String) -> Card {
    var card = Card(kind: Self.kind, caption: caption)
    card.id = id
    card.state = ["drawer": drawer, "letters": String(letters), "picture": picture.text]
    card.state["wrong"] = wrong.isEmpty ? nil : wrong.joined(separator: "\n")
    (card.state["guess"], card.state["word"]) = (guess, word)
    return card
  }

  /// Safe to print.
  package var footnote: String {
    guard word == nil else { return "/draw starts another game." }
    return
      "\(letters) letters\(wrong.isEmpty ? "" : ", and not \(wrong.joined(separator: ", ").printable)"). Type one word to guess."
  }
}
