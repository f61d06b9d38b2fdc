import COpenSSL
import EarshotCore
import EarshotTransport

/// One link's TLS connection. Between calls it holds at most one unfinished record.
final class TLSChannel: SecureChannel {
  private static let recordBytes: Int = 16 << 10
  private static let otherProtocol: EarshotError = EarshotError(
    .incompatible, "the other side speaks another protocol or version; upgrade Earshot on both sides")

  private(set) var peerKey: PeerKey?
  let connection: OpaquePointer
  let buffers: BorrowedBuffers = BorrowedBuffers()
  private var failure: EarshotError?

  init(context: TLSContext, asClient: Bool) throws(EarshotError) {
    guard let connection = SSL_new(context.pointer) else { throw OpenSSL.failure(to: "begin a handshake") }
    self.connection = connection
    guard let bio = buffers.makeBIO() else { throw OpenSSL.failure(to: "begin a handshake") }
    SSL_set_bio(connection, bio, bio)
    if asClient { SSL_set_connect_state(connection) } else { SSL_set_accept_state(connection) }
  }

  deinit { SSL_free(connection) }

  func receive(_ wire: UnsafeRawBufferPointer, plaintext: inout [UInt8], reply: inout [UInt8]) throws(EarshotError) {
    try whileAlive { () throws(EarshotError) in
      try buffers.lend(input: wire, output: &reply) { () throws(EarshotError) in
        if peerKey == nil { try advanceHandshake() }
        if peerKey != nil { try decryptAll(wire.count, into: &plaintext) }
      }
    }
  }

  func send(_ plaintext: UnsafeRawBufferPointer, wire: inout [UInt8]) throws(EarshotError) {
    try whileAlive { () throws(EarshotError) in
      guard peerKey != nil else { throw EarshotError(.notConnected, "the link's handshake has not finished") }
      if plaintext.isEmpty { return }
      wire.reserveCapacity(wire.count + plaintext.count + plaintext.count / 512 + 32)
      try buffers.lend(output: &wire) { () throws(EarshotError) in
        var written = 0
        guard SSL_write_ex(connection, plaintext.baseAddress, plaintext.count, &written) == 1 else {
          throw EarshotError(.closed, "the link could not be encrypted (\(OpenSSL.takeError().text))")
        }
      }
    }
  }

  private func whileAlive(_ body: () throws(EarshotError) -> Void) throws(EarshotError) {
    if let failure { throw failure }
    // Errors queue up per thread, and another library's would be taken for ours.
    if ERR_peek_error() != 0 { ERR_clear_error() }
    do {
      try body()
    } catch {
      failure = error
      throw error
    }
  }

  private func advanceHandshake() throws(EarshotError) {
    let result = SSL_do_handshake(connection)
    guard result == 1 else { return try expectMoreInput(after: result) }
    // A peer that names no protocol at all gets this far.
    var name: UnsafePointer<UInt8>?
    var length: UInt32 = 0
    SSL_get0_alpn_selected(connection, &name, &length)
    guard UnsafeBufferPointer(start: name, count: Int(length)).elementsEqual(TLSContext.applicationProtocol) else {
      throw Self.otherProtocol
    }
    guard let certificate = SSL_get0_peer_certificate(connection),
      let key = PeerKey(openSSL: X509_get0_pubkey(certificate))
    else { throw EarshotError(.protocolViolation, "the other side proved no Ed25519 key") }
    peerKey = key
  }

  /// Reads on while there is input, so that nothing whole stays behind in OpenSSL.
  private func decryptAll(_ wireBytes: Int, into plaintext: inout [UInt8]) throws(EarshotError) {
    // An unfinished record from before may be finished now, and the last read needs room to find nothing.
    let capacity = wireBytes + Self.recordBytes + 512
    var result: Int32 = 0
    let fresh = [UInt8](unsafeUninitializedCapacity: capacity) { buffer, count in
      repeat {
        result = SSL_read(connection, buffer.baseAddress.map { $0 + count }, Int32(clamping: capacity - count))
        count += Int(max(result, 0))
      } while result > 0 && (buffers.hasInput || SSL_has_pending(connection) == 1)
    }
    if plaintext.isEmpty { plaintext = fresh } else { plaintext += fresh }
    if result <= 0 { try expectMoreInput(after: result) }
  }

  private func expectMoreInput(after result: Int32) throws(EarshotError) {
    switch SSL_get_error(connection, result) {
    case SSL_ERROR_WANT_READ:
      return
    case SSL_ERROR_ZERO_RETURN:
      throw EarshotError(.closed, "the other side closed the link")
    default:
      let (reason, text) = OpenSSL.takeError()
      let alert = SSL_AD_REASON_OFFSET + TLS1_AD_NO_APPLICATION_PROTOCOL
      if reason == SSL_R_NO_APPLICATION_PROTOCOL || reason == alert { throw Self.otherProtocol }
      throw EarshotError(.protocolViolation, "the other side does not speak Earshot's TLS (\(text))")
    }
  }
}
