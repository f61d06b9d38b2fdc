import CBluetooth
import EarshotCore

/// The address of one device.
struct BluetoothAddress: Hashable, Sendable, CustomStringConvertible {
  /// In the order in which they are written.
  private let bytes: [UInt8]

  /// Takes six pairs of hexadecimal digits between colons, but not the two wildcards.
  init?(_ text: String) {
    let pairs = text.split(separator: ":", maxSplits: 6, omittingEmptySubsequences: false)
    guard pairs.count == 6, pairs.allSatisfy({ $0.utf8.count == 2 }), let bytes = Hex.decode(pairs.joined()),
      bytes.contains(where: { $0 != 0 }), bytes.contains(where: { $0 != 0xFF })
    else { return nil }
    self.bytes = bytes
  }

  init?(_ raw: bdaddr_t) {
    self.init(withUnsafeBytes(of: raw) { $0.reversed().map { Hex.encode([$0]) } }.joined(separator: ":"))
  }

  var description: String { bytes.map { Hex.encode([$0]).uppercased() }.joined(separator: ":") }

  /// As sockets take it.
  var raw: bdaddr_t { bdaddr_t(b: (bytes[5], bytes[4], bytes[3], bytes[2], bytes[1], bytes[0])) }

  /// A channel is named by its service's number, or by its own where that is fixed.
  func l2cap(psm: UInt8 = 0, fixedChannel: UInt16 = 0, type: Int32) -> sockaddr_l2 {
    sockaddr_l2(
      l2_family: sa_family_t(AF_BLUETOOTH), l2_psm: UInt16(psm).littleEndian, l2_bdaddr: raw,
      l2_cid: fixedChannel.littleEndian, l2_bdaddr_type: UInt8(type))
  }
}
