import ChatModel

/// Where the drawer draws, with keys or the mouse.
struct Canvas {
  static let keys: [(String, String)] = [
    ("Arrows", "move"), ("Space", "pen"), ("z", "undo"), ("Enter", "send"), ("Esc", "later"),
  ]
  /// Where the picture's first cell is on the screen.
  private static let origin: (row: Int, column: Int) = (3, 1)
  private static let step: Int = 2
  private static let moves: [(key: Key, x: Int, y: Int)] = [
    (.left, -1, 0), (.right, 1, 0), (.up, 0, -1), (.down, 0, 1), (.text("h"), -1, 0), (.text("l"), 1, 0),
    (.text("k"), 0, -1), (.text("j"), 0, 1), (.text("y"), -1, -1), (.text("u"), 1, -1), (.text("b"), -1, 1),
    (.text("n"), 1, 1),
  ]

  let cardID: String
  let conversation: Conversation
  private(set) var picture: Picture
  /// The picture before each stroke. What was sent cannot be taken back.
  private var earlier: [Picture]
  private var pen: Picture.Point = Picture.Point(x: Picture.width / 2, y: Picture.height / 2)
  private var isPenDown: Bool = false
  private var isDragging: Bool = false

  init(for game: Game, in conversation: Conversation) {
    (cardID, self.conversation, picture, earlier) = (game.cardID, conversation, game.draft, [game.sent])
  }

  var cursor: (row: Int, column: Int) { (Self.origin.row + pen.y / 4, Self.origin.column + pen.x / 2) }

  mutating func apply(_ key: Key, ink: Int) {
    if let move = Self.moves.first(where: { $0.key == key }) {
      return go(to: Picture.Point(x: pen.x + move.x * Self.step, y: pen.y + move.y * Self.step), ink: ink)
    }
    switch key {
    case .text(" "): setPen(down: !isPenDown, ink: ink)
    case .text("z"), .backspace: (picture, isPenDown) = (earlier.count > 1 ? earlier.removeLast() : earlier[0], false)
    case .mouse(let row, let column, let isDown):
      if !isDragging { isPenDown = false }
      go(to: Picture.Point(x: (column - Self.origin.column) * 2, y: (row - Self.origin.row) * 4 + 2), ink: ink)
      if isDown != isDragging { setPen(down: isDown, ink: ink) }
      isDragging = isDown
    default: break
    }
  }

  func rows(for game: Game) -> [Row] {
    let left = game.ink - picture.dotCount
    let gauge = "\(Format.bar(Double(left) / Double(game.ink), width: 14)) \(left) ink"
    let hint =
      left > 0
      ? "Pen \(isPenDown ? "down" : "up"). y u b n move diagonally, and the mouse draws too."
      : "No ink is left. Each wrong guess gives you more."
    return [Row(" Draw: ") + Row(game.word, .strong) + Row("   \(gauge)")] + picture.framed.map { Row($0) } + [
      Row(" \(hint)", .faint)
    ]
  }

  private mutating func go(to point: Picture.Point, ink: Int) {
    if isPenDown { picture.draw(from: pen, to: point, ink: ink) }
    pen = point.clamped
  }

  private mutating func setPen(down: Bool, ink: Int) {
    isPenDown = down
    guard down else { return }
    earlier.append(picture)
    picture.draw(from: pen, to: pen, ink: ink)
  }
}
