/// One message or card of a conversation.
package struct HistoryEntry: Hashable, Sendable {
  /// Grows along the conversation.
  package let place: Int64
  package let id: String
  /// Nil for our own.
  package let sender: StoredPeer?
  /// Safe to print, and with part of the ID where the name alone could mislead.
  package let senderLabel: String?
  package let text: String
  /// Milliseconds since 1970 when it was stored here. It is shown, and never orders anything.
  package let time: Int64
  package let cardID: String?
  /// For our own, how far it has got to each recipient.
  package let deliveries: [StoredPeer: MessageStatus]
  /// Those of whom its author had a message that has not come here yet. The labels are safe to print.
  package let missing: [PeerRef]
  package let omission: Omission<PeerRef>?

  package var status: MessageStatus {
    guard sender == nil else { return .received }
    return [.queued, .failed].first(where: deliveries.values.contains) ?? .delivered
  }
}

/// Reads conversations. No read stays open between calls, so a slow reader does not make the write-ahead log grow.
package struct HistoryTable {
  static let hasPlace: String = "kind IN ('text', 'card')"
  static let isNews: String = "sender != 0 AND \(OutboxTable.isContent)"
  private static let isShown: String = "conversation = ?1 AND \(hasPlace)"
  private static let matches: String = "(?2 = '' OR instr(coalesce(searchable, lower(text)), ?2))"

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

  /// Oldest first. The search ignores letter case and accents.
  package func forEach(
    containing search: String? = nil, newest limit: Int? = nil, visit: (HistoryEntry) throws -> Void
  ) throws {
    let wanted = search?.searchable ?? ""
    var (cursor, remaining) = (Int64(0), limit ?? .max)
    if let limit {
      cursor =
        try database.rows(
          """
          SELECT min(place) - 1 FROM (
            SELECT place FROM items WHERE \(Self.isShown) AND \(Self.matches) ORDER BY place DESC LIMIT ?3)
          HAVING count(*)
          """, conversation.key, wanted, limit
        ) { $0.integer(0) }.first ?? .max
    }
    while remaining > 0 {
      let entries = try database.rows(
        "\(select()) WHERE \(Self.isShown) AND \(Self.matches) AND place > ?3 ORDER BY place",
        conversation.key, wanted, cursor, isPaged: true, read: read)
      guard let last = entries.last else { return }
      for entry in entries.prefix(remaining) { try visit(entry) }
      (cursor, remaining) = (last.place, remaining - entries.count)
    }
  }

  /// For a screen: up to `count` entries that end at a place or begin there, oldest first, with long texts cut short.
  package func entries(_ count: Int, from place: Int64, backwards: Bool, bytes: Int) throws -> [HistoryEntry] {
    let range = backwards ? "place <= ?2 ORDER BY place DESC" : "place >= ?2 ORDER BY place"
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

  /// Nil if it has been erased meanwhile.
  package func entry(_ key: Int64) throws -> HistoryEntry? {
    try database.rows("\(select()) WHERE key = ? AND +conversation = ?", key, conversation.key, read: read).first
  }

  private func select(text: String = "text") -> String {
    """
    SELECT place, id, sender, \(text), time, card,
      iif(sender, NULL, (SELECT group_concat(recipient || ' ' || status) FROM deliveries WHERE item = key)),
      \(database.hasSignedRooms ? "(SELECT group_concat(DISTINCT author) FROM gaps WHERE item = key)" : "NULL"),
      \(database.hasSignedRooms ? "(SELECT members FROM omissions WHERE item = key)" : "NULL")
    FROM items
    """
  }

  private func read(_ row: Row) -> HistoryEntry {
    var deliveries: [StoredPeer: MessageStatus] = [:]
    for pair in row.optionalText(6)?.utf8.split(separator: UInt8(ascii: ",")) ?? [] {
      let words = pair.split(separator: UInt8(ascii: " ")).map { String(decoding: $0, as: UTF8.self) }
      if let peer = Int64(words[0]).flatMap({ peers[$0] }) { deliveries[peer] = MessageStatus(rawValue: words[1]) }
    }
    // A member who was stored after this reader began must not pass for us.
    let sender = row.integer(2) == 0 ? nil : peers[row.integer(2)] ?? .unknown
    return HistoryEntry(
      place: row.integer(0), id: row.text(1), sender: sender, senderLabel: sender.map { labels[$0.id] ?? $0.name },
      text: row.text(3), time: row.integer(4), cardID: row.optionalText(5), deliveries: deliveries,
      // What a blocked member wrote will never be taken, so it is not missed.
      missing: refs(in: row.text(7), withBlocked: false),
      omission: row.optionalText(8).flatMap(omission))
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
