import COpenSSL
import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc

/// The local peer's Ed25519 key, which it proves on every link with mutual TLS 1.3.
public final class Identity: LinkSecurity {
  /// The public half, and the ID that others know this peer by.
  public let key: PeerKey

  private static let largestFile: Int = 4096
  private let secret: [UInt8]
  private let context: TLSContext
  private let signingKey: SigningKey

  /// Creates a new identity, which lasts only as long as this object unless `exported` is kept.
  public convenience init() throws(EarshotError) {
    OpenSSL.prepare()
    var secret = [UInt8](repeating: 0, count: IdentityText.secretBytes)
    guard RAND_priv_bytes(&secret, Int32(secret.count)) == 1 else { throw OpenSSL.failure(to: "create a key") }
    try self.init(secret: secret)
  }

  /// Restores what `exported` gave. Throws `invalidArgument` if it is damaged, `incompatible` if it is too new.
  public convenience init(exported: String) throws(EarshotError) {
    let text = try IdentityText(parsing: exported)
    try self.init(secret: text.secret)
    guard key.id == text.id else { throw IdentityText.damaged }
  }

  private init(secret: [UInt8]) throws(EarshotError) {
    OpenSSL.prepare()
    let pair = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nil, secret, secret.count)
    defer { EVP_PKEY_free(pair) }
    guard let pair, let key = PeerKey(openSSL: pair) else { throw OpenSSL.failure(to: "load an Ed25519 key") }
    self.key = key
    self.secret = secret
    context = try TLSContext(key: pair)
    signingKey = SigningKey(retaining: pair)
  }

  /// The identity in the file at `path`, which is created for its owner alone if it is missing.
  ///
  /// A file that is there is never replaced: one that is unreadable or damaged throws `storage`, and one from a newer
  /// release throws `incompatible`. Processes that race to create it all get the same identity.
  public static func stored(at path: String) throws(EarshotError) -> Identity {
    if let existing = try load(from: path) { return existing }
    return try Identity().create(at: path)
  }

  /// Keeps it in a new file, for its owner alone, where `stored(at:)` finds it. Throws `storage` if that fails, or if
  /// the file holds another identity.
  public func store(at path: String) throws(EarshotError) {
    if try Self.load(from: path)?.key == key { return }
    guard try create(at: path).key == key else {
      throw EarshotError(.storage, "\(path.printable) holds another identity; choose another file")
    }
  }

  /// Returns the identity that the file holds afterwards, which is another if that came first.
  private func create(at path: String) throws(EarshotError) -> Identity {
    do {
      try Files.makeFolders(Files.parent(of: path))
      try Files.writeAtomically(Array(exported.utf8), to: path, replacing: false)
      return self
    } catch {
      if error.number == EEXIST, let winner = try Self.load(from: path) { return winner }
      throw EarshotError(
        .storage,
        "cannot create the identity file \(path.printable): \(error.reason); make its folder writable, with free space")
    }
  }

  /// The identity as text, secret key included: whoever reads it can pass as this peer.
  public var exported: String { IdentityText(secret: secret, id: key.id).description }

  /// Begins one link's TLS handshake.
  public func makeChannel(asClient: Bool) throws(EarshotError) -> any SecureChannel {
    try TLSChannel(context: context, asClient: asClient)
  }

  /// 64 bytes by which anybody can check, with `PeerKey.hasSigned`, that this peer wrote the message.
  public func signature(of message: [UInt8]) -> [UInt8] { signingKey.sign(message) }

  /// SHA-256.
  public func hash(_ bytes: [UInt8]) -> [UInt8] { SHA256.hash(bytes) }

  /// A hash of the purpose and the secret key.
  public func secret(for purpose: String) -> [UInt8] { hash(hash(Array(purpose.utf8)) + secret) }

  private static func load(from path: String) throws(EarshotError) -> Identity? {
    let file = "the identity file \(path.printable)"
    let damaged = EarshotError(
      .storage, "\(file) is damaged; restore it from a backup, or move it away to start again as a new peer")
    let contents: [UInt8]?
    do {
      contents = try Files.read(path, limit: largestFile)
    } catch {
      if error.number == EFBIG { throw damaged }
      throw EarshotError(.storage, "cannot read \(file): \(error.reason); check that it is a file that you own")
    }
    guard let contents else { return nil }
    do {
      return try Identity(exported: String(decoding: contents, as: UTF8.self))
    } catch {
      switch error.code {
      case .invalidArgument: throw damaged
      case .incompatible: throw EarshotError(.incompatible, "\(file) is from a newer release; upgrade Earshot")
      default: throw error
      }
    }
  }
}
