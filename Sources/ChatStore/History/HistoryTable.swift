/// Reads a conversation's messages. No read stays open between calls, so a slow reader does not make the write-ahead log grow.
package struct HistoryTable {
  static let hasPlace: String = "kind IN ('text', 'reply', 'deleted', 'card')"
  static let isNews: String = "(sender != 0 OR via NOTNULL) AND kind IN ('text', 'reply', 'card', 'revision')"
  /// Corrections all have the place 0, so no number of them slows a reader.
  private static let isShown: String = "conversation = ?1 AND \(hasPlace)"

  private let database: Database
  private let conversation: Conversation
  private let peers: [Int64: StoredPeer]
  private let labels: [PeerID: String]
  private let removedIDs: Set<String>

  package init(_ database: Database, of conversation: Conversation) throws {
    (self.database, self.conversation) = (database, conversation)
    peers = Dictionary(try database.peers.all().map { ($0.key, $0) }) { first, _ in first }
    labels = NamedPeer.labels(of: peers.values.map(\.named))
    removedIDs = Set(try conversation.room.map(database.actions.removedIDs) ?? [])
  }

  /// Oldest first.
  package func forEach(
    _ filter: HistoryFilter = HistoryFilter(), newest limit: Int? = nil, visit: (HistoryEntry) throws -> Void
  ) throws {
    let start = try limit.map { try newestPlaces(filter, count: $0).last.map { $0 - 1 } ?? .max }
    try forEach(filter, after: start ?? 0, count: limit ?? .max, visit: visit)
  }

  /// For a screen: up to `count` entries that end at a place or begin there, oldest first, with long texts cut short.
  package func entries(_ count: Int, from place: Int64, backwards: Bool, bytes: Int) throws -> [HistoryEntry] {
    let range = backwards ? "place BETWEEN 1 AND ?2 ORDER BY place DESC" : "place >= max(?2, 1) ORDER BY place"
    let entries = try database.rows(
      "\(select(text: "CAST(substr(CAST(text AS BLOB), 1, ?4) AS TEXT)")) WHERE \(Self.isShown) AND \(range) LIMIT ?3",
      conversation.key, place, count, bytes, read: read)
    return backwards ? entries.reversed() : entries
  }

  /// The keys of what has arrived and was not read, up to a key, in the order of arrival.
  package func unreadKeys(through last: Int64) throws -> [Int64] {
    try database.rows(
      """
      SELECT key FROM items WHERE key > (SELECT read_through FROM conversations WHERE key = ?1) AND key <= ?2
        AND +conversation = ?1 AND \(Self.isNews) ORDER BY key
      """, conversation.key, last
    ) { $0.integer(0) }
  }

  /// Where the highest of the `count` unread messages is.
  package func firstUnread(of count: Int) throws -> Timeline.Position? {
    let readThrough = "(SELECT read_through FROM conversations WHERE key = ?1)"
    let unread =
      "SELECT place, kind != 'revision' FROM items WHERE conversation = ?1 AND +key > \(readThrough) AND \(Self.isNews)"
    // In a room one may be above some that are read. Looking for that costs a step for each, so it is done only for a few.
    let range =
      count <= Page.rows
      ? "place > 0 ORDER BY place DESC LIMIT ?2"
      : "place > \(readThrough) AND kind != 'revision' ORDER BY place LIMIT min(?2, 1)"
    let rows = try database.rows("\(unread) AND \(range)", conversation.key, count) {
      (place: $0.integer(0), isShown: $0.integer(1) != 0)
    }
    return rows.filter(\.isShown).map(\.place).min().map { Timeline.Position(place: $0) }
  }

  /// Nil if it has been erased meanwhile.
  package func entry(_ key: Int64) throws -> HistoryEntry? {
    try database.rows("\(select()) WHERE key = ? AND +conversation = ?", key, conversation.key, read: read).first
  }

  func forEach(_ filter: HistoryFilter, after place: Int64, count: Int = .max, visit: (HistoryEntry) throws -> Void)
    throws
  {
    var (cursor, remaining) = (max(place, 0), count)
    while remaining > 0 {
      let entries = try database.rows(
        "\(select()) WHERE \(matches) AND place > ?5 ORDER BY place", conversation.key, filter.wanted, filter.since,
        filter.until, cursor, isPaged: true, read: read)
      guard let last = entries.last else { return }
      for entry in entries.prefix(remaining) { try visit(entry) }
      (cursor, remaining) = (last.position.place, remaining - entries.count)
    }
  }

  /// Newest first.
  func newestPlaces(_ filter: HistoryFilter, count: Int) throws -> [Int64] {
    try places(filter, beyond: .max, backwards: true, count: count)
  }

  func nearestPlace(_ filter: HistoryFilter, beyond place: Int64, backwards: Bool) throws -> Int64? {
    try places(filter, beyond: place, backwards: backwards, count: 1).first
  }

  /// Both are nil for us. A member who was stored after this reader began must not pass for us.
  func person(_ key: Int64) -> (peer: StoredPeer?, label: String?) {
    let peer = key == 0 ? nil : peers[key] ?? .unknown
    return (peer, peer.map { labels[$0.id] ?? $0.name })
  }

  private var written: String { database.hasCorrections ? "coalesce(written, time)" : "time" }

  private var matches: String {
    """
    \(Self.isShown) AND (?2 = '' OR instr(coalesce(searchable, lower(text)), ?2))
      AND \(written) >= ?3 AND \(written) < ?4
    """
  }

  private func places(_ filter: HistoryFilter, beyond place: Int64, backwards: Bool, count: Int) throws -> [Int64] {
    let range = backwards ? "place > 0 AND place < ?5 ORDER BY place DESC" : "place > ?5 ORDER BY place"
    return try database.rows(
      "SELECT place FROM items WHERE \(matches) AND \(range) LIMIT ?6", conversation.key, filter.wanted, filter.since,
      filter.until, place, count
    ) { $0.integer(0) }
  }

  private func select(text: String = "text") -> String {
    func deliveries(of item: String) -> String {
      "iif(sender, NULL, (SELECT group_concat(recipient || ' ' || status) FROM deliveries WHERE item = \(item)))"
    }
    let reactions = """
      (SELECT group_concat(r.sender || ' ' || r.text, char(10)) FROM items r INDEXED BY items_by_target
      WHERE r.conversation = items.conversation AND r.kind = 'reaction' AND r.text != ''
        AND r.target = coalesce((SELECT peers.id FROM peers WHERE peers.key = items.sender), '') || ' ' || items.id)
      """
    let corrections = "target, correction, \(deliveries(of: "correction")), \(reactions)"
    return """
      SELECT place, id, sender, \(text), time, card, \(deliveries(of: "key")),
        \(database.hasSignedRooms ? "(SELECT group_concat(DISTINCT author) FROM gaps WHERE item = key)" : "NULL"),
        \(database.hasSignedRooms ? "(SELECT members FROM omissions WHERE item = key)" : "NULL"),
        key, kind = 'deleted', \(written), \(database.hasCorrections ? corrections : "NULL, NULL, NULL, NULL"),
        kind = 'text' AND body = x'\(Hex.encode(GuestPost.mark))'
      FROM items
      """
  }

  private func read(_ row: Row) throws -> HistoryEntry {
    let ((sender, label), isDeleted) = (person(row.integer(2)), row.integer(10) != 0)
    let reactions = Self.pairs(in: isDeleted ? nil : row.optionalText(15), separator: "\n").map { key, emoji in
      HistoryEntry.Reaction(emoji: emoji, peer: person(key).peer, label: person(key).label)
    }
    let post = row.integer(16) == 0 ? nil : GuestPost(wholeText: row.text(3))
    return HistoryEntry(
      key: row.integer(9), position: Timeline.Position(place: row.integer(0)), id: row.text(1), sender: sender,
      senderLabel: post?.author(hostedBy: label).printable ?? label, guestPost: post, text: post?.text ?? row.text(3),
      time: row.integer(4), written: row.integer(11),
      cardID: row.optionalText(5), deliveries: deliveries(in: row.optionalText(6)),
      // What a blocked member wrote will never be taken, so it is not missed.
      missing: refs(in: row.text(7), withBlocked: false), omission: row.optionalText(8).flatMap(omission),
      quote: try (isDeleted ? nil : row.optionalText(12)).map { try quote(of: MessageName(stored: $0)) },
      isEdited: !isDeleted && row.optionalInteger(13) != nil, isDeleted: isDeleted,
      correctionDeliveries: deliveries(in: row.optionalText(14)), reactions: reactions)
  }

  private func quote(of name: MessageName) throws -> HistoryEntry.Quote {
    let message = try database.messages.message(name, in: conversation)
    return HistoryEntry.Quote(
      key: message?.key, author: name.author, id: name.id, label: name.author.map { labels[$0] ?? "?" },
      start: message?.kind == .deleted ? nil : message?.start,
      isDeleted: message?.kind == .deleted)
  }

  private func deliveries(in list: String?) -> [StoredPeer: MessageStatus] {
    Self.pairs(in: list, separator: ",").reduce(into: [:]) { deliveries, pair in
      if let peer = peers[pair.key] { deliveries[peer] = MessageStatus(rawValue: pair.word) }
    }
  }

  /// Each is a peer's key, a space and a word.
  private static func pairs(in list: String?, separator: Unicode.Scalar) -> [(key: Int64, word: String)] {
    (list?.utf8.split(separator: UInt8(ascii: separator)) ?? []).compactMap { pair in
      let words = pair.split(separator: UInt8(ascii: " "), maxSplits: 1).map { String(decoding: $0, as: UTF8.self) }
      return Int64(words[0]).map { ($0, words[words.count - 1]) }
    }
  }

  /// An author who has heard of a removal before we have is right to leave that member out.
  private func omission(of ids: String) -> Omission<PeerRef>? {
    guard !ids.isEmpty else { return .unsigned }
    let members = refs(in: ids, withBlocked: true).filter { !removedIDs.contains($0.id) }
    return members.isEmpty ? nil : .members(members)
  }

  private func refs(in ids: String, withBlocked: Bool) -> [PeerRef] {
    ids.split(separator: ",").map(String.init).sorted().compactMap { id in
      let peer = peers.values.first { $0.id.description == id }
      guard withBlocked || peer?.isBlocked != true else { return nil }
      let name = peer?.name ?? String(id.prefix(8))
      return PeerRef(id: id, name: name, label: peer.flatMap { labels[$0.id] } ?? name)
    }
  }
}
