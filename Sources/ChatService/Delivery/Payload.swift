import ChatControl
import ChatStore
import EarshotCore

/// Names an item among those that one peer sends to another.
struct ItemRef: Hashable {
  let id: String
  var room: RoomID?
}

/// One record of the chat protocol. A session message holds any number of them: see docs/chat-protocol.md.
enum Payload: Equatable {
  enum Refusal: UInt8 {
    /// The receiver has yet to hear that the sender is in the room.
    case notYet = 0
    case notInRoom = 1
    case unwanted = 2
  }

  case item(Item)
  case receipt(ItemRef)
  case cannotStore(reason: String)
  case fileWithdrawn(id: String)
  case refusal(ItemRef, Refusal)
  /// What follows is the outbox from its head.
  case rewind
  case rosterDigest(RoomID, [UInt8])
  case roster(RoomID, [RosterEntry])

  /// How many items a sender may have out without a receipt.
  static let window: Int = 8192
  private static let reasonBytes: Int = 256
  private static let seenBytes: Int = 8 << 10
  /// Small enough that receipts and the first messages of a burst do not wait long on Bluetooth.
  private static let packBytes: Int = 16 << 10
  private static let kinds: [Item.Kind] = [.text, .card, .invitation, .join, .decline, .leave]

  /// Packs records, in order, into session messages.
  static func pack(_ payloads: [Payload]) -> [[UInt8]] {
    var messages: [[UInt8]] = []
    var writer = ByteWriter()
    for payload in payloads {
      payload.write(to: &writer)
      guard writer.bytes.count >= packBytes else { continue }
      messages.append(writer.bytes)
      writer = ByteWriter()
    }
    return writer.bytes.isEmpty ? messages : messages + [writer.bytes]
  }

  /// Skips records that are unknown or malformed, and stops at one that is cut short.
  /// They come one by one, since a record may take far more memory than it has bytes.
  static func unpack(_ message: [UInt8]) -> some Sequence<Payload> {
    sequence(state: ByteReader(message)) { reader -> Payload? in
      while !reader.isAtEnd, let type = try? reader.varint(), let body = try? reader.raw(reader.int()) {
        if let payload = try? read(type: type, body: body) { return payload }
      }
      return nil
    }
  }

  private static func read(type: UInt64, body: ArraySlice<UInt8>) throws -> Payload? {
    var reader = ByteReader(body)
    func id() throws -> String { try reader.string(atMost: Control.messageIDBytes) }
    func room() throws -> RoomID? { reader.isAtEnd ? nil : RoomID(bytes: try reader.blob()) }
    func text() throws -> String {
      String(decoding: try reader.raw(reader.int(atMost: Control.messageBytes)), as: UTF8.self)
    }
    switch type {
    case 1: return .item(Item(id: try id(), text: try text()))
    case 2: return .receipt(ItemRef(id: try id(), room: try room()))
    case 3: return .cannotStore(reason: try reader.string(atMost: reasonBytes))
    case 4: return .fileWithdrawn(id: try id())
    case 5:
      var item = Item(id: try id(), room: try room())
      let kind = Int(try reader.byte())
      guard kinds.indices.contains(kind) else { return nil }
      (item.kind, item.text, item.body) = (kinds[kind], try text(), try reader.blob())
      (item.clock, item.seen) = (
        Int64(try reader.int(atMost: RoomOrder.greatestClock)), try reader.blob(atMost: seenBytes)
      )
      return .item(item)
    case 6: return .refusal(ItemRef(id: try id(), room: try room()), Refusal(rawValue: try reader.byte()) ?? .unwanted)
    case 7: return .rewind
    case 8: return try room().map { .rosterDigest($0, try reader.blob(atMost: 32)) }
    case 9: return try room().map { .roster($0, try reader.list(atMost: RosterEntry.limit, RosterEntry.init)) }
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
    case .item(let item):
      begin(5, item.id)
      body.blob(item.room?.bytes ?? [])
      let kind = item.kind == .revision ? .card : item.kind
      body.byte(UInt8(Self.kinds.firstIndex(of: kind) ?? 0))
      body.string(kind == .card ? "" : item.text)
      body.blob(item.body)
      body.int(Int(item.clock))
      body.blob(item.seen)
    case .receipt(let ref):
      begin(2, ref.id)
      if let room = ref.room { body.blob(room.bytes) }
    case .cannotStore(let reason):
      begin(3)
      body.string(reason)
    case .fileWithdrawn(let id): begin(4, id)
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
      body.list(entries) { $1.write(to: &$0) }
    }
    writer.blob(body.bytes)
  }
}

extension Item {
  var ref: ItemRef { ItemRef(id: id, room: room) }
}
