import EarshotCore

/// The UUID under which a service type is announced. Other implementations must derive the same.
struct ServiceUUID: Hashable, Sendable {
  /// In lower case, since BlueZ compares UUIDs as text.
  let text: String
  let bytes: [UInt8]
  /// The LE channel number that the service listens on, unless that is taken.
  let usualPSM: UInt8

  /// The 128-bit FNV-1a hash of `earshot:` and the name, marked as a UUID of version 8.
  init(_ serviceType: ServiceType) {
    let offsetBasis: UInt128 = 0x6C62_272E_07BB_0142_62B8_2175_6295_C58D
    let prime: UInt128 = 1 << 88 | 0x13B
    let hash = "earshot:\(serviceType.name)".utf8.reduce(offsetBasis) { ($0 ^ UInt128($1)) &* prime }
    var bytes = withUnsafeBytes(of: hash.bigEndian) { Array($0) }
    bytes[6] = bytes[6] & 0x0F | 0x80
    bytes[8] = bytes[8] & 0x3F | 0x80
    self.bytes = bytes
    usualPSM = bytes[15] | LEAddress.psms.lowerBound
    text = [0..<4, 4..<6, 6..<8, 8..<10, 10..<16].map { Hex.encode(bytes[$0]) }.joined(separator: "-")
  }
}
