/// Names a file or folder for a room, and lets a copy from any member be checked.
package struct RoomFile: Hashable, Sendable {
  package static let idBytes: Int = 8

  /// Random.
  package let id: [UInt8]
  /// `Resource.contentHash`.
  package let hash: [UInt8]
  /// The one that offers it, whose readers alone may have it.
  package let log: LogID

  package init(id: [UInt8], hash: [UInt8], log: LogID) { (self.id, self.hash, self.log) = (id, hash, log) }

  package init?(decoding bytes: some Collection<UInt8>) {
    guard bytes.count == Self.idBytes + Size.hash + Size.name else { return nil }
    let hash = bytes.dropFirst(Self.idBytes).prefix(Size.hash)
    self.init(id: Array(bytes.prefix(Self.idBytes)), hash: Array(hash), log: Array(bytes.suffix(Size.name)))
  }

  package var encoded: [UInt8] { id + hash + log }

  /// The same whoever brings the file, so that one member's part can be resumed from another.
  package static func transferID(
    of id: [UInt8], from author: PeerID, to recipient: PeerID, by cryptography: any Cryptography
  )
    -> String
  {
    Hex.encode(cryptography.sha256(id + author.bytes + recipient.bytes).prefix(6))
  }
}

/// What a log says of files. It travels as an entry's content, and has no place in the history.
package enum FileNote: Equatable, Sendable {
  package enum Outcome: UInt8, Sendable {
    case saved, declined, failed
  }

  case offer(RoomFile, name: String, size: Int, entries: Int)
  /// The writer's side of this transfer has ended.
  case end(transfer: String, Outcome)

  private static let (offerKind, endKind): (UInt8, UInt8) = (6, 7)

  package init?(_ content: EntryContent) {
    var reader = ByteReader(content.item.body)
    if content.kindNumber == Self.endKind, let outcome = try? Outcome(rawValue: reader.byte()) {
      self = .end(transfer: content.item.id, outcome)
    } else if content.kindNumber == Self.offerKind, let file = try? RoomFile(decoding: reader.blob()),
      let size = try? reader.int(), let entries = try? reader.int(atMost: Transfer.mostEntries)
    {
      self = .offer(file, name: content.item.text, size: size, entries: entries)
    } else {
      return nil
    }
  }

  package var content: EntryContent {
    switch self {
    case .end(let transfer, let outcome):
      return EntryContent(Item(id: transfer, body: [outcome.rawValue]), as: Self.endKind)
    case .offer(let file, let name, let size, let entries):
      var writer = ByteWriter()
      writer.blob(file.encoded)
      writer.int(size)
      writer.int(entries)
      return EntryContent(Item(id: "", text: name, body: writer.bytes), as: Self.offerKind)
    }
  }
}
