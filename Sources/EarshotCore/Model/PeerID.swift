/// Who a peer is: the first 16 bytes of the SHA-256 hash of its public key.
public struct PeerID: Hashable, Comparable, Sendable, LosslessStringConvertible {
  /// The length of `bytes`.
  public static let byteCount: Int = 16

  private let high: UInt64
  private let low: UInt64

  /// Fails unless there are exactly `byteCount` bytes.
  public init?(bytes: some Collection<UInt8>) {
    guard bytes.count == Self.byteCount else { return nil }
    self.init(digest: bytes)
  }

  /// Reads the 32 hexadecimal digits of `description`.
  public init?(_ text: String) {
    guard let bytes = Hex.decode(text) else { return nil }
    self.init(bytes: bytes)
  }

  /// Takes the start of a key's hash.
  public init(digest: some Collection<UInt8>) {
    high = digest.prefix(8).reduce(0) { $0 << 8 | UInt64($1) }
    low = digest.dropFirst(8).prefix(8).reduce(0) { $0 << 8 | UInt64($1) }
  }

  /// The ID as it travels.
  public var bytes: [UInt8] { (0..<Self.byteCount).map(byte(at:)) }

  /// 32 lower-case hexadecimal digits.
  public var description: String { Hex.encode(bytes) }

  /// Orders IDs by their bytes, which both ends use to break ties.
  public static func < (left: PeerID, right: PeerID) -> Bool { (left.high, left.low) < (right.high, right.low) }

  /// Allocates nothing, as every advert in sight is compared with every peer.
  func starts(with prefix: [UInt8]) -> Bool {
    prefix.count <= Self.byteCount && prefix.indices.allSatisfy { prefix[$0] == byte(at: $0) }
  }

  func byte(at index: Int) -> UInt8 { UInt8(truncatingIfNeeded: (index < 8 ? high : low) >> (56 - 8 * (index % 8))) }
}

/// A raw Ed25519 public key, with the ID that it hashes to.
public struct PeerKey: Hashable, Sendable {
  /// The key's 32 bytes.
  public let bytes: [UInt8]
  /// The ID of whoever holds the key.
  public let id: PeerID

  /// For link security, which does the hashing.
  public init(bytes: [UInt8], id: PeerID) {
    self.bytes = bytes
    self.id = id
  }
}
