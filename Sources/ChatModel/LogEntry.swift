/// How much an entry matters, the gravest first.
package enum LogLevel: String, CaseIterable, Sendable {
  case error, warning, info, debug

  package static let expectation: String = "error, warning, info or debug"

  /// Whether a log at this level takes an entry of the other.
  package func admits(_ other: LogLevel) -> Bool {
    other == self || Self.allCases.prefix { $0 != self }.contains(other)
  }
}

/// One line of the log: the time, the level and the text, with a space between.
package struct LogEntry: Equatable, Sendable {
  /// Part of the text may be a peer's, who must not be able to flush the log with one line.
  private static let longestText: Int = 1000

  /// RFC 3339. Nil for what a library or a crash wrote, which counts as an error.
  package let time: String?
  package let level: LogLevel
  package let text: String

  package init(time: String?, level: LogLevel, text: String) {
    (self.time, self.level) = (time, level)
    self.text = String(String.UnicodeScalarView(text.printable.unicodeScalars.prefix(Self.longestText)))
  }

  package init(line: String) {
    let words = line.unicodeScalars.split(separator: " ", maxSplits: 2).map { String($0) }
    if words.count == 3, words[0].hasSuffix("Z"), let level = LogLevel(rawValue: words[1]) {
      self.init(time: words[0], level: level, text: words[2])
    } else {
      self.init(time: nil, level: .error, text: line)
    }
  }

  package var line: String { time.map { "\($0) \(level.rawValue) \(text)" } ?? text }
}
