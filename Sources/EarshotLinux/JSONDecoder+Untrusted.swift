import FoundationEssentials

extension JSONDecoder {
  /// As `decode`, for bytes from anybody. Swift 6.0's decoder crashes on a key that is no valid string.
  package func decodeUntrusted<Value: Decodable>(_ type: Value.Type, from bytes: [UInt8]) throws -> Value {
    #if compiler(<6.3)
      try checkKeys(in: bytes)
    #endif
    return try decode(type, from: Data(bytes))
  }

  /// Decodes each key that is not plain ASCII as a value, for which the decoder throws.
  private func checkKeys(in bytes: [UInt8]) throws {
    // With a NUL the decoder would take it for UTF-16.
    guard !bytes.contains(0) else {
      throw DecodingError.dataCorrupted(.init(codingPath: [], debugDescription: "The data is not UTF-8."))
    }
    var (opening, isEscaped, isPlain): (Int?, Bool, Bool) = (nil, false, true)
    for (index, byte) in bytes.enumerated() {
      guard byte == UInt8(ascii: "\""), !isEscaped else {
        isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
        isPlain = isPlain && !isEscaped && (0x20..<0x80).contains(byte)
        continue
      }
      if let opening, !isPlain, bytes[(index + 1)...].first(where: { $0 > 0x20 }) == UInt8(ascii: ":") {
        _ = try decode(String.self, from: Data(bytes[opening...index]))
      }
      (opening, isPlain) = (opening == nil ? index : nil, true)
    }
  }
}
