import ChatStore
import Earshot

/// What members tell each other about one member of a room.
struct RosterEntry: Equatable {
  /// Those who have left count too, since they must be remembered as gone.
  static let limit: Int = 512

  let id: PeerID
  let name: String
  let epoch: Int64
  var addresses: [LinkAddress] = []

  /// Equal for two members exactly when they agree on who is in.
  static func digest(of entries: [RosterEntry]) -> [UInt8] {
    var writer = ByteWriter()
    for entry in entries.sorted(by: { $0.id < $1.id }) where entry.epoch % 2 == 1 {
      writer.raw(entry.id.bytes)
      writer.int(Int(entry.epoch))
    }
    return Array(SHA256.hash(writer.bytes).prefix(16))
  }

  func write(to writer: inout ByteWriter) {
    writer.raw(id.bytes)
    writer.string(name)
    writer.int(Int(epoch))
    writer.addresses(addresses)
  }
}

extension RosterEntry {
  init(from reader: inout ByteReader) throws(EarshotError) {
    self.init(
      id: PeerID(digest: try reader.raw(PeerID.byteCount)), name: try DisplayName(reader.string()).text,
      epoch: Int64(try reader.int(atMost: RoomOrder.greatestClock)), addresses: try reader.addresses())
  }

  init(_ member: Member) { self.init(id: member.peer.id, name: member.peer.name, epoch: member.epoch) }
}

/// The rule for rooms' names, which are typed as one word.
enum RoomName {
  static func isValid(_ name: String) -> Bool { mended(name) == name }

  static func mended(_ name: String) -> String {
    let word = String(
      name.drop { $0.unicodeScalars.first == "+" || "+\($0)".count == 1 }.map {
        $0.isWhitespace || $0.unicodeScalars.contains(where: \.steersDisplay) ? "-" : $0
      })
    return word.isEmpty ? "room" : word.clipped(toBytes: Limits.nameBytes)
  }
}
