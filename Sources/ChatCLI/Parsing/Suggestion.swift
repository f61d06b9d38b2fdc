/// Guesses what a mistyped word was meant to be.
enum Suggestion {
  /// A question to put before the general remedy; empty if nothing is close.
  static func hint(for typed: String, among words: [String], prefix: String = "") -> String {
    let wanted = Array(typed.lowercased().prefix(40))
    let scored = words.map {
      (word: $0, cost: wanted.count > 2 && $0.hasPrefix(String(wanted)) ? 1 : distance(wanted, Array($0)))
    }
    guard let best = scored.min(by: { $0.cost < $1.cost }), best.cost <= max(1, wanted.count / 3) else { return "" }
    return "did you mean \(prefix)\(best.word)? "
  }

  /// A letter that is missing, extra, changed or out of place counts one.
  private static func distance(_ one: [Character], _ other: [Character]) -> Int {
    let changes = one.difference(from: other)
    return max(changes.insertions.count, changes.removals.count)
  }
}
