/// Something that a room's creator or an admin has signed. Every member gets all of them, from any other.
package struct AdminAction: Equatable, Sendable {
  package enum Kind: Equatable, Sendable {
    case create(nonce: String, sharesHistory: Bool)
    case appoint(PeerID)
    /// Of the member's appointments and renames only those in `keeping` still count, and of its logs only what `logs` covers.
    case remove(PeerID, keeping: [[UInt8]], logs: [LogPosition])
    /// The highest version stands.
    case rename(String, version: Int64)
  }

  package static let mostAdmins: Int = 16
  package static let mostPerAdmin: Int = 128
  package static let mostKeptLogs: Int = 256
  /// A room whose ID begins so is named after the hash of its `create`, which proves who made it.
  private static let roomMark: [UInt8] = Array("room".utf8)

  package let kind: Kind
  package let key: [UInt8]
  package var signature: [UInt8] = []

  package init(_ kind: Kind, key: [UInt8]) { (self.kind, self.key) = (kind, key) }

  package init(from reader: inout ByteReader) throws(EarshotError) {
    key = try reader.bytes(Size.key)
    switch try reader.byte() {
    case 0: kind = .create(nonce: try reader.string(atMost: Control.messageIDBytes), sharesHistory: try reader.bool())
    case 1: kind = .appoint(try reader.peerID())
    case 2:
      kind = .remove(
        try reader.peerID(),
        keeping: try reader.list(atMost: Self.mostPerAdmin) { reader throws(EarshotError) in try reader.bytes(Size.name)
        },
        logs: try reader.list(atMost: Self.mostKeptLogs, LogPosition.init))
    case 3: kind = .rename(try reader.string(atMost: Limits.nameBytes), version: try reader.counter())
    default: throw .violation("an admin's action is of an unknown kind")
    }
    signature = try reader.bytes(Size.signature)
  }

  package var encoded: [UInt8] { unsigned + signature }

  /// What the signature is of.
  package func statement(in room: RoomID) -> [UInt8] { "room action\0".utf8 + room.bytes + unsigned }

  package func name(by cryptography: any Cryptography) -> [UInt8] {
    Array(cryptography.sha256(unsigned).prefix(Size.name))
  }

  /// The ID of the room that this creates.
  package func roomID(by cryptography: any Cryptography) -> RoomID {
    RoomID(digest: Self.roomMark + name(by: cryptography))
  }

  /// False for a room that the first release made, with a random ID.
  package static func provesCreator(_ room: RoomID) -> Bool { room.bytes.starts(with: roomMark) }

  private var unsigned: [UInt8] {
    var writer = ByteWriter(key)
    switch kind {
    case .create(let nonce, let sharesHistory):
      writer.byte(0)
      writer.string(nonce)
      writer.bool(sharesHistory)
    case .appoint(let peer): writer.raw([1] + peer.bytes)
    case .remove(let peer, let keeping, let logs):
      writer.raw([2] + peer.bytes)
      writer.list(keeping) { $0.raw($1) }
      writer.list(logs) { $1.write(to: &$0) }
    case .rename(let name, let version):
      writer.byte(3)
      writer.string(name)
      writer.int(Int(version))
    }
    return writer.bytes
  }
}
