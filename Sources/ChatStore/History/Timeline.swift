/// A conversation's messages, with its files, joins and leaves between them.
package struct Timeline {
  /// Grows along the conversation.
  package struct Position: Hashable, Comparable, Sendable {
    package static let start: Position = Position(place: 0)
    package static let end: Position = Position(place: .max, step: .max)

    let place: Int64
    /// Zero for a message, and the key of a happening.
    let step: Int64

    init(place: Int64, step: Int64 = 0) { (self.place, self.step) = (place, step) }

    package static func < (left: Position, right: Position) -> Bool {
      (left.place, left.step) < (right.place, right.step)
    }
  }

  package enum Entry: Sendable {
    case message(HistoryEntry)
    case happening(Happening)

    package var position: Position {
      switch self {
      case .message(let message): message.position
      case .happening(let happening): happening.position
      }
    }

    /// When it was written, or has happened.
    package var time: Int64 {
      switch self {
      case .message(let message): message.written
      case .happening(let happening): happening.time
      }
    }
  }

  package let messages: HistoryTable
  private let database: Database
  private let conversation: Conversation

  package init(_ database: Database, of conversation: Conversation) throws {
    (self.database, self.conversation, messages) = (
      database, conversation, try HistoryTable(database, of: conversation)
    )
  }

  /// Oldest first. A search finds files by their names. `earlier` starts it further back than `limit` would.
  package func forEach(
    _ filter: HistoryFilter = HistoryFilter(), newest limit: Int? = nil, orFrom earlier: Position? = nil,
    visit: (Entry) throws -> Void
  )
    throws
  {
    var (next, remaining) = (Position.start, limit ?? .max)
    if let limit {
      let newest =
        try messages.newestPlaces(filter, count: limit).map { Position(place: $0) }
        + happenings(filter, from: .end, backwards: true, count: limit, read: Self.position)
      next = newest.sorted().suffix(limit).first ?? .end
    }
    if let earlier, earlier < next { (next, remaining) = (earlier, .max) }
    guard next != .end else { return }
    let firstPlace = next.step == 0 ? next.place : next.place + 1
    var (page, isLastPage): (ArraySlice<Happening>, Bool) = ([], false)
    func take(_ entry: Entry) throws {
      if remaining > 0 { try visit(entry) }
      remaining -= 1
    }
    func takeHappenings(before end: Position) throws {
      while true {
        if page.isEmpty, !isLastPage {
          page = try happenings(filter, from: next, backwards: false, count: Page.rows, read: read)[...]
          isLastPage = page.count < Page.rows
          next = page.last.map { Position(place: $0.position.place, step: $0.position.step + 1) } ?? next
        }
        guard let first = page.first, first.position < end else { return }
        try take(.happening(page.removeFirst()))
      }
    }
    try messages.forEach(filter, after: firstPlace - 1) { message in
      try takeHappenings(before: message.position)
      try take(.message(message))
    }
    try takeHappenings(before: .end)
  }

  /// For a screen: up to `count` entries that end at a position or begin there, oldest first, with long texts cut short.
  package func entries(_ count: Int, from start: Position, backwards: Bool, bytes: Int) throws -> [Entry] {
    let written = try messages.entries(count + 1, from: start.place, backwards: backwards, bytes: bytes)
    let all =
      written.filter { backwards || $0.position >= start }.map(Entry.message)
      + (try happenings(HistoryFilter(), from: start, backwards: backwards, count: count, read: read))
      .map(Entry.happening)
    let sorted = all.sorted { $0.position < $1.position }
    return Array(backwards ? sorted.suffix(count) : sorted.prefix(count))
  }

  /// The nearest match before a position, or after it.
  package func find(_ text: String, beyond start: Position, backwards: Bool) throws -> Position? {
    let filter = HistoryFilter(containing: text)
    let place = backwards && start.step > 0 && start != .end ? start.place + 1 : start.place
    let found =
      try happenings(filter, from: start, backwards: backwards, count: 2, read: Self.position).filter { $0 != start }
      + [messages.nearestPlace(filter, beyond: place, backwards: backwards)].compactMap {
        $0.map { Position(place: $0) }
      }
    return backwards ? found.max() : found.min()
  }

  /// The newest file that is on this machine: one of ours, or one that is saved.
  package func latestFile() throws -> Happening? {
    guard database.hasCorrections else { return nil }
    return try database.rows(
      """
      \(Self.select) WHERE conversation = ?
        AND EXISTS (SELECT 1 FROM transfers WHERE transfers.key = transfer AND (is_outgoing OR status = 'done'))
      ORDER BY place DESC, key DESC LIMIT 1
      """, conversation.key, read: read
    ).first
  }

  func happening(_ key: Int64) throws -> Happening? {
    try database.rows("\(Self.select) WHERE key = ? AND +conversation = ?", key, conversation.key, read: read).first
  }

  private static let select: String = "SELECT place, key, kind, peer, time, transfer, transfers FROM happenings"

  private func happenings<Value>(
    _ filter: HistoryFilter, from start: Position, backwards: Bool, count: Int, read: (Row) throws -> Value
  ) throws -> [Value] {
    guard database.hasCorrections else { return [] }
    let (sign, order) = backwards ? ("<", "DESC") : (">", "")
    let matches = "conversation = ?1 AND (?2 = '' OR instr(searchable, ?2)) AND time >= ?3 AND time < ?4"
    // Two ranges, since many may share one place, and SQLite would enter the index only by that.
    return try database.rows(
      """
      \(Self.select) WHERE \(matches) AND place = ?5 AND key \(sign)= ?6
      UNION ALL \(Self.select) WHERE \(matches) AND place \(sign) ?5 ORDER BY 1 \(order), 2 \(order) LIMIT ?7
      """, conversation.key, filter.wanted, filter.since, filter.until, start.place, start.step, count, read: read)
  }

  private static func position(_ row: Row) -> Position { Position(place: row.integer(0), step: row.integer(1)) }

  private func read(_ row: Row) throws -> Happening {
    let (peer, label) = messages.person(row.integer(3))
    let transfers = try row.optionalInteger(5).map { try database.transfers.transfers(from: $0, count: row.integer(6)) }
    return Happening(
      position: Self.position(row), kind: try row.parsed(2, by: Happening.Kind.init), peer: peer, label: label,
      time: row.integer(4), transfers: transfers ?? [])
  }
}
