import EarshotCore
import EarshotLinux
import EarshotSession
import FoundationEssentials

extension Session {
  /// Queues a value, as JSON, in a reliable message to the given peers or to all.
  @discardableResult
  public func send(encoding value: some Encodable, to peers: [PeerID]? = nil) async throws -> [PeerID: Receipt] {
    let bytes = try [UInt8](encoding: value)
    return if let peers { try await send(bytes, to: peers) } else { try await broadcast(bytes) }
  }
}

extension Message {
  /// The bytes as UTF-8, with U+FFFD for what is not. Use `printable` before it reaches a terminal.
  public var text: String { String(decoding: bytes, as: UTF8.self) }

  /// Reads what `Session.send(encoding:to:)` sent. Throws `DecodingError`.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value { try bytes.decode(type) }
}

extension [UInt8] {
  /// A value as JSON, for a context or an unreliable message.
  public init(encoding value: some Encodable) throws {
    self = try JSONEncoder().encode(value).withUnsafeBytes { Array($0) }
  }

  /// Reads what `init(encoding:)` made. Throws `DecodingError`.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try JSONDecoder().decodeUntrusted(type, from: self)
  }
}
