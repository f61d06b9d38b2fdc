/// Letters of the Cyrillic, Greek and Armenian alphabets, in lower case, by the Latin ones that they or their capitals pass for.
private let lookAlikes: [Unicode.Scalar: Unicode.Scalar] = {
  let groups: [Unicode.Scalar: String] = [
    "a": "аαɑ", "b": "вьβ", "c": "сϲ", "d": "ԁ", "e": "еε", "g": "ɡց", "h": "нһհ", "i": "іιı", "j": "јϳ", "k": "кκ",
    "l": "ӏ", "m": "мμ", "n": "ηո", "o": "оοօ", "p": "рρ", "q": "ԛ", "s": "ѕ", "t": "тτ", "u": "υս", "v": "νѵ",
    "w": "ԝѡ", "x": "хχ", "y": "уүγ", "z": "ζ",
  ]
  return Dictionary(uniqueKeysWithValues: groups.flatMap { latin, others in others.unicodeScalars.map { ($0, latin) } })
}()

/// Greek capitals that pass for another Latin letter than their small forms do.
private let capitalLookAlikes: [Unicode.Scalar: Unicode.Scalar] = ["Η": "H", "Ν": "N", "Υ": "Y"]

extension StringProtocol {
  /// Equal for names that differ only in letter case, in what cannot be seen, or in letters that look alike.
  package var appearance: String {
    if utf8.allSatisfy({ (0x21..<0x7F).contains($0) }) { return lowercased() }
    let visible = unicodeScalars.filter { !$0.properties.isWhitespace && !$0.properties.isDefaultIgnorableCodePoint }
    let plain = visible.map { capitalLookAlikes[$0] ?? $0.unstyled }
    let letters = String(String.UnicodeScalarView(plain)).folded.unicodeScalars
    return String(String.UnicodeScalarView(letters.map { lookAlikes[$0] ?? $0 }))
  }

  /// Whether one word has letters of two alphabets that resemble each other.
  package var mixesAlphabets: Bool {
    let similar: Set<Substring> = ["LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE"]
    return split { !$0.isLetter }.contains { word in
      similar.intersection(word.unicodeScalars.compactMap { $0.properties.name?.prefix { $0 != " " } }).count > 1
    }
  }
}

extension Unicode.Scalar {
  /// A full-width or mathematical letter as the plain one, with which Unicode's name for it ends.
  fileprivate var unstyled: Unicode.Scalar {
    guard (0xFF21...0xFF5A).contains(value) || (0x1D400...0x1D6A3).contains(value), properties.isAlphabetic else {
      return self
    }
    return properties.name?.unicodeScalars.last ?? self
  }
}
