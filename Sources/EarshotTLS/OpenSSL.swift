import COpenSSL
import EarshotCore

/// The library's start-up, and its errors as ours.
enum OpenSSL {
  // OpenSSL's exit handler would free its tables under threads that are still encrypting.
  private static let initialised: Int32 = OPENSSL_init_ssl(UInt64(OPENSSL_INIT_NO_ATEXIT), nil)

  static func prepare() { _ = initialised }

  /// Empties this thread's error queue, and returns the first cause in it.
  static func takeError() -> (reason: Int32, text: String) {
    let code = ERR_get_error()
    ERR_clear_error()
    return (ERR_GET_REASON(code), ERR_reason_error_string(code).map { String(cString: $0) } ?? "no reason given")
  }

  /// For calls that fail only when memory runs out, or when the system's policy forbids an algorithm.
  static func failure(to action: String) -> EarshotError {
    EarshotError(.unavailable, "OpenSSL could not \(action) (\(takeError().text)); check the system's openssl.cnf")
  }
}

extension PeerKey {
  static let byteCount: Int = 32

  /// Nil unless `key` is an Ed25519 key.
  init?(openSSL key: OpaquePointer?) {
    var bytes = [UInt8](repeating: 0, count: Self.byteCount)
    var count = bytes.count
    guard let key, EVP_PKEY_get_id(key) == EVP_PKEY_ED25519, EVP_PKEY_get_raw_public_key(key, &bytes, &count) == 1
    else { return nil }
    self.init(bytes: bytes)
  }
}
