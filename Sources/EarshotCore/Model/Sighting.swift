/// A hint that a peer may be at an address. Only a handshake proves who is there.
public struct Sighting: Hashable, Sendable {
  /// What to pass to `Transport.dial`.
  public var address: String
  /// The leading bytes of the ID that the advert claims; empty if it claims none.
  public var idPrefix: [UInt8]
  /// The advert's `Sighting.hash(of:)` of its name, if it carries one.
  public var nameHash: UInt32?

  /// Creates a sighting.
  public init(address: String, idPrefix: [UInt8] = [], nameHash: UInt32? = nil) {
    self.address = address
    self.idPrefix = idPrefix
    self.nameHash = nameHash
  }

  /// 32-bit FNV-1a of a name in lower case. It only decides who is dialled first.
  public static func hash(of name: String) -> UInt32 {
    name.lowercased().utf8.reduce(0x811C_9DC5) { ($0 ^ UInt32($1)) &* 0x0100_0193 }
  }
}

/// Why the engine would like to dial an address, for a transport whose dials cost the user something.
public struct DialDemand: Hashable, Sendable {
  /// The kinds of link that the peer says it has, or else those of its remembered addresses; nil for a stranger.
  public var peerKinds: Set<String>?
  /// Another link reaches the peer.
  public var hasLink: Bool
  /// Either user prefers this transport's medium.
  public var isPreferred: Bool
  /// The user named this very address.
  public var isRequested: Bool
  /// Much data is waiting, and no link of a better rank can carry it.
  public var hasBulkData: Bool
  package var source: AddressSource = .trusted
  /// The local interfaces on which a link of this kind reaches the peer already.
  package var linkedInterfaces: Set<String> = []

  /// Creates a demand; the defaults describe an ordinary sighting.
  public init(
    peerKinds: Set<String>? = nil, hasLink: Bool = false, isPreferred: Bool = false, isRequested: Bool = false,
    hasBulkData: Bool = false
  ) {
    self.peerKinds = peerKinds
    self.hasLink = hasLink
    self.isPreferred = isPreferred
    self.isRequested = isRequested
    self.hasBulkData = hasBulkData
  }
}

/// Who vouches for an address. A dial sends bytes to whatever listens there, so anybody's word is not enough.
package enum AddressSource: Hashable, Sendable {
  /// The user, a handshake there, or a member whose addresses are trusted.
  case trusted
  /// An advert, which anybody nearby can send.
  case advert
  /// Any other peer.
  case hearsay
}
