/// What one peer tells another about itself. Each one replaces the last.
package struct Profile: Equatable, Sendable {
  /// Nil towards a stranger while hidden.
  package var name: DisplayName?
  /// Nil unless the peer is advertising.
  package var discoveryInfo: [String: String]?
  package var preference: Medium?
  /// The kinds of link that are working.
  package var kinds: [String] = []
  /// Empty towards a stranger.
  package var addresses: [LinkAddress] = []

  package init() {}

  init(from reader: inout ByteReader) throws(EarshotError) {
    let text = try reader.string(atMost: Limits.nameBytes)
    name = text.isEmpty ? nil : try DisplayName(text)
    if try reader.bool() {
      let pairs = try reader.list(atMost: Limits.discoveryInfoPairs) { reader throws(EarshotError) in
        (try reader.string(), try reader.string())
      }
      let info = Dictionary(pairs) { first, _ in first }
      guard Self.fits(info) else { throw .violation("its discovery info is over the limit") }
      discoveryInfo = info
    }
    let medium = try reader.string(atMost: Limits.nameBytes)
    preference = medium.isEmpty ? nil : Medium(title: medium)
    kinds = try reader.list(atMost: Limits.addressesPerPeer) { reader throws(EarshotError) in
      try reader.string(atMost: Limits.kindBytes)
    }
    addresses = try reader.addresses()
  }

  func write(to writer: inout ByteWriter) {
    writer.string(name?.text ?? "")
    writer.bool(discoveryInfo != nil)
    if let discoveryInfo {
      writer.list(discoveryInfo.sorted { $0.key < $1.key }) { writer, pair in
        writer.string(pair.key)
        writer.string(pair.value)
      }
    }
    // No working transport has a medium with a longer title, so preferring one means nothing.
    writer.string(preference.flatMap { $0.title.utf8.count <= Limits.nameBytes ? $0.title : nil } ?? "")
    writer.list(kinds) { $0.string($1) }
    writer.addresses(addresses)
  }

  package static func fits(_ info: [String: String]) -> Bool {
    info.count <= Limits.discoveryInfoPairs
      && info.reduce(0) { $0 + $1.key.utf8.count + $1.value.utf8.count } <= Limits.discoveryInfoBytes
  }
}

extension ByteReader {
  package mutating func addresses() throws(EarshotError) -> [LinkAddress] {
    try list(atMost: Limits.addressesPerPeer) { reader throws(EarshotError) in
      LinkAddress(
        kind: try reader.string(atMost: Limits.kindBytes), text: try reader.string(atMost: Limits.addressBytes))
    }
  }
}

extension ByteWriter {
  package mutating func addresses(_ addresses: [LinkAddress]) {
    let fitting = addresses.filter {
      $0.kind.utf8.count <= Limits.kindBytes && $0.text.utf8.count <= Limits.addressBytes
    }
    list(fitting.prefix(Limits.addressesPerPeer)) { writer, address in
      writer.string(address.kind)
      writer.string(address.text)
    }
  }
}
