import EarshotCore
import EarshotTransport

/// One link's bytes on their way through TLS, including the draw for roles that some links begin with.
struct LinkCipher {
  private static let lotBytes: Int = 16

  /// Encrypted bytes that the link has yet to take.
  var outgoing: [UInt8] = []
  private let security: any LinkSecurity
  private var channel: (any SecureChannel)?
  private var ownLot: [UInt8] = []
  private var peerLot: [UInt8] = []

  init(security: any LinkSecurity) { self.security = security }

  var peerKey: PeerKey? { channel?.peerKey }

  /// `isClient` is nil where lots must be drawn.
  mutating func begin(asClient isClient: Bool?) throws(EarshotError) {
    guard let isClient else {
      ownLot = (0..<Self.lotBytes).map { _ in UInt8.random(in: 0...255) }
      outgoing += ownLot
      return
    }
    channel = try security.makeChannel(asClient: isClient)
    var nothing: [UInt8] = []
    try channel?.receive(UnsafeRawBufferPointer(start: nil, count: 0), plaintext: &nothing, reply: &outgoing)
  }

  mutating func decrypt(_ wire: UnsafeRawBufferPointer, into plaintext: inout [UInt8]) throws(EarshotError) {
    var rest = wire[...]
    if channel == nil {
      let lot = rest.prefix(Self.lotBytes - peerLot.count)
      peerLot += lot
      rest = rest.dropFirst(lot.count)
      guard peerLot.count == Self.lotBytes else { return }
      guard peerLot != ownLot else { throw .violation("it echoes what we send") }
      try begin(asClient: peerLot.lexicographicallyPrecedes(ownLot))
    }
    try channel?.receive(UnsafeRawBufferPointer(rebasing: rest), plaintext: &plaintext, reply: &outgoing)
    // TLS answers some records by itself, whether or not the peer reads the answers.
    guard outgoing.count <= 6 * Limits.frameBytes else { throw .violation("it keeps asking and does not read") }
  }

  mutating func encrypt(_ plaintext: [UInt8]) throws(EarshotError) {
    guard let channel, channel.peerKey != nil, !plaintext.isEmpty else { return }
    try plaintext.withUnsafeBytes { bytes in
      Result { () throws(EarshotError) in try channel.send(bytes, wire: &outgoing) }
    }.get()
  }
}
