import ChatCore
import Earshot

/// The library's identity, as the core uses it.
struct IdentityCryptography: Cryptography {
  let identity: Identity

  var publicKey: [UInt8] { identity.key.bytes }

  func sha256(_ bytes: [UInt8]) -> [UInt8] { SHA256.hash(bytes) }

  func signature(of message: [UInt8]) -> [UInt8] { identity.signature(of: message) }

  func isSignature(_ signature: [UInt8], of message: [UInt8], by key: [UInt8]) -> Bool {
    PeerKey(bytes: key).hasSigned(message, with: signature)
  }
}
