/// What members say to each other to carry a room's logs and admin actions: see docs/room-protocol.md.
package enum LogRecord: Equatable, Sendable {
  /// With `wantsAnswer` it is from its author's outbox, and is answered as an item is.
  case entry(SignedEntry, wantsAnswer: Bool)
  case summary(LogSummary)
  case heads([LogHead])
  /// Send what follows each of these.
  case want([LogPosition])
  case receipt(SignedReceipt)
  case action(AdminAction)
  /// Asks after the file with this `RoomFile.id`, or for it.
  case fileQuery([UInt8], author: PeerID, wantsOffer: Bool)
  /// For the asker's transfer: 0 if the sender has the file, 1 if it is getting it, more if it waits for a neighbour who
  /// is, and nil if it has failed to send it.
  case fileState(String, hops: Int?)

  package static let mostPositions: Int = 1024
  static let types: ClosedRange<UInt64> = 12...19

  init(type: UInt64, from reader: inout ByteReader) throws(EarshotError) {
    self =
      switch type {
      case 12: try Self.entry(from: &reader)
      case 13: .summary(try LogSummary(from: &reader))
      case 14: .heads(try reader.list(atMost: Self.mostPositions, LogHead.init))
      case 15: .want(try reader.list(atMost: Self.mostPositions, LogPosition.init))
      case 16: .receipt(try SignedReceipt(from: &reader))
      case 17: .action(try AdminAction(from: &reader))
      case 18:
        .fileQuery(try reader.bytes(RoomFile.idBytes), author: try reader.peerID(), wantsOffer: try reader.bool())
      default:
        .fileState(
          try reader.string(atMost: Control.messageIDBytes), hops: reader.isAtEnd ? nil : Int(try reader.byte()))
      }
  }

  private static func entry(from reader: inout ByteReader) throws(EarshotError) -> LogRecord {
    var entry = try SignedEntry(from: &reader)
    let wantsAnswer = try reader.bool()
    entry.age = reader.age()
    return .entry(entry, wantsAnswer: wantsAnswer)
  }

  /// Returns the record's type.
  func write(to writer: inout ByteWriter) -> UInt64 {
    switch self {
    case .entry(let entry, let wantsAnswer):
      entry.write(to: &writer)
      writer.bool(wantsAnswer)
      writer.age(entry.age)
      return 12
    case .summary(let summary):
      summary.write(to: &writer)
      return 13
    case .heads(let heads):
      writer.list(heads) { $1.write(to: &$0) }
      return 14
    case .want(let positions):
      writer.list(positions) { $1.write(to: &$0) }
      return 15
    case .receipt(let receipt):
      receipt.write(to: &writer)
      return 16
    case .action(let action):
      writer.raw(action.encoded)
      return 17
    case .fileQuery(let id, let author, let wantsOffer):
      writer.raw(id + author.bytes)
      writer.bool(wantsOffer)
      return 18
    case .fileState(let transfer, let hops):
      writer.string(transfer)
      if let hops { writer.byte(UInt8(clamping: hops)) }
      return 19
    }
  }
}

/// In a few bytes for each author, what the sender holds of the logs that both sides may read.
package struct LogSummary: Equatable, Sendable {
  package static let tagBytes: Int = 4
  package static let digestBytes: Int = 8

  /// An answer is not answered with another summary.
  package var isAnswer: Bool
  package let clock: Int64
  package let actions: [UInt8]
  /// By the start of the author's ID.
  package let authors: [[UInt8]: [UInt8]]

  package init(isAnswer: Bool, clock: Int64, actions: [UInt8], authors: [[UInt8]: [UInt8]]) {
    (self.isAnswer, self.clock, self.actions, self.authors) = (isAnswer, clock, actions, authors)
  }

  init(from reader: inout ByteReader) throws(EarshotError) {
    (isAnswer, clock, actions) = (try reader.bool(), try reader.counter(), try reader.bytes(Self.digestBytes))
    let pairs = try reader.list(atMost: Room.mostRosterEntries) { reader throws(EarshotError) in
      (try reader.bytes(Self.tagBytes), try reader.bytes(Self.digestBytes))
    }
    authors = Dictionary(pairs) { first, _ in first }
  }

  func write(to writer: inout ByteWriter) {
    writer.bool(isAnswer)
    writer.int(Int(clock))
    writer.raw(actions)
    let sorted = authors.sorted { $0.key.lexicographicallyPrecedes($1.key) }
    writer.list(sorted.prefix(Room.mostRosterEntries)) { $0.raw($1.key + $1.value) }
  }
}

/// How much of one log the sender holds.
package struct LogHead: Equatable, Sendable {
  package static let hashBytes: Int = 8

  package let author: PeerID
  package let position: LogPosition
  /// The start of the last entry's.
  package let hash: [UInt8]
  package let isForked: Bool
  /// Stands for the receipts that the sender holds. It is nil in mere news of growth.
  package let receipts: UInt32?

  package init(author: PeerID, position: LogPosition, hash: [UInt8], isForked: Bool, receipts: UInt32?) {
    (self.author, self.position, self.hash) = (author, position, Array(hash.prefix(Self.hashBytes)))
    (self.isForked, self.receipts) = (isForked, receipts)
  }

  init(from reader: inout ByteReader) throws(EarshotError) {
    (author, position, hash) = (try reader.peerID(), try LogPosition(from: &reader), try reader.bytes(Self.hashBytes))
    isForked = try reader.bool()
    let number = try reader.int(atMost: 1 << 32)
    receipts = number == 0 ? nil : UInt32(number - 1)
  }

  package func write(to writer: inout ByteWriter) {
    writer.raw(author.bytes)
    position.write(to: &writer)
    writer.raw(hash)
    writer.bool(isForked)
    writer.int(receipts.map { Int($0) + 1 } ?? 0)
  }
}
