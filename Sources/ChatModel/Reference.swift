/// The body of a reply, an edit, a deletion or a reaction: which message it is about.
package struct Reference: Equatable, Sendable {
  /// Lets a member pass an entry on without its text.
  package struct Withdrawal: Equatable, Sendable {
    package let position: LogPosition
    package let signature: [UInt8]

    package init(of entry: SignedEntry) { (position, signature) = (entry.position, entry.signature) }

    fileprivate init(from reader: inout ByteReader) throws(EarshotError) {
      (position, signature) = (try LogPosition(from: &reader), try reader.bytes(Size.signature))
    }
  }

  /// A deletion lists them all.
  package static let mostEdits: Int = 255
  /// What a receiver adds to an ID that its sender has used before: a tilde and the start of a hash.
  package static let idSuffixBytes: Int = 17

  package let author: PeerID
  package let id: String
  /// Of one person's edits of a message, or reactions to it, the highest stands.
  package var revision: Int64 = 0
  /// For a deletion in a room: those of the message and of its edits.
  package var withdrawals: [Withdrawal] = []

  package init(author: PeerID, id: String) { (self.author, self.id) = (author, id) }

  package init(decoding bytes: [UInt8]) throws(EarshotError) {
    var reader = ByteReader(bytes)
    (author, id) = (try reader.peerID(), try reader.string(atMost: Control.messageIDBytes + Self.idSuffixBytes))
    (revision, withdrawals) = (try reader.counter(), try reader.list(atMost: Self.mostEdits + 1, Withdrawal.init))
  }

  package var encoded: [UInt8] {
    var writer = ByteWriter(author.bytes)
    writer.string(id)
    writer.int(Int(revision))
    writer.list(withdrawals) { writer, withdrawal in
      withdrawal.position.write(to: &writer)
      writer.raw(withdrawal.signature)
    }
    return writer.bytes
  }
}

extension String {
  /// Any one visible character will do, since the next Unicode will have emoji that ours lacks.
  package var isReaction: Bool { utf8.count <= 64 && count == 1 && printable == self && first?.isWhitespace == false }
}
