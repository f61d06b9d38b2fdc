import COpenSSL
import EarshotCore

/// A new key and a certificate for a web server. It is P-256, since browsers take no Ed25519.
package struct SelfSignedCertificate {
  package let keyPEM: String
  package let certificatePEM: String
  /// The SHA-256 hash that browsers show.
  package let fingerprint: [UInt8]

  package init() throws(EarshotError) {
    OpenSSL.prepare()
    let (key, certificate, day) = (copenssl_make_p256_key(), X509_new(), 24 * 3600)
    defer {
      EVP_PKEY_free(key)
      X509_free(certificate)
    }
    guard let key, let certificate, case let name = X509_get_subject_name(certificate) else {
      throw OpenSSL.failure(to: "create a certificate")
    }
    var hash = [UInt8](repeating: 0, count: 32)
    // Firefox refuses for good a serial number that it has seen with the same issuer.
    guard X509_set_version(certificate, 2) == 1,
      ASN1_INTEGER_set(X509_get_serialNumber(certificate), .random(in: 1 ... .max)) == 1,
      X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, "Earshot guest page", -1, -1, 0) == 1,
      X509_set_issuer_name(certificate, name) == 1, X509_gmtime_adj(X509_getm_notBefore(certificate), -day) != nil,
      X509_gmtime_adj(X509_getm_notAfter(certificate), 90 * day) != nil, X509_set_pubkey(certificate, key) == 1,
      X509_sign(certificate, key, EVP_sha256()) > 0, X509_digest(certificate, EVP_sha256(), &hash, nil) == 1,
      let keyPEM = Self.text({ PEM_write_bio_PrivateKey($0, key, nil, nil, 0, nil, nil) }),
      let certificatePEM = Self.text({ PEM_write_bio_X509($0, certificate) })
    else { throw OpenSSL.failure(to: "sign a certificate") }
    (self.keyPEM, self.certificatePEM, fingerprint) = (keyPEM, certificatePEM, hash)
  }

  private static func text(_ write: (OpaquePointer) -> Int32) -> String? {
    guard let memory = BIO_new(BIO_s_mem()) else { return nil }
    defer { BIO_free(memory) }
    var bytes = [UInt8](repeating: 0, count: 4096)
    guard write(memory) == 1, case let count = BIO_read(memory, &bytes, Int32(bytes.count)), count > 0 else {
      return nil
    }
    return String(decoding: bytes.prefix(Int(count)), as: UTF8.self)
  }
}
