/// One link of a log's chain, as its author has signed it and as any member passes it on.
package struct SignedEntry: Equatable, Sendable {
  private static let headerBytes: Int = 16 << 10

  /// Counts from 1. With 0 the entry is in no log, and only its author can deliver it.
  package var position: LogPosition
  /// The hash of the entry before; for the first, the log's encoded header.
  package var previous: [UInt8]
  /// The author has cancelled it. `content` is then the hash of what it was, which keeps the chain whole.
  package var isWithdrawn: Bool = false
  package var content: [UInt8]
  package var signature: [UInt8] = []
  /// As `Item.age`. It grows on the way, so it is not signed.
  package var age: Int64 = 0

  package init(at position: LogPosition, after previous: [UInt8], content: [UInt8]) {
    (self.position, self.previous, self.content) = (position, previous, content)
  }

  package init(unlogged item: Item) {
    self.init(at: LogPosition(LogID(repeating: 0, count: Size.name), 0), after: [], content: EntryContent(item).encoded)
  }

  package init(from reader: inout ByteReader) throws(EarshotError) {
    position = try LogPosition(from: &reader)
    previous = try reader.blob(atMost: position.number == 1 ? Self.headerBytes : Size.hash)
    isWithdrawn = try reader.bool()
    content = try reader.blob(atMost: isWithdrawn ? Size.hash : 2 * Control.messageBytes)
    signature = try reader.blob(atMost: Size.signature)
  }

  package func write(to writer: inout ByteWriter) {
    position.write(to: &writer)
    writer.blob(previous)
    writer.bool(isWithdrawn)
    writer.blob(content)
    writer.blob(signature)
  }

  /// It is the same once the entry is withdrawn.
  package func hash(by cryptography: any Cryptography) -> [UInt8] {
    var writer = ByteWriter()
    position.write(to: &writer)
    writer.blob(previous)
    writer.raw(isWithdrawn ? content : cryptography.sha256(content))
    return cryptography.sha256(writer.bytes)
  }

  /// With no content, and the signature that its author has given for that.
  package func withdrawn(by cryptography: any Cryptography, signature: (_ statement: [UInt8]) -> [UInt8]) -> SignedEntry
  {
    var entry = self
    if !isWithdrawn { (entry.content, entry.isWithdrawn) = (cryptography.sha256(content), true) }
    entry.signature = signature(entry.statement(hash: entry.hash(by: cryptography)))
    return entry
  }

  /// What the signature is of.
  package func statement(hash: [UInt8]) -> [UInt8] { (isWithdrawn ? "room withdrawal\0" : "room entry\0").utf8 + hash }
}

/// What an entry says.
package struct EntryContent: Equatable, Sendable {
  /// A message that the author had before it wrote this one.
  package struct Citation: Hashable, Sendable {
    package let author: PeerID
    package let position: LogPosition
    /// Those of the citing log's readers, by their place in its header, who may not read it and so see no gap.
    package let outsiders: [Int]

    package init(author: PeerID, position: LogPosition, outsiders: [Int] = []) {
      (self.author, self.position, self.outsiders) = (author, position, outsiders)
    }
  }

  package static let mostCitations: Int = 64

  /// It has no room.
  package private(set) var item: Item
  /// If it is not that of `item`, this is a `FileNote` or from a later release.
  package let kindNumber: UInt8
  package let citations: [Citation]

  package init(_ item: Item, as kind: UInt8? = nil, citing citations: [Citation] = []) {
    (self.item, kindNumber, self.citations) = (item, kind ?? item.kind.number, citations)
  }

  package init(decoding bytes: [UInt8]) throws(EarshotError) {
    var reader = ByteReader(bytes)
    item = Item(id: try reader.string(atMost: Control.messageIDBytes))
    kindNumber = try reader.byte()
    item.kind = Item.Kind(number: kindNumber) ?? .text
    (item.text, item.body) = (try reader.string(atMost: Control.messageBytes), try reader.blob())
    item.clock = try reader.counter()
    citations = try reader.list(atMost: Self.mostCitations) { reader throws(EarshotError) in
      Citation(
        author: try reader.peerID(), position: try LogPosition(from: &reader),
        outsiders: try reader.list(atMost: Room.mostRosterEntries) { reader throws(EarshotError) in try reader.int() })
    }
  }

  package var isOfKnownKind: Bool { kindNumber == item.kind.number && item.kind.isContent }

  package var encoded: [UInt8] {
    var writer = ByteWriter()
    writer.string(item.id)
    writer.byte(kindNumber)
    writer.string(item.sentText)
    writer.blob(item.body)
    writer.int(Int(item.clock))
    writer.list(citations) { writer, citation in
      writer.raw(citation.author.bytes)
      citation.position.write(to: &writer)
      writer.list(citation.outsiders) { $0.int($1) }
    }
    return writer.bytes
  }
}
