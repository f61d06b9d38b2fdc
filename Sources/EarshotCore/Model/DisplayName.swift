/// What a peer calls itself: 1 to 63 bytes of UTF-8. A label, never an identity.
public struct DisplayName: Hashable, Sendable, CustomStringConvertible {
  /// The name as it was given. A peer's name may hold control characters: see `String.printable`.
  public let text: String

  /// Throws `invalidArgument` for an empty or over-long name.
  public init(_ text: String) throws(EarshotError) {
    guard (1...Limits.nameBytes).contains(text.utf8.count) else {
      throw EarshotError(
        .invalidArgument, "a name must be 1 to \(Limits.nameBytes) bytes of UTF-8, and this one has \(text.utf8.count)")
    }
    self.text = text
  }

  /// The name, safe to print on a terminal.
  public var description: String { text.printable }
}
