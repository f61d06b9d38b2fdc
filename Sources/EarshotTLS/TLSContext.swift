import COpenSSL
import EarshotCore

/// The TLS settings and certificate that all links of one identity share. Nothing changes it once it is made.
final class TLSContext: @unchecked Sendable {
  static let applicationProtocol: [UInt8] = Array("earshot/1".utf8)

  private static let certificateBytes: Int = 4096

  let pointer: OpaquePointer

  init(key: OpaquePointer) throws(EarshotError) {
    guard let pointer = SSL_CTX_new(TLS_method()) else { throw OpenSSL.failure(to: "set up TLS") }
    self.pointer = pointer
    let certificate = try Self.makeCertificate(for: key)
    defer { X509_free(certificate) }
    let offer = [UInt8(Self.applicationProtocol.count)] + Self.applicationProtocol
    guard copenssl_require_tls13(pointer) == 1, copenssl_set_algorithms(pointer, "X25519", "ed25519") == 1,
      copenssl_set_ciphers(pointer) == 1,
      SSL_CTX_use_certificate(pointer, certificate) == 1, SSL_CTX_use_PrivateKey(pointer, key) == 1,
      SSL_CTX_set_alpn_protos(pointer, offer, UInt32(offer.count)) == 0
    else { throw OpenSSL.failure(to: "set up TLS 1.3 with Ed25519") }
    copenssl_make_lean(pointer, Self.certificateBytes)
    requirePeerKey()
    answerApplicationProtocol()
  }

  deinit { SSL_CTX_free(pointer) }

  /// A wrapper for the key, as TLS wants one. Its name and dates are the same for everybody.
  static func makeCertificate(for key: OpaquePointer) throws(EarshotError) -> OpaquePointer {
    guard let certificate = X509_new() else { throw OpenSSL.failure(to: "create a certificate") }
    let name = X509_get_subject_name(certificate)
    guard ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1,
      X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, "earshot", -1, -1, 0) == 1,
      X509_set_issuer_name(certificate, name) == 1,
      ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "19700101000000Z") == 1,
      ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") == 1,
      X509_set_pubkey(certificate, key) == 1, X509_sign(certificate, key, nil) > 0
    else {
      X509_free(certificate)
      throw OpenSSL.failure(to: "sign a certificate")
    }
    return certificate
  }

  /// Only the key counts, and TLS itself proves that the peer holds it. Issuers and dates are ignored.
  private func requirePeerKey() {
    SSL_CTX_set_verify(pointer, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nil)
    SSL_CTX_set_cert_verify_callback(
      pointer,
      { store, _ in
        if PeerKey(openSSL: X509_get0_pubkey(X509_STORE_CTX_get0_cert(store))) != nil { return 1 }
        X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED)
        return 0
      }, nil)
  }

  private func answerApplicationProtocol() {
    SSL_CTX_set_alpn_select_cb(
      pointer,
      { _, chosen, chosenLength, offer, offerLength, _ in
        var rest = UnsafeBufferPointer(start: offer, count: Int(offerLength))[...]
        while let length = rest.popFirst() {
          if rest.prefix(Int(length)).elementsEqual(TLSContext.applicationProtocol) {
            chosen?.pointee = offer?.advanced(by: rest.startIndex)
            chosenLength?.pointee = length
            return SSL_TLSEXT_ERR_OK
          }
          rest = rest.dropFirst(Int(length))
        }
        return SSL_TLSEXT_ERR_ALERT_FATAL
      }, nil)
  }
}
