/// Hashes and signatures. The service has OpenSSL's, and the simulation cheap ones.
package protocol Cryptography {
  /// Our public key, whose hash begins with our ID.
  var publicKey: [UInt8] { get }
  func sha256(_ bytes: [UInt8]) -> [UInt8]
  func signature(of message: [UInt8]) -> [UInt8]
  func isSignature(_ signature: [UInt8], of message: [UInt8], by key: [UInt8]) -> Bool
}

extension Cryptography {
  package func id(of key: [UInt8]) -> PeerID { PeerID(digest: sha256(key)) }
}

/// The sizes of what `Cryptography` makes.
package enum Size {
  package static let key: Int = 32
  package static let hash: Int = 32
  package static let signature: Int = 64
  /// The start of a hash, where it only names something.
  package static let name: Int = 16
}

extension ByteReader {
  package mutating func bytes(_ count: Int) throws(EarshotError) -> [UInt8] { Array(try raw(count)) }

  package mutating func peerID() throws(EarshotError) -> PeerID { PeerID(digest: try raw(PeerID.byteCount)) }

  /// A clock, an epoch or a count.
  package mutating func counter() throws(EarshotError) -> Int64 { Int64(try int(atMost: Room.greatestClock)) }
}
