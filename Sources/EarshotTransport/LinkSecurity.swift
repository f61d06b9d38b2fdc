import EarshotCore

/// The local peer's key, and the means to prove it on a link.
public protocol LinkSecurity: Sendable {
  /// The key that the far end of every link will see.
  var key: PeerKey { get }

  /// Begins one link's handshake. Exactly one end of a link is the client.
  func makeChannel(asClient: Bool) throws(EarshotError) -> any SecureChannel

  /// SHA-256, for the six-digit code.
  func hash(_ bytes: [UInt8]) -> [UInt8]

  /// At least 16 bytes that are the same on every run with this key, and that nobody else can work out from the public
  /// key or from the bytes for another purpose. The address for calls through relays is made of them.
  func secret(for purpose: String) -> [UInt8]
}

extension LinkSecurity {
  /// New bytes each time. After both have restarted, two peers then need a direct link before relays can join them.
  public func secret(for purpose: String) -> [UInt8] { (0..<32).map { _ in UInt8.random(in: 0...255) } }
}

/// One link's encryption, in memory. It does no I/O, and is used by one thread at a time.
///
/// After any error the channel is dead. What it buffers is bounded, whatever it is fed.
public protocol SecureChannel: AnyObject {
  /// The far end's key once the handshake has proved it; nil until then.
  var peerKey: PeerKey? { get }

  /// Takes bytes from the link, cut anywhere. Appends what they decrypt to, and any handshake bytes to send.
  /// A first call with no bytes starts the handshake. Throws `protocolViolation` for junk, `incompatible` for another
  /// application protocol, and `closed` if the far end said goodbye; plaintext before the error is still appended.
  func receive(_ wire: UnsafeRawBufferPointer, plaintext: inout [UInt8], reply: inout [UInt8]) throws(EarshotError)

  /// Encrypts all of `plaintext` and appends the records to `wire`. Only once `peerKey` is set.
  func send(_ plaintext: UnsafeRawBufferPointer, wire: inout [UInt8]) throws(EarshotError)
}
