/// What one member of a group tells another about a third.
package struct Introduction: Equatable, Sendable {
  package let key: [UInt8]
  package let name: DisplayName
  /// The third member's own number for the group.
  package let session: SessionID
  package let addresses: [LinkAddress]

  package init(key: [UInt8], name: DisplayName, session: SessionID, addresses: [LinkAddress]) {
    (self.key, self.name, self.session, self.addresses) = (key, name, session, addresses)
  }

  init(from reader: inout ByteReader) throws(EarshotError) {
    key = Array(try reader.raw(32))
    name = try DisplayName(try reader.string(atMost: Limits.nameBytes))
    session = try reader.varint()
    addresses = try reader.addresses()
  }

  func write(to writer: inout ByteWriter) {
    writer.raw(key)
    writer.string(name.text)
    writer.varint(session)
    writer.addresses(addresses)
  }
}
