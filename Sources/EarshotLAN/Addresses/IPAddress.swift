import Glibc

/// An IPv4 or IPv6 address. An IPv4 address mapped into IPv6 counts as IPv4.
struct IPAddress: Hashable, Sendable, CustomStringConvertible {
  static let loopback: IPAddress = IPAddress(in_addr(s_addr: UInt32(0x7F00_0001).bigEndian))

  private static let mappedPrefix: [UInt8] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF]
  private let bytes: [UInt8]

  init(_ address: in_addr) { bytes = withUnsafeBytes(of: address) { Array($0) } }

  init(_ address: in6_addr) {
    let bytes = withUnsafeBytes(of: address) { Array($0) }
    self.bytes = bytes.starts(with: Self.mappedPrefix) ? Array(bytes.suffix(4)) : bytes
  }

  /// Takes numeric notation only, with no zone.
  init?(_ text: some StringProtocol) {
    var version4 = in_addr()
    var version6 = in6_addr()
    if text.utf8.contains(0) { return nil }
    if inet_pton(AF_INET, String(text), &version4) == 1 {
      self.init(version4)
    } else if inet_pton(AF_INET6, String(text), &version6) == 1 {
      self.init(version6)
    } else {
      return nil
    }
  }

  var isVersion6: Bool { bytes.count == 16 }
  var family: Int32 { isVersion6 ? AF_INET6 : AF_INET }
  var isLoopback: Bool { isVersion6 ? bytes.last == 1 && bytes.dropLast().allSatisfy { $0 == 0 } : bytes[0] == 127 }
  /// IPv6 link-local: it means nothing without an interface.
  var needsZone: Bool { isVersion6 && bytes[0] == 0xFE && bytes[1] & 0xC0 == 0x80 }

  /// In a range that the internet does not route: RFC 1918, RFC 6598, and IPv6's unique local addresses.
  var isPrivate: Bool {
    if isVersion6 { return bytes[0] & 0xFE == 0xFC }
    return bytes[0] == 10 || (bytes[0], bytes[1] & 0xF0) == (172, 16) || (bytes[0], bytes[1]) == (192, 168)
      || (bytes[0], bytes[1] & 0xC0) == (100, 64)
  }

  /// For a netmask.
  var bitCount: Int { bytes.reduce(0) { $0 + $1.nonzeroBitCount } }

  func sharesPrefix(ofLength length: Int, with other: IPAddress) -> Bool {
    guard isVersion6 == other.isVersion6 else { return false }
    guard let index = bytes.indices.first(where: { bytes[$0] != other.bytes[$0] }) else { return true }
    return index * 8 + (bytes[index] ^ other.bytes[index]).leadingZeroBitCount >= length
  }

  var isUnicast: Bool {
    if isVersion6 { return bytes[0] != 0xFF && bytes.contains { $0 != 0 } }
    return bytes[0] != 0 && !(224..<240).contains(bytes[0]) && bytes.contains { $0 != 0xFF }
  }

  /// Copies the address into a field of 4 or 16 bytes, whichever `family` says.
  func copy<Raw: BitwiseCopyable>(into raw: inout Raw) {
    withUnsafeMutableBytes(of: &raw) { $0.copyBytes(from: bytes) }
  }

  var description: String {
    var text = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
    inet_ntop(family, bytes, &text, socklen_t(text.count))
    return String(decoding: text.prefix { $0 != 0 }.map { UInt8($0) }, as: UTF8.self)
  }
}
