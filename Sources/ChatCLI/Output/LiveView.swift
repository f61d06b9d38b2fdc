import ChatModel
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
    let indent = width > 20 ? "      " : ""
    return Cells.wrapped(String(line), first: width, then: width - indent.count).enumerated()
      .map { $0 == 0 ? $1 : indent + $1.drop { $0 == " " } }.map(String.init)
  }
}
