extension PeerID: Codable, CodingKeyRepresentable {
  /// Reads the 32 digits of `description`.
  public init(from decoder: any Decoder) throws {
    self = try decoder.parseText { text throws(EarshotError) in
      guard let id = PeerID(text) else { throw EarshotError(.invalidArgument, "a peer's ID has 32 hexadecimal digits") }
      return id
    }
  }

  /// Writes `description`.
  public func encode(to encoder: any Encoder) throws { try description.encode(to: encoder) }

  /// So that a dictionary by ID becomes an object.
  public var codingKey: any CodingKey { description.codingKey }

  /// Reads what `codingKey` gave.
  public init?(codingKey: some CodingKey) { self.init(codingKey.stringValue) }
}

extension DisplayName: Codable {
  /// Reads a text, and refuses one that `init(_:)` would.
  public init(from decoder: any Decoder) throws { self = try decoder.parseText(Self.init(_:)) }

  /// Writes `text`.
  public func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }
}

extension Decoder {
  fileprivate func parseText<Value>(_ parse: (String) throws(EarshotError) -> Value) throws -> Value {
    let text = try String(from: self)
    do {
      return try parse(text)
    } catch {
      throw DecodingError.dataCorrupted(DecodingError.Context(codingPath: codingPath, debugDescription: error.message))
    }
  }
}
