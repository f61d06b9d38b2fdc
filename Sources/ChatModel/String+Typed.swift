extension StringProtocol {
  /// For comparing in any letter case. Strings already compare equal in either normal form.
  package var folded: String { uppercased().lowercased() }

  /// Without white space at either end.
  package var trimmed: String {
    var rest = drop(while: \.isWhitespace)
    while rest.last?.isWhitespace == true { rest = rest.dropLast() }
    return String(rest)
  }
}
