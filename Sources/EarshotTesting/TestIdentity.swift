import EarshotCore
import EarshotTransport

/// A random identity for tests. It neither proves nor encrypts anything: each end just names its key.
public struct TestIdentity: LinkSecurity {
  /// The key that it claims.
  public let key: PeerKey

  /// Creates a new identity. Use the same value again to play a peer that restarts.
  public init() { key = Self.key((0..<32).map { _ in UInt8.random(in: 0...255) }) }

  /// A channel that passes bytes through as they are.
  public func makeChannel(asClient: Bool) -> any SecureChannel { PlainChannel(ownKey: key) }

  /// Mixes well, and resists no attack.
  public func hash(_ bytes: [UInt8]) -> [UInt8] { Self.mix(bytes) }

  /// The same on every run, and no secret.
  public func secret(for purpose: String) -> [UInt8] { Self.mix(purpose.utf8 + key.bytes) }

  private static func mix(_ bytes: [UInt8]) -> [UInt8] {
    (0..<32).map { lane in
      let mixed = bytes.reduce(UInt64(lane) &+ 0xCBF2_9CE4_8422_2325) { ($0 ^ UInt64($1)) &* 0x0100_0000_01B3 }
      return UInt8(truncatingIfNeeded: (mixed &* 0x9E37_79B9_7F4A_7C15) >> 56)
    }
  }

  fileprivate static func key(_ bytes: [UInt8]) -> PeerKey { PeerKey(bytes: bytes, id: PeerID(digest: mix(bytes))) }
}

private final class PlainChannel: SecureChannel {
  private(set) var peerKey: PeerKey?
  private var unsent: [UInt8]
  private var heard: [UInt8] = []

  init(ownKey: PeerKey) { unsent = ownKey.bytes }

  func receive(_ wire: UnsafeRawBufferPointer, plaintext: inout [UInt8], reply: inout [UInt8]) {
    reply += unsent
    unsent = []
    let keyPart = wire.prefix(32 - heard.count)
    heard += keyPart
    if peerKey == nil, heard.count == 32 { peerKey = TestIdentity.key(heard) }
    plaintext += UnsafeRawBufferPointer(rebasing: wire.dropFirst(keyPart.count))
  }

  func send(_ plaintext: UnsafeRawBufferPointer, wire: inout [UInt8]) { wire += plaintext }
}
