/// How far a page has read: the keys of the last item, happening and event that were looked at for it.
package struct GuestCursor: Codable, Hashable, Sendable {
  package var item: Int64
  package var happening: Int64
  package var event: Int64

  package init(item: Int64, happening: Int64, event: Int64) {
    (self.item, self.happening, self.event) = (item, happening, event)
  }
}

/// What the page is sent, as JSON. Every string in it is plain text.
package struct GuestNews: Codable, Sendable {
  package enum Standing: String, Codable, Sendable {
    case new, waiting, admitted, declined, ended
  }

  /// The game in which the guest draws.
  package struct Drawing: Codable, Sendable {
    let word: String
    let ink: Int
    let picture: Picture

    package init(_ game: Game) { (word, ink, picture) = (game.word, game.ink, game.sent) }
  }

  package let standing: Standing
  package let host: String
  package let room: String?
  /// When the link ends, in milliseconds since 1970.
  package let expires: Int64
  /// While waiting: what the host sees beside the name.
  package var code: String?
  package var idPrefix: String?
  package var cursor: GuestCursor?
  package var entries: [GuestEntry] = []
  package var drawing: Drawing?

  package init(standing: Standing, host: String, room: String?, expires: Int64) {
    (self.standing, self.host, self.room, self.expires) = (standing, host, room, expires)
  }
}

/// A message, card, file or notice, as it is now. It replaces an earlier one with the same key.
package struct GuestEntry: Codable, Sendable {
  package struct CardView: Codable, Sendable {
    let kind: String
    let state: [String: String]
    /// For `cardImage`; nil if it has none.
    let image: Int64?

    package init(_ card: Card, item: Int64) {
      (kind, state, image) = (card.kind, card.state, card.image.isEmpty ? nil : item)
    }
  }

  package struct FileView: Codable, Sendable {
    /// For `download`.
    let key: Int64
    let name: String
    let size: Int
    /// Why it cannot be downloaded.
    package let obstacle: String?

    package init(key: Int64, name: String, size: Int, obstacle: String?) {
      (self.key, self.name, self.size, self.obstacle) = (key, name, size, obstacle)
    }
  }

  package let key: String
  /// Entries are sorted by these two numbers.
  let order: [Int64]
  let time: Int64
  /// Nil for a notice.
  package var from: String?
  /// For the guest's own, the ID that it was sent with.
  package var ownID: String?
  package var text: String = ""
  package var quote: String?
  package var isEdited: Bool = false
  package var isDeleted: Bool = false
  package var reactions: [String] = []
  package var card: CardView?
  package var file: FileView?

  package init(key: String, order: [Int64], time: Int64) { (self.key, self.order, self.time) = (key, order, time) }
}
