import COpenSSL
import EarshotCore
import Testing

@testable import EarshotTLS

@Suite struct TLSChannelTests {
  @Test func aHandshakeProvesBothKeys() throws {
    let (client, server) = try End.connectedPair()
    #expect(client.channel.peerKey == server.identity.key)
    #expect(server.channel.peerKey == client.identity.key)
    #expect(SSL_version(client.channel.connection) == TLS1_3_VERSION)
    #expect(SSL_SESSION_has_ticket(SSL_get_session(client.channel.connection)) == 0)
  }

  @Test func aHandshakeMayBeCutAtEveryByte() throws {
    var (offset, longestFlight) = (0, 1)
    while offset < longestFlight {
      let (client, server) = (try End(asClient: true), try End(asClient: false))
      client.converse(with: server) { flight in
        longestFlight = max(longestFlight, flight.count)
        return [flight.prefix(offset), flight.dropFirst(offset)]
      }
      try #require(client.channel.peerKey != nil && server.channel.peerKey != nil, "cut at \(offset)")
      offset += 1
    }
    #expect(longestFlight < 1024, "a flight should fit one Bluetooth frame")
  }

  @Test func bytesMayArriveOneAtATime() throws {
    let (client, server) = (try End(asClient: true), try End(asClient: false))
    let singly: ([UInt8]) -> [ArraySlice<UInt8>] = { $0.map { [$0] } }
    client.converse(with: server, cut: singly)
    try client.send([1, 2, 3])
    try server.send([4, 5])
    client.converse(with: server, cut: singly)
    #expect(server.received == [1, 2, 3] && client.received == [4, 5])
  }

  @Test func dataBehindTheHandshakeIsDeliveredInTheSameCall() throws {
    let (client, server) = (try End(asClient: true), try End(asClient: false))
    server.receive(client.takeOutgoing())
    client.receive(server.takeOutgoing())
    let large = (0..<100_000).map { UInt8(truncatingIfNeeded: $0 % 251) }
    for message in [[7], [], large] { try client.send(message) }
    server.receive(client.takeOutgoing())
    #expect(server.received == [7] + large)
  }

  @Test func nothingIsSentBeforeTheHandshakeEnds() throws {
    let client = try End(asClient: true)
    let hello = client.outgoing
    #expect(throws: EarshotError.self) { try client.send([1]) }
    #expect(client.outgoing == hello)
  }

  @Test(
    arguments: [true, false],
    [Array("GET / HTTP/1.1\r\n\r\n".utf8), [UInt8](repeating: 0, count: 64), [0x16, 3, 3, 0xFF, 0xFF, 1]])
  func junkEndsTheChannel(asClient: Bool, junk: [UInt8]) throws {
    let end = try End(asClient: asClient)
    end.receive(junk)
    #expect(end.failure?.code == .protocolViolation)
    #expect(end.channel.peerKey == nil && end.received.isEmpty)
  }

  @Test func anAlteredRecordEndsTheChannelAfterWhatCameBefore() throws {
    let (client, server) = try End.connectedPair()
    try client.send([1])
    try client.send([2])
    client.outgoing[client.outgoing.count - 1] ^= 1
    server.receive(client.takeOutgoing())
    #expect(server.received == [1])
    #expect(server.failure?.code == .protocolViolation)
    #expect(throws: EarshotError.self) { try server.send([3]) }
  }

  @Test func aGoodbyeIsReportedAsClosed() throws {
    let (client, server) = try End.connectedPair()
    try client.send([1])
    client.channel.buffers.lend(output: &client.outgoing) { _ = SSL_shutdown(client.channel.connection) }
    server.receive(client.takeOutgoing())
    #expect(server.received == [1])
    #expect(server.failure?.code == .closed)
  }

  @Test func anotherApplicationProtocolIsIncompatibleOnBothEnds() throws {
    let client = try End(asClient: true) { SSL_set_alpn_protos($0, [9] + Array("earshot/2".utf8), 10) }
    let server = try End(asClient: false)
    client.converse(with: server)
    #expect(server.failure?.code == .incompatible && client.failure?.code == .incompatible)
  }

  @Test func noApplicationProtocolIsIncompatible() throws {
    let client = try End(asClient: true) { SSL_set_alpn_protos($0, nil, 0) }
    let server = try End(asClient: false)
    client.converse(with: server)
    #expect(client.failure?.code == .incompatible)
    #expect(client.channel.peerKey == nil && server.channel.peerKey == nil)
  }

  @Test func ourProtocolIsPickedFromALaterVersionsOffer() throws {
    let offer = [9] + Array("earshot/2".utf8) + [9] + Array("earshot/1".utf8)
    let client = try End(asClient: true) { SSL_set_alpn_protos($0, offer, UInt32(offer.count)) }
    let server = try End(asClient: false)
    client.converse(with: server)
    #expect(server.channel.peerKey == client.identity.key)
  }

  @Test func aClientWithNoCertificateIsRefused() throws {
    let client = try End(asClient: true) { SSL_certs_clear($0) }
    let server = try End(asClient: false)
    client.converse(with: server)
    #expect(server.failure?.code == .protocolViolation)
    #expect(server.channel.peerKey == nil)
  }

  @Test(arguments: [true, false])
  func aKeyOfAnotherTypeIsRefused(asClient: Bool) throws {
    let other = try End(asClient: asClient) { connection in
      let key = try #require(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED448, nil, [UInt8](repeating: 1, count: 57), 57))
      defer { EVP_PKEY_free(key) }
      try present(key, on: connection)
      for list in [SSL_CTRL_SET_SIGALGS_LIST, SSL_CTRL_SET_CLIENT_SIGALGS_LIST] {
        let allowed = "ed448:ed25519".withCString { SSL_ctrl(connection, list, 0, UnsafeMutablePointer(mutating: $0)) }
        try #require(allowed == 1)
      }
    }
    let ours = try End(asClient: !asClient)
    ours.converse(with: other)
    #expect(ours.failure?.code == .protocolViolation)
    #expect(ours.channel.peerKey == nil)
  }

  @Test(arguments: [true, false], ["19990101000000Z", "29990101000000Z"])
  func datesAreIgnored(asClient: Bool, onlyValidAt: String) throws {
    let key = try #require(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nil, [UInt8](repeating: 1, count: 32), 32))
    defer { EVP_PKEY_free(key) }
    let other = try End(asClient: asClient) { connection in
      try present(key, on: connection) { certificate in
        ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), onlyValidAt)
        ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), onlyValidAt)
      }
    }
    let ours = try End(asClient: !asClient)
    ours.converse(with: other)
    #expect(ours.channel.peerKey != nil && ours.channel.peerKey == PeerKey(openSSL: key))
  }

  private func present(
    _ key: OpaquePointer, on connection: OpaquePointer, altering: (OpaquePointer) -> Void = { _ in }
  ) throws {
    let certificate = try TLSContext.makeCertificate(for: key)
    defer { X509_free(certificate) }
    altering(certificate)
    SSL_certs_clear(connection)
    try #require(X509_sign(certificate, key, nil) > 0)
    try #require(SSL_use_certificate(connection, certificate) == 1 && SSL_use_PrivateKey(connection, key) == 1)
  }
}
