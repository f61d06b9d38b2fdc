import ChatControl
import Glibc

/// Shows one text after another: in place on a terminal, and otherwise with a blank line between.
struct LiveView {
  private var hasDrawn: Bool = false

  mutating func show(_ text: String) throws(Failure) {
    defer { hasDrawn = true }
    var size = winsize()
    guard ioctl(1, UInt(TIOCGWINSZ), &size) == 0, size.ws_row > 2, size.ws_col > 1 else {
      return try Console.print(hasDrawn ? "\n\(text)" : text)
    }
    // Clearing the whole screen flickers, and many terminals add it to their scrollback each time.
    let rows = Self.rows(of: text, width: Int(size.ws_col), height: Int(size.ws_row) - 1)
    let drawing = rows.map { "\u{1B}[2K\($0)\n" }.joined()
    try Console.print("\u{1B}[H\(hasDrawn ? "" : "\u{1B}[2J")\(drawing)\u{1B}[J", terminator: "")
  }

  /// Wraps long lines, between words where it can, and says how much does not fit.
  static func rows(of text: String, width: Int, height: Int) -> [String] {
    let rows = text.split(separator: "\n", omittingEmptySubsequences: false).flatMap { wrap($0, at: width) }
    guard rows.count > height else { return rows }
    return rows.prefix(height - 1) + [String("(\(rows.count - height + 1) more lines)".prefix(width))]
  }

  private static func wrap(_ line: Substring, at width: Int) -> [String] {
    var (rows, rest, indent) = ([String](), line, "")
    while indent.count + Format.width(of: String(rest)) > width {
      var cells = indent.count
      let fitting = rest.prefix { character in
        cells += Format.width(of: String(character))
        return cells <= width
      }
      let gap = rest[...fitting.endIndex].lastIndex(of: " ").flatMap { $0 > rest.startIndex ? $0 : nil }
      let cut = gap ?? max(fitting.endIndex, rest.index(after: rest.startIndex))
      rows.append(indent + rest[..<cut])
      (rest, indent) = (rest[cut...].drop { $0 == " " }, width > 20 ? "      " : "")
    }
    return rows + [indent + rest]
  }
}
