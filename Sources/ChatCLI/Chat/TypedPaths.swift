import ChatModel
import EarshotLinux
import Glibc

/// Paths as people type them, and as terminals write the files that are dragged into them.
enum TypedPaths {
  /// One path, and the same with what was quoted kept from acting as a wildcard.
  struct Word: Equatable {
    var text: String = ""
    var pattern: String = ""
  }

  /// Longer lines are not looked at unless they follow `/file`.
  private static let droppedBytes: Int = 64 << 10

  /// Absolute paths, all of which exist.
  static func resolve(_ typed: String) throws(Failure) -> [String] {
    if exists(typed.expandingHome) { return [try SendFileCommand.absolute(typed.expandingHome)] }
    var paths: [String] = []
    for word in try words(in: typed) {
      let path = try local(word.text) ?? word.text.expandingHome
      let found = exists(path) ? [path] : matches(of: word.pattern)
      guard !found.isEmpty else {
        throw Failure(.usage, "there is no file \"\(path)\"; Tab completes a path, and quotes keep spaces in one")
      }
      for match in found { paths.append(try SendFileCommand.absolute(match)) }
    }
    return paths
  }

  /// Nil unless the line is nothing but whole paths of things that exist.
  static func dropped(in line: String) -> [String]? {
    guard line.utf8.count <= droppedBytes, case let typed = line.trimmed else { return nil }
    func isWhole(_ text: Substring) -> Bool {
      // With one slash it may be a command, and with two at the start a message.
      text.hasPrefix("file://") || text.hasPrefix("~/")
        || text.hasPrefix("/") && text.split(separator: "/").count > 1 && !text.hasPrefix("//")
    }
    guard isWhole(typed.drop { "'\"".contains($0) }.prefix { !$0.isWhitespace }) else { return nil }
    guard exists(typed.expandingHome) || (try? words(in: typed))?.allSatisfy({ isWhole($0.text[...]) }) == true else {
      return nil
    }
    return try? resolve(typed)
  }

  /// Splits as a shell does.
  static func words(in typed: String) throws(Failure) -> [Word] {
    var (words, rest): ([Word], Substring.UnicodeScalarView) = ([], typed[...].unicodeScalars)
    while let start = rest.firstIndex(where: { !isSpace($0) }) {
      rest = rest[start...]
      words.append(try takeWord(from: &rest))
    }
    return words
  }

  /// Nil if it is no `file:` URI.
  static func local(_ uri: String) throws(Failure) -> String? {
    guard uri.utf8.starts(with: "file://".utf8) else { return nil }
    // File managers name this machine there, or nothing.
    var rest = uri.utf8.dropFirst("file://".count).drop { $0 != .slash }
    var bytes: [UInt8] = []
    while let byte = rest.popFirst() {
      let escaped = byte == UInt8(ascii: "%") ? Hex.decode(String(decoding: rest.prefix(2), as: UTF8.self))?.first : nil
      if escaped != nil { rest = rest.dropFirst(2) }
      bytes.append(escaped ?? byte)
    }
    guard !bytes.contains(0) else { throw Failure(.usage, "no path holds %00; drag the file in again") }
    return String(fileSystemBytes: bytes)
  }

  private static func takeWord(from rest: inout Substring.UnicodeScalarView) throws(Failure) -> Word {
    // A URI may hold an apostrophe as it is.
    let isURI = rest.starts(with: "file://".unicodeScalars)
    var (word, quote): (Word, Unicode.Scalar?) = (Word(), nil)
    func add(_ scalar: Unicode.Scalar, isLiteral: Bool) {
      word.text.unicodeScalars.append(scalar)
      word.pattern += (isLiteral && "*?[\\".unicodeScalars.contains(scalar) ? "\\" : "") + String(scalar)
    }
    while let scalar = rest.popFirst(), quote != nil || !isSpace(scalar) {
      switch (scalar, quote) {
      case _ where isURI: add(scalar, isLiteral: true)
      case ("'", nil), ("\"", nil): quote = scalar
      case _ where scalar == quote: quote = nil
      case ("\\", nil): add(rest.popFirst() ?? scalar, isLiteral: true)
      case ("\\", "\"") where rest.first.map("\"\\$`".unicodeScalars.contains) == true:
        add(rest.removeFirst(), isLiteral: true)
      default: add(scalar, isLiteral: quote != nil)
      }
    }
    if let quote { throw Failure(.usage, "a \(quote) is not closed; close it, or write \\\(quote) for one in a name") }
    return word
  }

  private static func isSpace(_ scalar: Unicode.Scalar) -> Bool { scalar.isASCII && scalar.properties.isWhitespace }

  private static func exists(_ path: String) -> Bool {
    !path.utf8.contains(0) && access((path.fileSystemBytes + [0]).map(CChar.init(bitPattern:)), F_OK) == 0
  }

  private static func matches(of pattern: String) -> [String] {
    var found = glob_t()
    defer { globfree(&found) }
    guard !pattern.utf8.contains(0), glob(pattern.expandingHome, 0, nil, &found) == 0 else { return [] }
    return (0..<Int(found.gl_pathc)).compactMap { found.gl_pathv[$0] }.map {
      String(fileSystemBytes: Array(UnsafeRawBufferPointer(start: $0, count: strlen($0))))
    }
  }
}

extension String {
  /// No shell has seen what is typed in the chat.
  var expandingHome: String { self == "~" || hasPrefix("~/") ? Environment.home + dropFirst() : self }
}
