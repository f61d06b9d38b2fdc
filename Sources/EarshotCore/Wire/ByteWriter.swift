/// Builds a byte string from the protocol's primitives.
package struct ByteWriter {
  package var bytes: [UInt8]

  package init(_ bytes: [UInt8] = []) { self.bytes = bytes }

  package mutating func byte(_ value: UInt8) { bytes.append(value) }

  package mutating func bool(_ value: Bool) { bytes.append(value ? 1 : 0) }

  /// Unsigned LEB128: seven bits a byte, low bits first.
  package mutating func varint(_ value: UInt64) {
    var rest = value
    while rest >= 0x80 {
      bytes.append(UInt8(truncatingIfNeeded: rest) | 0x80)
      rest >>= 7
    }
    bytes.append(UInt8(rest))
  }

  /// A varint for a count or offset, which is never negative.
  package mutating func int(_ value: Int) { varint(UInt64(value)) }

  /// The bytes alone, with no length.
  package mutating func raw(_ value: some Sequence<UInt8>) { bytes.append(contentsOf: value) }

  /// A length, then the bytes.
  package mutating func blob(_ value: some Collection<UInt8>) {
    int(value.count)
    raw(value)
  }

  package mutating func string(_ value: String) { blob(value.utf8) }

  /// A count, then the elements.
  package mutating func list<Elements: Collection>(
    _ elements: Elements, _ write: (inout ByteWriter, Elements.Element) -> Void
  ) {
    int(elements.count)
    for element in elements { write(&self, element) }
  }

  package static func varintSize(_ value: Int) -> Int { max(1, (Int.bitWidth - value.leadingZeroBitCount + 6) / 7) }
}
