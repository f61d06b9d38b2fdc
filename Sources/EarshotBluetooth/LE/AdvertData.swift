import EarshotCore

/// The ten bytes that fit in an LE advert beside the service's UUID.
struct AdvertData: Equatable {
  private static let size: Int = 10
  private static let version: UInt8 = 1

  let psm: UInt8
  let idPrefix: [UInt8]
  let nameHash: UInt32

  init(psm: UInt8, id: PeerID, name: DisplayName) {
    self.psm = psm
    idPrefix = Array(id.bytes.prefix(4))
    nameHash = Sighting.hash(of: name.text)
  }

  /// A later version keeps the first two bytes, so its peers can still be dialled.
  init?(_ bytes: [UInt8]) {
    guard bytes.count == Self.size, LEAddress.psms.contains(bytes[1]) else { return nil }
    let isKnown = bytes[0] == Self.version
    psm = bytes[1]
    idPrefix = isKnown ? Array(bytes[2..<6]) : []
    nameHash = isKnown ? bytes[6...].reduce(0) { $0 << 8 | UInt32($1) } : 0
  }

  var bytes: [UInt8] { [Self.version, psm] + idPrefix + withUnsafeBytes(of: nameHash.bigEndian) { Array($0) } }
}
