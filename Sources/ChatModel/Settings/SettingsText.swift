/// The text of a settings file, as people save and type it. Changing a value leaves the rest as it was.
package struct SettingsText {
  private struct Assignment {
    let key: SettingKey
    let value: String
    /// What follows the value, with the space before it.
    let comment: Substring
  }

  private static let closingQuotes: [Character: Character] = ["\"": "\"", "'": "'", "“": "”", "‘": "’"]
  private var lines: [String]
  private let lineEnding: String

  package init(_ text: String) {
    lineEnding = text.contains { $0 == "\r\n" } ? "\r\n" : "\n"
    lines = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).map(String.init)
    if lines.last == "" { lines.removeLast() }
  }

  package var bytes: [UInt8] { lines.flatMap { ($0 + lineEnding).utf8 } }

  /// Of two lines for one key, the later counts.
  package func apply(to settings: inout Settings) throws(EarshotError) {
    for (index, line) in lines.enumerated() {
      do throws(EarshotError) {
        if let assignment = try Self.parse(line) { try settings.set(assignment.key, to: assignment.value) }
      } catch {
        throw EarshotError(error.code, "line \(index + 1): \(error)")
      }
    }
  }

  package mutating func set(_ key: SettingKey, to value: String) {
    let assignment = "\(key.rawValue) = \(Self.quotedIfNeeded(value))"
    var isPresent = false
    for index in lines.indices {
      guard let old = try? Self.parse(lines[index]), old.key == key else { continue }
      lines[index] = assignment + old.comment
      isPresent = true
    }
    if !isPresent { lines.append(assignment) }
  }

  /// Nil for a blank line or a comment.
  private static func parse(_ line: String) throws(EarshotError) -> Assignment? {
    let content = line.trimmed
    if content.isEmpty || content.hasPrefix("#") { return nil }
    guard let sign = content.firstIndex(of: "=") else {
      throw EarshotError(.invalidArgument, "there is no \"=\"; write `key = value`, or start a comment with #")
    }
    let key = try SettingKey(typed: content[..<sign].trimmed)
    let rest = content[sign...].dropFirst().drop(while: \.isWhitespace)
    let (value, comment) = try splitValue(rest)
    return Assignment(key: key, value: value, comment: comment)
  }

  private static func splitValue(_ text: Substring) throws(EarshotError) -> (value: String, comment: Substring) {
    guard let closing = text.first.flatMap({ closingQuotes[$0] }) else {
      let end = text.indices.first { text[$0].isWhitespace && text[$0...].trimmed.hasPrefix("#") } ?? text.endIndex
      return text.hasPrefix("#") ? ("", " " + text) : (String(text[..<end]), text[end...])
    }
    var value = ""
    var rest = text.dropFirst()
    while let character = rest.popFirst() {
      if character == closing {
        guard rest.isEmpty || rest.trimmed.hasPrefix("#") else { break }
        // The next value may have no quotes to end it.
        return (value, rest.first?.isWhitespace == false ? " " + rest : rest)
      }
      let isEscape = character == "\\" && closing == "\"" && (rest.first == "\"" || rest.first == "\\")
      value.append(isEscape ? rest.removeFirst() : character)
    }
    throw EarshotError(.invalidArgument, "the quotes do not enclose the value; put one at each end, or none")
  }

  private static func quotedIfNeeded(_ value: String) -> String {
    if value.trimmed == value, (try? splitValue(value[...]))?.value == value { return value }
    return "\"\(value.map { $0 == "\"" || $0 == "\\" ? "\\\($0)" : "\($0)" }.joined())\""
  }
}
