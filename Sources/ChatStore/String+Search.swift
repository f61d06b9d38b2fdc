import CUnicode
import Glibc

extension String {
  /// Accents, and the vowel points that Hebrew and Arabic usually leave out. Other scripts' marks are letters.
  private static let ignoredMarks: [ClosedRange<UInt32>] = [
    0x0300...0x036F, 0x0591...0x05C7, 0x064B...0x065F, 0x1AB0...0x1AFF, 0x1DC0...0x1DFF, 0xFE00...0xFE0F,
  ]
  /// Unicode does not count a stroke as an accent.
  private static let plainLetters: [Unicode.Scalar: Unicode.Scalar] = [
    "đ": "d", "ø": "o", "ł": "l", "ħ": "h", "ı": "i",
  ]

  /// The text without letter case, accents and variant forms, for searching. It is stored, so it must not change.
  var searchable: String {
    if isPlainASCII { return lowercased() }
    // Sorting a run of marks takes time by the square of its length.
    let tame = utf8.count <= 1024 ? self : String(String.UnicodeScalarView(flatMap { $0.unicodeScalars.prefix(32) }))
    let decomposed = tame.mapped(UTF8PROC_DECOMPOSE.rawValue | UTF8PROC_COMPAT.rawValue | UTF8PROC_CASEFOLD.rawValue)
    var bare = ""
    for scalar in decomposed.unicodeScalars {
      if scalar.value >= 0x300, scalar.properties.generalCategory == .nonspacingMark,
        Self.ignoredMarks.contains(where: { $0.contains(scalar.value) })
      {
        continue
      }
      bare.unicodeScalars.append(scalar.isASCII ? (scalar == "\0" ? " " : scalar) : Self.plainLetters[scalar] ?? scalar)
    }
    return bare.mapped(UTF8PROC_COMPOSE.rawValue)
  }

  /// Whether it holds the name as a word of its own, in any letter case and with any accents.
  package func mentions(_ name: String) -> Bool {
    let (text, wanted) = (Array(searchable.unicodeScalars), Array(name.searchable.unicodeScalars))
    // Scripts with no letter case mostly put no space between words.
    func isPartOfWord(_ index: Int) -> Bool {
      text.indices.contains(index) && (text[index].properties.isCased || ("0"..."9").contains(text[index]))
    }
    return !wanted.isEmpty
      && text.indices.contains {
        text[$0] == wanted[0] && !isPartOfWord($0 - 1) && !isPartOfWord($0 + wanted.count)
          && text[$0...].starts(with: wanted)
      }
  }

  /// Nil where SQLite's own `lower` gives the `searchable` form, so that it need not be stored.
  var searchColumn: String? { isPlainASCII ? nil : searchable }

  private var isPlainASCII: Bool { utf8.allSatisfy { (1..<0x80).contains($0) } }

  private func mapped(_ options: UInt32) -> String {
    var result: UnsafeMutablePointer<UInt8>?
    defer { free(result) }
    let count = utf8proc_map(Array(utf8) + [0], utf8.count, &result, utf8proc_option_t(options))
    return count < 0 ? self : String(decoding: UnsafeBufferPointer(start: result, count: count), as: UTF8.self)
  }
}
