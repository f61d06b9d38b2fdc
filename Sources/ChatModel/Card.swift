/// A message with state, which any participant can replace. Its encoding is in docs/chat-protocol.md.
package struct Card: Codable, Hashable, Sendable {
  package static let captionBytes: Int = 4096
  package static let kindBytes: Int = 64
  package static let stateBytes: Int = 64 << 10
  package static let statePairs: Int = 256
  package static let imageBytes: Int = 1 << 20
  package static let greatestRevision: Int = 1 << 53

  /// Empty in a new card, until the service has named it.
  package var id: String = ""
  package var revision: Int = 0
  /// Tells a client how to show the state. One that does not know it shows the caption.
  package var kind: String
  package var caption: String
  package var state: [String: String]
  package var image: [UInt8]

  package init(kind: String = "", caption: String, state: [String: String] = [:], image: [UInt8] = []) {
    (self.kind, self.caption, self.state, self.image) = (kind, caption, state, image)
  }

  /// Looking a key up sorts each letter's marks, which takes time by the square of their number.
  package static func isUsable(key: String) -> Bool { key.allSatisfy { $0.utf8.count <= 512 } }

  /// Why it cannot be sent.
  package var fault: String? {
    if !(1...Self.captionBytes).contains(caption.utf8.count) { return "a caption has 1 to \(Self.captionBytes) bytes" }
    if kind.utf8.count > Self.kindBytes { return "a card's kind has at most \(Self.kindBytes) bytes" }
    if image.count > Self.imageBytes {
      return "a card's image has at most 1 MiB; make it smaller, or send it as a file"
    }
    if !state.keys.allSatisfy(Self.isUsable) { return "a key of a card's state has too many marks on one letter" }
    let bytes = state.reduce(0) { $0 + $1.key.utf8.count + $1.value.utf8.count }
    return state.count > Self.statePairs || bytes > Self.stateBytes
      ? "a card's state has at most \(Self.statePairs) keys and 64 KiB" : nil
  }
}

/// One revision of a card, for a command.
package struct CardSummary: Codable, Sendable {
  /// Without its image.
  package let card: Card
  package let author: PeerRef
  package let room: String?
  /// A file with a copy of the image.
  package let imagePath: String?

  package init(_ card: Card, by author: PeerRef, room: String?, imagePath: String?) {
    var light = card
    light.image = []
    (self.card, self.author, self.room, self.imagePath) = (light, author, room, imagePath)
  }
}

extension String {
  /// The form of a card's or a transfer's ID. A peer's choice of one is shown, typed and used in file names.
  package var isHexadecimalID: Bool { (8...32).contains(utf8.count) && Hex.decode(self).map(Hex.encode) == self }
}
