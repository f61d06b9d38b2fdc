import COpenSSL
import EarshotCore

/// An Ed25519 key that signs what is passed on through others.
final class SigningKey: @unchecked Sendable {
  private let key: OpaquePointer

  init(retaining key: OpaquePointer) {
    EVP_PKEY_up_ref(key)
    self.key = key
  }

  deinit { EVP_PKEY_free(key) }

  /// Keeps these signatures apart from those in certificates and handshakes, which the same key makes.
  fileprivate static func labelled(_ message: [UInt8]) -> [UInt8] { Array("Earshot signature\0".utf8) + message }

  func sign(_ message: [UInt8]) -> [UInt8] {
    let (context, message) = (EVP_MD_CTX_new(), Self.labelled(message))
    defer { EVP_MD_CTX_free(context) }
    var (signature, count) = ([UInt8](repeating: 0, count: 64), 64)
    let isSigned =
      EVP_DigestSignInit(context, nil, nil, nil, key) == 1
      && EVP_DigestSign(context, &signature, &count, message, message.count) == 1
    precondition(isSigned, "OpenSSL cannot sign with a key that it has loaded")
    return signature
  }
}

extension PeerKey {
  /// Works out the ID of a raw public key.
  public init(bytes: [UInt8]) { self.init(bytes: bytes, id: PeerID(digest: SHA256.hash(bytes))) }

  /// Whether `Identity.signature(of:)` gave this signature, for this key and this message.
  public func hasSigned(_ message: [UInt8], with signature: [UInt8]) -> Bool {
    OpenSSL.prepare()
    let (key, context) = (EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nil, bytes, bytes.count), EVP_MD_CTX_new())
    defer {
      EVP_MD_CTX_free(context)
      EVP_PKEY_free(key)
      ERR_clear_error()
    }
    let message = SigningKey.labelled(message)
    return key != nil && EVP_DigestVerifyInit(context, nil, nil, nil, key) == 1
      && EVP_DigestVerify(context, signature, signature.count, message, message.count) == 1
  }
}
