/// Somebody who takes part through the guest page. A guest has no key, and only the host knows them as a peer.
package struct Guest: Hashable, Sendable {
  /// Guests of all links together, with those who wait to be let in.
  package static let most: Int = 50
  package static let textBytes: Int = 16 << 10
  package static let fileBytes: Int = 4 << 30
  /// All of one guest's files together.
  package static let totalFileBytes: Int = 16 << 30
  /// All of one guest's messages together.
  package static let storedBytes: Int = 32 << 20
  /// Ends the stored name, so that a guest is marked wherever it is shown, also after they have gone.
  package static let suffix: String = " (guest)"
  /// What `via` is for all that a guest writes.
  package static let via: String = "guest"
  static let nameBytes: Int = 40

  package let peer: StoredPeer
  /// The ID of the link that they came by.
  package let link: String
  /// Nil for a chat with the host.
  package let room: RoomID?
  /// Where the conversation stood when they were let in. They see only what follows.
  package let start: GuestCursor
  package let admitted: Int64

  package init(peer: StoredPeer, link: String, room: RoomID?, start: GuestCursor, admitted: Int64) {
    (self.peer, self.link, self.room, self.start, self.admitted) = (peer, link, room, start, admitted)
  }

  package var name: String { String(peer.name.dropLast(peer.name.hasSuffix(Self.suffix) ? Self.suffix.count : 0)) }

  /// Starts the IDs of their messages and files. The page chooses the rest, so that sending again doubles nothing.
  package var idPrefix: String { String(peer.id.description.prefix(8)) }

  /// Brackets are kept for the marks that are put around the name.
  package static func checkedName(_ typed: String) throws(GuestRefusal) -> String {
    let name = typed.utf8.count <= 4 * nameBytes ? typed.trimmed : typed
    guard (1...nameBytes).contains(name.utf8.count), name.printable == name, !name.appearance.isEmpty,
      !name.utf8.contains(where: "[]()/".utf8.contains), !"+-".utf8.contains(where: { $0 == name.utf8.first })
    else { throw GuestRefusal(400, "Choose a short name, with no brackets or slashes, and no + or - at its start.") }
    return name
  }
}

/// A message that a member passes on to a room for a guest. Its text names the guest, so any release shows who wrote it.
package struct GuestPost: Hashable, Sendable {
  /// The item's body, which tells it from a member's own message that starts the same way.
  package static let mark: [UInt8] = [1]
  /// Ends the ID of one that tells of the guest's coming or going. No guest can choose such an ID.
  package static let noticeSuffix: String = "-notice"
  private static let opening: String = "[guest "

  package let name: String
  package let text: String

  package init(name: String, text: String) { (self.name, self.text) = (name, text) }

  package init?(wholeText: String) {
    let rest = wholeText.utf8.dropFirst(Self.opening.utf8.count)
    guard wholeText.utf8.starts(with: Self.opening.utf8),
      let end = rest.prefix(Limits.nameBytes).firstIndex(of: UInt8(ascii: "]")), rest[end...].starts(with: "] ".utf8)
    else { return nil }
    self.init(
      name: String(decoding: rest[..<end], as: UTF8.self),
      text: String(decoding: rest[end...].dropFirst(2), as: UTF8.self))
  }

  package var wholeText: String { "\(Self.opening)\(name)] \(text)" }

  /// Nil stands for the user.
  package func author(hostedBy host: String?) -> String { "\(name) (\(host.map { "\($0)'s" } ?? "your") guest)" }

  /// Its ID is not the host's own, so that no script takes a guest's words for the host's.
  package func author(hostedBy host: PeerRef, isUser: Bool) -> PeerRef {
    PeerRef(
      id: "\(host.id)/guest", name: author(hostedBy: host.name),
      label: author(hostedBy: isUser ? nil : host.label).printable)
  }
}
