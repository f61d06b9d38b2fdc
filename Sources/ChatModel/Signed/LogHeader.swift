/// The start of the hash of a log's header.
package typealias LogID = [UInt8]

/// A log, up to and including an entry.
package struct LogPosition: Hashable, Sendable {
  package let log: LogID
  package let number: Int64

  package init(_ log: LogID, _ number: Int64) { (self.log, self.number) = (log, number) }

  package init(from reader: inout ByteReader) throws(EarshotError) {
    self.init(try reader.bytes(Size.name), try reader.counter())
  }

  package func write(to writer: inout ByteWriter) {
    writer.raw(log)
    writer.int(Int(number))
  }
}

/// Opens one author's chain of messages to one set of readers in a room.
package struct LogHeader: Equatable, Sendable {
  /// A member's ID and its epoch, in eight bytes. Whoever leaves and joins again is another reader.
  package static let readerBytes: Int = PeerID.byteCount + 8

  package let room: RoomID
  package let authorKey: [UInt8]
  package let nonce: String
  /// The author too.
  package let readers: [[UInt8]]

  package init(room: RoomID, authorKey: [UInt8], nonce: String, readers: [[UInt8]]) {
    (self.room, self.authorKey, self.nonce, self.readers) = (room, authorKey, nonce, readers)
  }

  package static func reader(_ id: PeerID, epoch: Int64) -> [UInt8] {
    id.bytes + withUnsafeBytes(of: epoch.bigEndian, Array.init)
  }

  package init?(decoding bytes: [UInt8]) {
    var reader = ByteReader(bytes)
    guard let room = try? RoomID(bytes: reader.bytes(RoomID.byteCount)), let key = try? reader.bytes(Size.key),
      let nonce = try? reader.string(atMost: Control.messageIDBytes),
      let readers = try? reader.list(
        atMost: Room.mostRosterEntries, { reader throws(EarshotError) in try reader.bytes(Self.readerBytes) })
    else { return nil }
    self.init(room: room, authorKey: key, nonce: nonce, readers: readers)
  }

  package var encoded: [UInt8] {
    var writer = ByteWriter(room.bytes + authorKey)
    writer.string(nonce)
    writer.list(readers) { $0.raw($1) }
    return writer.bytes
  }
}
