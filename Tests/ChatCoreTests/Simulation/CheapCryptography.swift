@testable import ChatCore
@testable import EngineSimulation

/// A signature is a hash of the key and the message. It shows any change, and holds against nobody who knows this.
struct CheapCryptography: Cryptography {
  let publicKey: [UInt8]

  var id: PeerID { id(of: publicKey) }

  func sha256(_ bytes: [UInt8]) -> [UInt8] { SeededRandom.hash(bytes) }

  func signature(of message: [UInt8]) -> [UInt8] { sha256(publicKey + message) + publicKey }

  func isSignature(_ signature: [UInt8], of message: [UInt8], by key: [UInt8]) -> Bool {
    signature == Self(publicKey: key).signature(of: message)
  }
}
