/// A member's word that it has stored a log's messages up to an entry, in a form that others can pass on.
package struct SignedReceipt: Equatable, Sendable {
  package let position: LogPosition
  /// That entry's, so that the receipt holds for no other chain.
  package let hash: [UInt8]
  package let key: [UInt8]
  package var signature: [UInt8]

  package init(at position: LogPosition, hash: [UInt8], key: [UInt8], signature: [UInt8] = []) {
    (self.position, self.hash, self.key, self.signature) = (position, hash, key, signature)
  }

  package init(from reader: inout ByteReader) throws(EarshotError) {
    self.init(
      at: try LogPosition(from: &reader), hash: try reader.bytes(Size.hash), key: try reader.bytes(Size.key),
      signature: try reader.bytes(Size.signature))
  }

  package func write(to writer: inout ByteWriter) {
    position.write(to: &writer)
    writer.raw(hash + key + signature)
  }

  /// What the signature is of.
  package var statement: [UInt8] {
    var writer = ByteWriter(Array("room receipt\0".utf8))
    position.write(to: &writer)
    return writer.bytes + hash
  }
}
