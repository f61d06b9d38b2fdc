import ChatModel

/// The list of conversations, and of who else is nearby.
struct Sidebar {
  struct Entry {
    /// A peer's ID, or a `+room`.
    let address: String
    let title: String
    /// Nil for somebody who is no contact.
    let conversation: Conversation?
    let unread: Int
    /// Nil for a room.
    let peer: PeerSummary?
    var isMuted: Bool = false

    fileprivate var heading: String { conversation != nil ? "CHATS" : peer?.room != nil ? "ROOMMATES" : "NEARBY" }
  }

  private(set) var entries: [Entry] = []

  init() {}

  /// A conversation that has ended stays while it is `open`, or has something unread.
  init(
    _ overview: Overview, conversations: [(conversation: Conversation, unread: Int)], muted: Set<Int64>, open: String?
  ) {
    // A guest's chat is listed as a contact's is.
    let guests = (overview.guests ?? []).filter { $0.room == nil }.map {
      PeerSummary(peer: $0.peer, state: $0.state.rawValue, isContact: true, via: nil)
    }
    let peers = Dictionary((overview.peers + guests).map { ($0.peer.id, $0) }) { first, _ in first }
    let rooms = Set(overview.rooms.map { "+\($0.name)" })
    let chats = conversations.compactMap { conversation, unread -> Entry? in
      let (address, peer) = (conversation.address, peers[conversation.address])
      guard peer?.isContact == true || rooms.contains(address) || unread > 0 || address == open else { return nil }
      return Entry(
        address: address, title: peer?.peer.label ?? conversation.title, conversation: conversation, unread: unread,
        peer: peer, isMuted: muted.contains(conversation.key))
    }
    entries = chats.sorted { ($0.peer == nil ? 1 : 0, $0.title.folded) < ($1.peer == nil ? 1 : 0, $1.title.folded) }
    let listed = Set(chats.map(\.address))
    let others = overview.peers.filter { !listed.contains($0.peer.id) && $0.state != "away" }
    entries += (others.filter { $0.room != nil } + others.filter { $0.room == nil }).map {
      Entry(address: $0.peer.id, title: $0.peer.label, conversation: nil, unread: 0, peer: $0)
    }
  }

  /// In the conversations that are not muted.
  var unread: Int { entries.reduce(0) { $0 + ($1.isMuted ? 0 : $1.unread) } }

  subscript(address: String?) -> Entry? { entries.first { $0.address == address } }

  func neighbour(of address: String?, by offset: Int) -> Entry? {
    guard let index = entries.firstIndex(where: { $0.address == address }) else {
      return offset > 0 ? entries.first : entries.last
    }
    return entries[(index + offset + entries.count) % entries.count]
  }

  /// Exactly `height` rows of `width`, among them the chosen one.
  func rows(choosing address: String?, width: Int, height: Int) -> [Row] {
    var (rows, chosen): ([Row], Int) = ([], 0)
    for heading in ["CHATS", "ROOMMATES", "NEARBY"] {
      let section = entries.filter { $0.heading == heading }
      guard !section.isEmpty || heading == "NEARBY" else { continue }
      rows += (rows.isEmpty ? [] : [Row("", "", width: width, .plain)]) + [Row(" \(heading)", "", width: width, .faint)]
      if section.isEmpty { rows.append(Row("  nobody else", "", width: width, .faint)) }
      for entry in section {
        if entry.address == address { chosen = rows.count }
        rows.append(Self.row(for: entry, isChosen: entry.address == address, width: width))
      }
    }
    let visible = rows.dropFirst(max(min(chosen - height / 2, rows.count - height), 0)).prefix(height)
    return Array(visible) + repeatElement(Row("", "", width: width, .plain), count: height - visible.count)
  }

  private static func row(for entry: Entry, isChosen: Bool, width: Int) -> Row {
    let isAway = entry.conversation?.room == nil && ["away", "reconnecting", nil].contains(entry.peer?.state)
    let note =
      entry.unread > 0
      ? " (\(entry.unread > 999 ? "999+" : String(entry.unread)))" : entry.isMuted ? " muted" : isAway ? " away" : ""
    let style: Row.Style =
      isChosen ? .bar : entry.isMuted ? .faint : entry.unread > 0 ? .strong : isAway ? .faint : .plain
    return Row("\(isChosen ? ">" : " ") \(Cells.displayable(entry.title))", note, width: width, style)
  }
}
