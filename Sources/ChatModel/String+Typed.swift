extension StringProtocol {
  /// For comparing in any letter case. Strings already compare equal in either normal form.
  package var folded: String { uppercased().lowercased() }

  /// Equal for names that differ only in letter case, or in what cannot be seen.
  package var appearance: String {
    if utf8.allSatisfy({ (0x21..<0x7F).contains($0) }) { return lowercased() }
    let visible = unicodeScalars.filter { !$0.properties.isWhitespace && !$0.properties.isDefaultIgnorableCodePoint }
    return String(String.UnicodeScalarView(visible)).folded
  }

  /// Without white space at either end.
  package var trimmed: String {
    var rest = drop(while: \.isWhitespace)
    while rest.last?.isWhitespace == true { rest = rest.dropLast() }
    return String(rest)
  }
}
