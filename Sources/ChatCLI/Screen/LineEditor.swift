/// The text being typed, and what was typed before.
struct LineEditor {
  private static let rememberedLines: Int = 200
  /// Only so much around the cursor is laid out, however long a paste was.
  private static let visibleCharacters: Int = 2000

  /// The text before the cursor, and after it.
  var head: String = ""
  private(set) var tail: String = ""
  private var history: [String] = []
  /// While going through the history: where we are, and what was being typed.
  private var recall: (index: Int, draft: String)?

  var text: String {
    get { head + tail }
    set { (head, tail, recall) = (newValue, "", nil) }
  }

  var isEmpty: Bool { head.isEmpty && tail.isEmpty }

  mutating func take() -> String {
    let line = text
    if !line.isEmpty, line != history.last { history = history.suffix(Self.rememberedLines) + [line] }
    text = ""
    return line
  }

  mutating func apply(_ key: Key) {
    switch key {
    case .text(let text): head += text
    case .paste(let text): head += text.hasSuffix("\n") ? text.dropLast() : text[...]
    case .alt("\r"), .alt("\n"): head += "\n"
    case .backspace: _ = head.popLast()
    case .delete, .control("d"): tail = String(tail.dropFirst())
    case .left, .control("b"): moveLeft(1)
    case .right, .control("f"): moveRight(1)
    case .alt("b"): moveLeft(Self.wordLength(head.reversed()))
    case .alt("f"): moveRight(Self.wordLength(tail))
    case .home, .control("a"): (head, tail) = ("", text)
    case .end, .control("e"): (head, tail) = (text, "")
    case .control("u"): head = ""
    case .control("k"): tail = ""
    case .control("w"), .alt("\u{7F}"): head.removeLast(Self.wordLength(head.reversed()))
    case .up: step(by: -1)
    case .down: step(by: 1)
    default: break
    }
  }

  /// At most `height` rows around the cursor.
  func layout(width: Int, height: Int) -> (rows: [String], cursor: (row: Int, column: Int)) {
    var (rows, column) = ([""], 0)
    func place(_ text: Substring) {
      for character in text {
        for shown in character == "\n" ? "\n" : Cells.displayable(String(character)) {
          let cells = shown == "\n" ? 0 : Cells.width(of: shown)
          if shown == "\n" || column + cells > width { (rows, column) = (rows + [""], 0) }
          if shown != "\n" { rows[rows.count - 1].append(shown) }
          column += cells
        }
      }
    }
    place(head.suffix(Self.visibleCharacters))
    if column >= width { (rows, column) = (rows + [""], 0) }
    let cursor = (row: rows.count - 1, column: column)
    place(tail.prefix(Self.visibleCharacters))
    let first = max(min(cursor.row - height / 2, rows.count - height), 0)
    return (Array(rows.dropFirst(first).prefix(height)), (cursor.row - first, cursor.column))
  }

  private mutating func moveLeft(_ count: Int) {
    (head, tail) = (String(head.dropLast(count)), head.suffix(count) + tail)
  }

  private mutating func moveRight(_ count: Int) {
    (head, tail) = (head + tail.prefix(count), String(tail.dropFirst(count)))
  }

  private mutating func step(by offset: Int) {
    let (index, draft) = ((recall?.index ?? history.count) + offset, recall?.draft ?? text)
    guard (0...history.count).contains(index) else { return }
    text = index < history.count ? history[index] : draft
    recall = index < history.count ? (index, draft) : nil
  }

  private static func wordLength(_ characters: some Collection<Character>) -> Int {
    let gap = characters.prefix(while: \.isWhitespace).count
    return gap + characters.dropFirst(gap).prefix { !$0.isWhitespace }.count
  }
}
