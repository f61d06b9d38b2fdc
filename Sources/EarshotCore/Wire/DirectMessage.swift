/// What one side says of itself while two peers agree on a direct Wi-Fi network. Each one replaces the last.
package struct DirectOffer: Equatable, Sendable {
  /// It has much to send, or its user has asked.
  package var isWanted: Bool = false
  package var isByHand: Bool = false
  /// Its settings or its user allow it.
  package var isWilling: Bool = false
  package var canHost: Bool = false
  package var isHost: Bool = false
  /// Of the network that it is on, or is starting or joining.
  package var networkID: [UInt8]?
  /// Only once that network is up and both sides are willing.
  package var network: DirectNetwork?

  package init() {}
}

/// The control messages between two peers that both know of direct Wi-Fi.
package enum DirectMessage: Equatable, Sendable {
  /// Only an opening offer begins an agreement, so that a late one cannot revive what has ended.
  case offer(DirectOffer, isOpening: Bool)
  case end(DirectFault)
  /// Others whom the sender has brought onto the network still need it.
  case inUse
  /// Whether the sender is on a network, and would let a member join with no question to its user.
  case openNetwork(Bool)

  static let types: ClosedRange<UInt8> = 0xC4...0xC7

  init(type: UInt8, from reader: inout ByteReader) throws(EarshotError) {
    switch type {
    case 0xC4:
      var offer = DirectOffer()
      let flags = try reader.int()
      func flag(_ bit: Int) -> Bool { flags >> bit & 1 == 1 }
      (offer.isWanted, offer.isByHand, offer.isWilling) = (flag(1), flag(2), flag(3))
      (offer.canHost, offer.isHost) = (flag(4), flag(5))
      if flag(6) { offer.networkID = Array(try reader.raw(DirectNetwork.idBytes)) }
      if flag(7), let id = offer.networkID {
        let (key, channel) = (Array(try reader.raw(DirectNetwork.keyBytes)), try reader.int())
        guard DirectNetwork.channels.contains(channel) else { throw .violation("an unknown Wi-Fi channel") }
        offer.network = DirectNetwork(id: id, key: key, channel: channel)
      }
      self = .offer(offer, isOpening: flag(0))
    case 0xC5: self = .end(DirectFault(rawValue: try reader.byte()) ?? .unknown)
    case 0xC6: self = .inUse
    default: self = .openNetwork(try reader.bool())
    }
  }

  func write(to writer: inout ByteWriter) {
    switch self {
    case .offer(let offer, let isOpening):
      let flags = [
        isOpening, offer.isWanted, offer.isByHand, offer.isWilling, offer.canHost, offer.isHost, offer.networkID != nil,
        offer.network != nil,
      ]
      writer.byte(0xC4)
      writer.int(flags.reversed().reduce(0) { $0 << 1 | ($1 ? 1 : 0) })
      writer.raw(offer.networkID ?? [])
      guard let network = offer.network else { return }
      writer.raw(network.key)
      writer.int(network.channel)
    case .end(let fault): writer.raw([0xC5, fault.rawValue])
    case .inUse: writer.byte(0xC6)
    case .openNetwork(let isOpen): writer.raw([0xC7, isOpen ? 1 : 0])
    }
  }
}
