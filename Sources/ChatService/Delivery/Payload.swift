import ChatControl
import EarshotCore

/// One record of the chat protocol. A session message holds any number of them: see docs/chat-protocol.md.
enum Payload: Equatable {
  case text(id: String, text: String)
  case receipt(id: String)
  case cannotStore(reason: String)
  case fileWithdrawn(id: String)

  /// How many items a sender may have out without a receipt.
  static let window: Int = 8192
  private static let reasonBytes: Int = 256
  /// Small enough that receipts and the first messages of a burst do not wait long on Bluetooth.
  private static let packBytes: Int = 16 << 10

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
  static func unpack(_ message: [UInt8]) -> [Payload] {
    var reader = ByteReader(message)
    var payloads: [Payload] = []
    while !reader.isAtEnd, let type = try? reader.varint(), let body = try? reader.raw(reader.int()) {
      if let payload = try? read(type: type, body: body) { payloads.append(payload) }
    }
    return payloads
  }

  private static func read(type: UInt64, body: ArraySlice<UInt8>) throws -> Payload? {
    var reader = ByteReader(body)
    switch type {
    case 1:
      let id = try reader.string(atMost: Control.messageIDBytes)
      return .text(id: id, text: String(decoding: try reader.blob(atMost: Control.messageBytes), as: UTF8.self))
    case 2: return .receipt(id: try reader.string(atMost: Control.messageIDBytes))
    case 3: return .cannotStore(reason: try reader.string(atMost: reasonBytes))
    case 4: return .fileWithdrawn(id: try reader.string(atMost: Control.messageIDBytes))
    default: return nil
    }
  }

  private func write(to writer: inout ByteWriter) {
    var body = ByteWriter()
    switch self {
    case .text(let id, let text):
      writer.varint(1)
      body.string(id)
      body.string(text)
    case .receipt(let id):
      writer.varint(2)
      body.string(id)
    case .cannotStore(let reason):
      writer.varint(3)
      body.string(reason)
    case .fileWithdrawn(let id):
      writer.varint(4)
      body.string(id)
    }
    writer.blob(body.bytes)
  }
}
