import CCurses
import EarshotCore

/// Measures text in a terminal's cells, by the same table that ncurses uses.
enum Cells {
  /// All our text is UTF-8, whatever the user's locale says.
  static let hasLocale: Bool = setlocale(LC_CTYPE, "C.UTF-8") != nil || setlocale(LC_CTYPE, "") != nil

  static func width(of text: some StringProtocol) -> Int { text.unicodeScalars.reduce(0) { $0 + width(of: $1) } }

  static func width(of character: Character) -> Int { character.unicodeScalars.reduce(0) { $0 + width(of: $1) } }

  /// Printable, and without what joins or restyles emoji: terminals disagree on how wide the result is.
  static func displayable(_ text: some StringProtocol) -> String {
    if text.utf8.allSatisfy({ (0x20..<0x7F).contains($0) }) { return String(text) }
    var result = ""
    for scalar in String(text).replacing("\t", with: "    ").printable.unicodeScalars {
      switch scalar.value {
      case 0x200D, 0xFE0E, 0xFE0F, 0x20E3, 0x1F3FB...0x1F3FF, 0xE0020...0xE007F: continue
      default: result.unicodeScalars.append(hasLocale && wcwidth(wchar_t(scalar.value)) < 0 ? "\u{FFFD}" : scalar)
      }
    }
    return result
  }

  static func clipped(_ text: String, to limit: Int) -> String {
    guard width(of: text) > limit else { return text }
    return limit > 0 ? "\(start(of: text[...], within: limit - 1))…" : ""
  }

  static func padded(_ text: String, to count: Int) -> String {
    let fitting = clipped(text, to: count)
    return fitting + String(repeating: " ", count: max(count - width(of: fitting), 0))
  }

  /// Breaks one line, between words where it can. `first` is the width of the first row.
  static func wrapped(_ line: String, first: Int, then others: Int) -> [Substring] {
    var (rows, rest, limit) = ([Substring](), line[...], first)
    while case let fitting = start(of: rest, within: limit), fitting.endIndex < rest.endIndex {
      let gap = rest[...fitting.endIndex].lastIndex(of: " ").flatMap { width(of: rest[..<$0]) * 2 >= limit ? $0 : nil }
      let cut =
        gap.flatMap { $0 > rest.startIndex ? $0 : nil } ?? max(fitting.endIndex, rest.index(after: rest.startIndex))
      rows.append(rest[..<cut])
      (rest, limit) = (rest[cut...].trimmingPrefix(" "), others)
    }
    return rest.isEmpty && !rows.isEmpty ? rows : rows + [rest]
  }

  private static func start(of text: Substring, within limit: Int) -> Substring {
    var cells = 0
    return text.prefix { character in
      cells += width(of: character)
      return cells <= limit
    }
  }

  private static func width(of scalar: Unicode.Scalar) -> Int {
    guard !scalar.isASCII, hasLocale else { return 1 }
    let cells = Int(wcwidth(wchar_t(scalar.value)))
    return cells < 0 ? 1 : cells
  }
}

extension StringProtocol {
  /// By bytes, since comparing a character sorts its marks, which takes time by the square of their number.
  var lines: [String] {
    let parts = Array(utf8).split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    return parts.enumerated().map { index, line in
      String(
        decoding: index < parts.count - 1 && line.last == UInt8(ascii: "\r") ? line.dropLast() : line, as: UTF8.self)
    }
  }
}
