import CCurses

/// Makes the terminal's hyperlinks (OSC 8), of which ncurses knows nothing, by writing their text again over its own.
struct Hyperlinks {
  private var rows: [Row] = []

  /// Call it before the refresh. ncurses leaves a cell alone if its character stays, and the cell would keep its old link.
  func invalidate(for next: [Row], in window: CursesWindow?) {
    guard next != rows else { return }
    for (number, row) in rows.enumerated() where row.spans.contains(where: { $0.uri != nil }) {
      wredrawln(window, Int32(number), 1)
    }
  }

  /// What to send after the refresh. The rows fit the screen.
  mutating func sequence(for next: [Row]) -> String {
    defer { rows = next }
    guard next != rows else { return "" }
    var sequence = ""
    for (number, row) in next.enumerated() where row.spans.contains(where: { $0.uri != nil }) {
      var column = 0
      for span in row.spans {
        defer { column += Cells.width(of: span.text) }
        guard let uri = span.uri else { continue }
        // One ID makes the parts of a wrapped link light up together.
        sequence += "\u{1B}[\(number + 1);\(column + 1)H\u{1B}]8;id=\(UInt(bitPattern: uri.hashValue));\(uri)\u{1B}\\"
        sequence += "\(span.text)\u{1B}]8;;\u{1B}\\"
      }
    }
    // The cursor and the style go back to where ncurses has left them.
    return sequence.isEmpty ? "" : "\u{1B}7\u{1B}[0;4m\(sequence)\u{1B}8"
  }
}

extension Row.Span {
  fileprivate var uri: String? { if case .link(let uri) = style, !text.isEmpty { uri } else { nil } }
}
