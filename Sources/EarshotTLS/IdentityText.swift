import EarshotCore

/// An identity as it is stored. Any 32 bytes make a valid key, so the ID is there to show damage.
///
///     earshot-identity 1
///     ed25519 <64 hexadecimal digits>
///     id <32 hexadecimal digits>
struct IdentityText: CustomStringConvertible {
  static let secretBytes: Int = 32
  static let damaged: EarshotError = EarshotError(
    .invalidArgument, "the exported identity is damaged; pass the whole text, unchanged")

  private static let format: Substring = "earshot-identity"
  private static let version: Int = 1

  let secret: [UInt8]
  let id: PeerID

  var description: String { "\(Self.format) \(Self.version)\ned25519 \(Hex.encode(secret))\nid \(id)\n" }
}

extension IdentityText {
  init(parsing text: String) throws(EarshotError) {
    let words = text.split(whereSeparator: \.isWhitespace)
    guard words.count >= 2, words[0] == Self.format, let version = Int(words[1]) else { throw Self.damaged }
    if version > Self.version {
      throw EarshotError(.incompatible, "the exported identity is from a newer release; upgrade Earshot")
    }
    guard version == Self.version, words.count == 6, words[2] == "ed25519", words[4] == "id",
      let secret = Hex.decode(words[3]), secret.count == Self.secretBytes, let id = PeerID(String(words[5]))
    else { throw Self.damaged }
    self.init(secret: secret, id: id)
  }
}
