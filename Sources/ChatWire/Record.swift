/// One record of the chat protocol. A session message holds any number of them: see docs/chat-protocol.md.
package enum Record: Equatable, Sendable {
  package enum Refusal: UInt8, Sendable {
    /// The receiver has yet to hear that the sender is in the room.
    case notYet = 0
    case notInRoom = 1
    case unwanted = 2
    case unknownKind = 3
    case overQuota = 4
  }

  case item(Item)
  /// An item from a later release.
  case unknownItem(ItemRef, kind: UInt8)
  case receipt(ItemRef)
  case cannotStore(reason: String)
  case fileWithdrawn(id: String)
  /// An offer that was put off can be answered now.
  case fileWanted(id: String)
  case refusal(ItemRef, Refusal)
  /// What follows is the outbox from its head.
  case rewind
  case rosterDigest(RoomID, [UInt8])
  case roster(RoomID, [RosterEntry])
  /// The numbers of the kinds of item that the sender can take.
  case capabilities(kinds: Set<UInt8>)
  case log(RoomID, LogRecord)
  case typing(RoomID?, isTyping: Bool)

  /// How many items a sender may have out without a receipt.
  package static let window: Int = 8192
  /// The reason with which a receiver ends the stream of an offer that it puts off.
  package static let putOff: String = "later"
  private static let reasonBytes: Int = 256
  private static let seenBytes: Int = 8 << 10
  /// Small enough that receipts and the first messages of a burst do not wait long on Bluetooth.
  private static let packBytes: Int = 16 << 10

  package var wantsAnswer: Bool {
    switch self {
    case .item, .log(_, .entry(_, wantsAnswer: true)): true
    default: false
    }
  }

  /// Packs records, in order, into session messages.
  package static func pack(_ records: [Record]) -> [[UInt8]] {
    var messages: [[UInt8]] = []
    var writer = ByteWriter()
    for record in records {
      record.write(to: &writer)
      guard writer.bytes.count >= packBytes else { continue }
      messages.append(writer.bytes)
      writer = ByteWriter()
    }
    return writer.bytes.isEmpty ? messages : messages + [writer.bytes]
  }

  /// Skips records that are unknown or malformed, and stops at one that is cut short.
  /// They come one by one, since a record may take far more memory than it has bytes.
  package static func unpack(_ message: [UInt8]) -> some Sequence<Record> {
    sequence(state: ByteReader(message)) { reader -> Record? in
      while !reader.isAtEnd, let type = try? reader.varint(), let body = try? reader.raw(reader.int()) {
        if let record = try? read(type: type, body: body) { return record }
      }
      return nil
    }
  }

  private static func read(type: UInt64, body: ArraySlice<UInt8>) throws -> Record? {
    var reader = ByteReader(body)
    func id() throws -> String { try reader.string(atMost: Control.messageIDBytes) }
    func room() throws -> RoomID? { reader.isAtEnd ? nil : RoomID(bytes: try reader.blob()) }
    func text() throws -> String {
      String(decoding: try reader.raw(reader.int(atMost: Control.messageBytes)), as: UTF8.self)
    }
    switch type {
    case 1:
      var item = Item(id: try id(), text: try text())
      item.age = reader.age()
      return .item(item)
    case 2: return .receipt(ItemRef(id: try id(), room: try room()))
    case 3: return .cannotStore(reason: try reader.string(atMost: reasonBytes))
    case 4: return .fileWithdrawn(id: try id())
    case 5:
      var item = Item(id: try id(), room: try room())
      let number = try reader.byte()
      guard let kind = Item.Kind(number: number) else {
        return .unknownItem(item.ref, kind: number)
      }
      (item.kind, item.text, item.body) = (kind, try text(), try reader.blob())
      (item.clock, item.seen) = (try reader.counter(), try reader.blob(atMost: seenBytes))
      item.age = reader.age()
      return .item(item)
    case 6: return .refusal(ItemRef(id: try id(), room: try room()), Refusal(rawValue: try reader.byte()) ?? .unwanted)
    case 7: return .rewind
    case 8: return try room().map { .rosterDigest($0, try reader.blob(atMost: 32)) }
    case 9: return try room().map { .roster($0, try [RosterEntry](from: &reader)) }
    case 10: return .capabilities(kinds: Set(try reader.blob(atMost: 256)))
    case 11: return .fileWanted(id: try id())
    case LogRecord.types: return try room().map { .log($0, try LogRecord(type: type, from: &reader)) }
    case 20: return .typing(try room(), isTyping: try reader.bool())
    default: return nil
    }
  }

  private func write(to writer: inout ByteWriter) {
    var body = ByteWriter()
    func begin(_ type: UInt64, _ id: String? = nil) {
      writer.varint(type)
      if let id { body.string(id) }
    }
    switch self {
    case .item(let item) where item.kind == .text && item.room == nil:
      begin(1, item.id)
      body.string(item.text)
      body.age(item.age)
    case .item(let item):
      begin(5, item.id)
      body.blob(item.room?.bytes ?? [])
      body.byte(item.kind.number)
      body.string(item.sentText)
      body.blob(item.body)
      body.int(Int(item.clock))
      body.blob(item.seen)
      body.age(item.age)
    case .unknownItem(let ref, let kind):
      begin(5, ref.id)
      body.blob(ref.room?.bytes ?? [])
      body.byte(kind)
    case .receipt(let ref):
      begin(2, ref.id)
      if let room = ref.room { body.blob(room.bytes) }
    case .cannotStore(let reason):
      begin(3)
      body.string(reason)
    case .fileWithdrawn(let id): begin(4, id)
    case .fileWanted(let id): begin(11, id)
    case .refusal(let ref, let refusal):
      begin(6, ref.id)
      body.blob(ref.room?.bytes ?? [])
      body.byte(refusal.rawValue)
    case .rewind: begin(7)
    case .rosterDigest(let room, let digest):
      begin(8)
      body.blob(room.bytes)
      body.blob(digest)
    case .roster(let room, let entries):
      begin(9)
      body.blob(room.bytes)
      body.raw(entries.encoded)
    case .capabilities(let kinds):
      begin(10)
      body.blob(kinds.sorted())
    case .log(let room, let record):
      body.blob(room.bytes)
      begin(record.write(to: &body))
    case .typing(let room, let isTyping):
      begin(20)
      body.blob(room?.bytes ?? [])
      body.bool(isTyping)
    }
    writer.blob(body.bytes)
  }
}

extension ByteWriter {
  /// The last field of a record. What goes at once, as nearly all does, is no longer for it.
  mutating func age(_ milliseconds: Int64) { if milliseconds >= 1000 { int(Int(milliseconds)) } }
}

extension ByteReader {
  /// The first release ignores whatever follows the fields that it knows, so nothing there makes a record malformed.
  mutating func age() -> Int64 { isAtEnd ? 0 : (try? counter()) ?? 0 }
}

extension Capabilities {
  /// The service sends the record `capabilities` on each connection, and answers items of unknown kinds.
  package static let listsItemKinds: Capabilities = Capabilities(rawValue: 1 << 32)
  /// An offer of a file that is put off stays open, and is made again after the record `fileWanted`.
  package static let offersAgain: Capabilities = Capabilities(rawValue: 1 << 33)
  /// The service takes the records of `LogRecord`.
  package static let carriesRooms: Capabilities = Capabilities(rawValue: 1 << 34)
  /// Those of this release.
  package static let chat: Capabilities = [.listsItemKinds, .offersAgain, .carriesRooms]
}
