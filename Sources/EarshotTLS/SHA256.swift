import COpenSSL

/// SHA-256 of bytes that arrive in pieces.
public struct SHA256: ~Copyable, @unchecked Sendable {
  /// The length of a digest.
  public static let byteCount: Int = 32

  private let context: OpaquePointer?

  /// Begins with no bytes.
  public init() {
    OpenSSL.prepare()
    context = EVP_MD_CTX_new()
    precondition(context != nil && EVP_DigestInit_ex(context, EVP_sha256(), nil) == 1, "OpenSSL has no SHA-256")
  }

  deinit { EVP_MD_CTX_free(context) }

  /// The digest of bytes that are all at hand.
  public static func hash(_ bytes: [UInt8]) -> [UInt8] {
    var hasher = SHA256()
    hasher.update(bytes)
    return hasher.finalize()
  }

  /// Adds the next bytes.
  public mutating func update(_ bytes: UnsafeRawBufferPointer) {
    EVP_DigestUpdate(context, bytes.baseAddress, bytes.count)
  }

  /// Adds the next bytes.
  public mutating func update(_ bytes: [UInt8]) {
    bytes.withUnsafeBytes { update($0) }
  }

  /// The digest of all that was added. The hasher then begins again with no bytes.
  public mutating func finalize() -> [UInt8] {
    var digest = [UInt8](repeating: 0, count: Self.byteCount)
    EVP_DigestFinal_ex(context, &digest, nil)
    EVP_DigestInit_ex(context, nil, nil)
    return digest
  }
}
