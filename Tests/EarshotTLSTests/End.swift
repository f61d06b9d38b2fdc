import EarshotCore

@testable import EarshotTLS

/// One end of a link in memory.
final class End {
  let identity: Identity
  let channel: TLSChannel
  var received: [UInt8] = []
  var outgoing: [UInt8] = []
  private(set) var failure: EarshotError?

  /// `prepare` may change the OpenSSL connection before its handshake, to play a peer that differs from us.
  init(asClient: Bool, prepare: (OpaquePointer) throws -> Void = { _ in }) throws {
    identity = try Identity()
    guard let channel = try identity.makeChannel(asClient: asClient) as? TLSChannel else {
      throw EarshotError(.unavailable, "the channel is not TLS")
    }
    self.channel = channel
    try prepare(channel.connection)
    receive([])
  }

  static func connectedPair() throws -> (client: End, server: End) {
    let (client, server) = (try End(asClient: true), try End(asClient: false))
    client.converse(with: server)
    return (client, server)
  }

  func receive(_ bytes: some Sequence<UInt8>) {
    do {
      try Array(bytes).withUnsafeBytes { try channel.receive($0, plaintext: &received, reply: &outgoing) }
    } catch {
      failure = error as? EarshotError
    }
  }

  func send(_ bytes: [UInt8]) throws {
    try bytes.withUnsafeBytes { try channel.send($0, wire: &outgoing) }
  }

  func takeOutgoing() -> [UInt8] {
    defer { outgoing = [] }
    return outgoing
  }

  /// Carries bytes both ways, in the pieces that `cut` makes of each flight, until both ends are quiet.
  func converse(with other: End, cut: ([UInt8]) -> [ArraySlice<UInt8>] = { [$0[...]] }) {
    while !outgoing.isEmpty || !other.outgoing.isEmpty {
      for piece in cut(takeOutgoing()) { other.receive(piece) }
      for piece in cut(other.takeOutgoing()) { receive(piece) }
    }
  }
}
