/// What members tell each other about one member of a room.
package struct RosterEntry: Equatable, Sendable {
  package let id: PeerID
  package let name: String
  package let epoch: Int64
  package let addresses: [LinkAddress]
  package var inviter: PeerID?

  package init(id: PeerID, name: String, epoch: Int64, addresses: [LinkAddress] = [], inviter: PeerID? = nil) {
    (self.id, self.name, self.epoch, self.addresses, self.inviter) = (id, name, epoch, addresses, inviter)
  }

  init(from reader: inout ByteReader) throws(EarshotError) {
    self.init(
      id: try reader.peerID(), name: try DisplayName(reader.string()).text,
      epoch: try reader.counter(), addresses: try reader.addresses())
  }

  func write(to writer: inout ByteWriter) {
    writer.raw(id.bytes)
    writer.string(name)
    writer.int(Int(epoch))
    writer.addresses(addresses)
  }
}

extension [RosterEntry] {
  /// Reads the body of a `leave`. A malformed one has no entries.
  package init(decoding bytes: [UInt8]) {
    var reader = ByteReader(bytes)
    self = (try? Self(from: &reader)) ?? []
  }

  /// The inviters follow the list, where the first release skips them.
  init(from reader: inout ByteReader) throws(EarshotError) {
    self = try reader.list(atMost: Room.mostRosterEntries, RosterEntry.init)
    for index in indices { self[index].inviter = try? PeerID(bytes: reader.blob()) }
  }

  package var encoded: [UInt8] {
    var writer = ByteWriter()
    writer.list(self) { $1.write(to: &$0) }
    for entry in self { writer.blob(entry.inviter?.bytes ?? []) }
    return writer.bytes
  }

  /// Equal for two members exactly when they agree on who is in.
  package func digest(by sha256: ([UInt8]) -> [UInt8]) -> [UInt8] {
    var writer = ByteWriter()
    for entry in sorted(by: { $0.id < $1.id }) where entry.epoch % 2 == 1 {
      writer.raw(entry.id.bytes)
      writer.int(Int(entry.epoch))
    }
    return [UInt8](sha256(writer.bytes).prefix(16))
  }
}
