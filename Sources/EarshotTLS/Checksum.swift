import COpenSSL

/// Poly1305 of bytes that arrive in pieces. It is several times quicker than SHA-256, and under a fresh random key two
/// different inputs practically never agree. It proves nothing against somebody who knows the key.
package final class Checksum {
  package static let keyBytes: Int = 32
  package static let byteCount: Int = 16

  private let context: OpaquePointer?

  package init(key: [UInt8]) {
    OpenSSL.prepare()
    let algorithm = EVP_MAC_fetch(nil, "POLY1305", nil)
    defer { EVP_MAC_free(algorithm) }
    context = algorithm.flatMap(EVP_MAC_CTX_new)
    precondition(context != nil && EVP_MAC_init(context, key, key.count, nil) == 1, "OpenSSL has no Poly1305")
  }

  deinit { EVP_MAC_CTX_free(context) }

  /// Of all that was added, to which more can still be added.
  package var value: [UInt8] {
    let copy = EVP_MAC_CTX_dup(context)
    defer { EVP_MAC_CTX_free(copy) }
    var bytes = [UInt8](repeating: 0, count: Self.byteCount)
    var count = 0
    precondition(EVP_MAC_final(copy, &bytes, &count, Self.byteCount) == 1, "OpenSSL is out of memory")
    return bytes
  }

  package func update(_ bytes: ArraySlice<UInt8>) {
    _ = bytes.withUnsafeBufferPointer { EVP_MAC_update(context, $0.baseAddress, $0.count) }
  }
}
