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

  /// Insertions, deletions, changes and swaps of neighbours count one each.
  private static func distance(_ one: [Character], _ other: [Character]) -> Int {
    var rows = [Array(0...other.count)]
    for (i, letter) in one.enumerated() {
      var row = [i + 1]
      for (j, rival) in other.enumerated() {
        var cost = min(rows[i][j + 1] + 1, row[j] + 1, rows[i][j] + (letter == rival ? 0 : 1))
        if i > 0, j > 0, letter == other[j - 1], one[i - 1] == rival { cost = min(cost, rows[i - 1][j - 1] + 1) }
        row.append(cost)
      }
      rows.append(row)
    }
    return rows[one.count][other.count]
  }
}
