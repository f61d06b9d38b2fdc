import EarshotCore

/// A URL in a line of text. It leads where it says, since what is shown is the address itself.
struct WebAddress {
  /// Terminals ignore longer ones.
  private static let mostBytes: Int = 2000

  let range: Range<String.Index>
  /// Printable ASCII alone, so that it cannot end the sequence that carries it.
  let uri: String

  static func all(in line: String) -> [WebAddress] {
    guard line.utf8.contains(UInt8(ascii: ":")) else { return [] }
    // Chinese and Japanese put no space between a URL and the next sentence. A backslash starts an escape of ours.
    let words = line.split { $0.isWhitespace || "<>\"\\`".contains($0) || !$0.isASCII && $0.isPunctuation }
    return words.compactMap { word in
      let start = word.indices.first { index in
        (word[index] == "h" || word[index] == "H")
          && ["http://", "https://"].contains(where: word[index...].prefix(8).lowercased().hasPrefix)
      }
      guard let start, case let text = trimmed(word[start...]), !text.hasSuffix("//") else { return nil }
      let uri = text.utf8.map {
        (0x21...0x7E).contains($0) ? String(Unicode.Scalar($0)) : "%" + Hex.encode([$0]).uppercased()
      }.joined()
      return uri.utf8.count > mostBytes ? nil : WebAddress(range: text.startIndex..<text.endIndex, uri: uri)
    }
  }

  /// Without the sentence's marks, and without a bracket that it has not opened.
  private static func trimmed(_ word: Substring) -> Substring {
    var text = word
    var surplus = word.count { ")]".contains($0) } - word.count { "([".contains($0) }
    while let last = text.last, ".,;:!?'".contains(last) || surplus > 0 && ")]".contains(last) {
      if ")]".contains(last) { surplus -= 1 }
      text.removeLast()
    }
    return text
  }
}
