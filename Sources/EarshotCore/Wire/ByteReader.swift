/// Reads what `ByteWriter` wrote. Bad input throws `protocolViolation`, and never traps.
package struct ByteReader {
  package private(set) var rest: ArraySlice<UInt8>

  package init(_ bytes: ArraySlice<UInt8>) { rest = bytes }
  package init(_ bytes: [UInt8]) { rest = bytes[...] }

  package var isAtEnd: Bool { rest.isEmpty }

  package mutating func byte() throws(EarshotError) -> UInt8 {
    guard let value = rest.popFirst() else { throw .violation("a field is cut short") }
    return value
  }

  package mutating func bool() throws(EarshotError) -> Bool { try byte() != 0 }

  package mutating func varint() throws(EarshotError) -> UInt64 {
    guard let value = try varintIfWhole() else { throw .violation("a number is cut short") }
    return value
  }

  /// Nil, with nothing consumed, if the bytes end inside the number.
  package mutating func varintIfWhole() throws(EarshotError) -> UInt64? {
    var value: UInt64 = 0
    var count = 0
    while count < rest.count {
      let byte = rest[rest.startIndex + count]
      guard count < 9 || byte <= 1 else { throw .violation("a number is too large") }
      value |= UInt64(byte & 0x7F) << (7 * count)
      count += 1
      if byte < 0x80 {
        rest = rest.dropFirst(count)
        return value
      }
    }
    return nil
  }

  /// The default bound leaves room to add two such numbers.
  package mutating func int(atMost limit: Int = .max / 4) throws(EarshotError) -> Int {
    guard let value = Int(exactly: try varint()), value <= limit else { throw .violation("a field is over its limit") }
    return value
  }

  package mutating func raw(_ count: Int) throws(EarshotError) -> ArraySlice<UInt8> {
    guard count <= rest.count else { throw .violation("a field is cut short") }
    defer { rest = rest.dropFirst(count) }
    return rest.prefix(count)
  }

  package mutating func blob(atMost limit: Int = .max) throws(EarshotError) -> [UInt8] {
    Array(try raw(int(atMost: limit)))
  }

  package mutating func string(atMost limit: Int = .max) throws(EarshotError) -> String {
    guard let text = String(validating: try raw(int(atMost: limit)), as: UTF8.self) else {
      throw .violation("a text is not UTF-8")
    }
    return text
  }

  package mutating func list<Element>(
    atMost limit: Int, _ read: (inout ByteReader) throws(EarshotError) -> Element
  ) throws(EarshotError) -> [Element] {
    var elements: [Element] = []
    for _ in 0..<(try int(atMost: limit)) { elements.append(try read(&self)) }
    return elements
  }
}

extension EarshotError {
  package static func violation(_ what: String) -> EarshotError {
    EarshotError(.protocolViolation, "the other side broke the protocol: \(what)")
  }
}
