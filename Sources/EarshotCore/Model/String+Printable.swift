extension String {
  /// The text on one line, with whatever could steer a terminal or reorder a line written out as an escape.
  public var printable: String {
    guard unicodeScalars.contains(where: \.steersDisplay) else { return self }
    var result = ""
    for scalar in unicodeScalars {
      switch scalar {
      case "\n": result += "\\n"
      case "\r": result += "\\r"
      case "\t": result += "\\t"
      case _ where scalar.steersDisplay: result += "\\u{\(String(scalar.value, radix: 16))}"
      default: result.unicodeScalars.append(scalar)
      }
    }
    return result
  }

  /// The longest start of the text that has at most `limit` bytes and splits no code point.
  package func clipped(toBytes limit: Int) -> String {
    var count = 0
    return String(
      unicodeScalars.prefix { scalar in
        count += UTF8.width(scalar)
        return count <= limit
      })
  }
}

extension Unicode.Scalar {
  /// C0 and C1 controls, line and paragraph separators, and bidirectional overrides and isolates.
  package var steersDisplay: Bool {
    switch value {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: false
    }
  }
}
