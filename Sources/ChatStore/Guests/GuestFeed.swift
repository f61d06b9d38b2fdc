/// What one guest may see of their conversation, and nothing else does the guest page ever get.
package struct GuestFeed {
  static let pageRows: Int = 200
  private static let pageBytes: Int = 256 << 10

  private let database: Database
  private let guest: Guest
  private let conversation: Conversation
  /// Nil stands for the host.
  private let name: (PeerID?) -> String
  private let readCard: ([UInt8]) throws -> Card

  package init(
    _ database: Database, for guest: Guest, in conversation: Conversation, name: @escaping (PeerID?) -> String,
    readCard: @escaping ([UInt8]) throws -> Card
  ) {
    (self.database, self.guest, self.conversation, self.name, self.readCard) = (
      database, guest, conversation, name, readCard
    )
  }

  /// A page that has just been loaded reads everything as it is now, and so needs no earlier events.
  package func start() throws -> GuestCursor {
    GuestCursor(item: guest.start.item, happening: guest.start.happening, event: try database.events.latest())
  }

  /// What is new or has changed. It may be empty although the cursor has moved, and then there may be more.
  package func read(after cursor: inout GuestCursor) throws -> [GuestEntry] {
    (cursor.item, cursor.happening) = (max(cursor.item, guest.start.item), max(cursor.happening, guest.start.happening))
    cursor.event = max(cursor.event, guest.start.event)
    let happenings = try newHappenings(after: &cursor)
    // Happenings are found from the item's place, so that waits until all of them have been read.
    let items = happenings.count < Self.pageRows ? try newItems(after: cursor.item) : nil
    let changedFiles = try changedFiles(after: &cursor)
    guard !(happenings + changedFiles).isEmpty || items?.isEmpty == false else {
      cursor.item = max(cursor.item, try database.conversations.newestItem())
      return []
    }
    let timeline = try Timeline(database, of: conversation)
    var entries = try (happenings + changedFiles).compactMap { try happening($0, in: timeline) }.map(entry)
    var bytes = 0
    for item in items ?? [] where bytes < Self.pageBytes {
      cursor.item = item.key
      guard let entry = try entry(for: item, in: timeline.messages) else { continue }
      entries.append(entry)
      bytes += entry.text.utf8.count + (entry.card == nil ? 0 : Card.stateBytes)
    }
    return entries
  }

  /// The transfer by which the guest may download that file; nil if there is none.
  package func transfer(of key: Int64) throws -> Transfer? {
    guard let happening = try happening(key, in: Timeline(database, of: conversation)),
      let transfer = transfer(in: happening), obstacle(to: transfer) == nil
    else { return nil }
    return transfer
  }

  /// A card from before the guest came stays hidden when it is replaced, since its state lives on.
  package func card(at item: Int64) throws -> Card? {
    let found = try database.rows(
      "SELECT first, body FROM items JOIN cards ON cards.id = card AND cards.conversation = items.conversation WHERE key = ?",
      item
    ) { (first: $0.integer(0), body: $0.blob(1)) }.first
    guard let found, try isVisible(found.first), try isVisible(item) else { return nil }
    return try readCard(found.body)
  }

  private typealias NewItem = (key: Int64, target: MessageName?, card: String?)

  private func newItems(after key: Int64) throws -> [NewItem] {
    try database.rows(
      """
      SELECT key, iif(kind IN ('edit', 'deletion', 'reaction'), target, NULL), card FROM items
      WHERE key > ? AND +conversation = ? ORDER BY key LIMIT ?
      """, key, conversation.key, Self.pageRows
    ) { ($0.integer(0), $0.optionalText(1).map(MessageName.init(stored:)), $0.optionalText(2)) }
  }

  private func newHappenings(after cursor: inout GuestCursor) throws -> [Int64] {
    let keys = try database.rows(
      "SELECT key FROM happenings WHERE conversation = ? AND place >= ? AND +key > ? ORDER BY place, key LIMIT ?",
      conversation.key, cursor.item, cursor.happening, Self.pageRows
    ) { $0.integer(0) }
    cursor.happening = keys.last ?? cursor.happening
    return keys
  }

  /// The happenings that the page has already, and whose transfer has ended since.
  private func changedFiles(after cursor: inout GuestCursor) throws -> [Int64] {
    let end = min(try database.events.latest(), min(cursor.event, .max / 2) + Int64(Self.pageRows))
    defer { cursor.event = end }
    return try database.rows(
      """
      SELECT DISTINCT happenings.key FROM events JOIN transfers ON transfers.id = events.transfer
        JOIN happenings ON happenings.key = (
          SELECT key FROM happenings WHERE transfer <= transfers.key ORDER BY transfer DESC LIMIT 1)
      WHERE seq > ? AND seq <= ? AND +conversation = ? AND happenings.key > ? AND happenings.key <= ?
        AND (NOT is_outgoing OR events.status = 'failed')
      """, cursor.event, end, conversation.key, guest.start.happening, cursor.happening
    ) { $0.integer(0) }
  }

  /// A member's message that was written before the guest came may arrive after. One that we cancelled never does.
  private func isVisible(_ key: Int64) throws -> Bool {
    try !database.rows(
      """
      SELECT 1 FROM items WHERE key = ?1 AND key > ? AND +conversation = ? AND coalesce(written >= ?, 1)
        AND (kind = 'deleted' OR NOT coalesce((
          SELECT min(status = 'failed' AND reason IN (?, ?)) FROM deliveries WHERE item = ?1), 0))
      """, key, guest.start.item, conversation.key, guest.admitted, DeliveryFailure.cancelled.rawValue,
      DeliveryFailure.expired.rawValue
    ) { _ in }.isEmpty
  }

  /// A member's file waits until their log has told its age. One from the first release never has one.
  private func happening(_ key: Int64, in timeline: Timeline) throws -> Happening? {
    guard key > guest.start.happening, let happening = try timeline.happening(key) else { return nil }
    guard happening.peer != nil, happening.transfers.first?.roomFile != nil else { return happening }
    let sql = "SELECT 1 FROM happenings WHERE key = ? AND written >= ?"
    return try database.rows(sql, key, guest.admitted) { _ in happening }.first
  }

  private func entry(for item: NewItem, in history: HistoryTable) throws -> GuestEntry? {
    if let id = item.card { return try entry(forCard: id, in: history) }
    guard let key = try item.target.map({ try database.messages.message($0, in: conversation)?.key }) ?? item.key,
      try isVisible(key), try database.messages.message(key) != nil, let message = try history.entry(key)
    else { return nil }
    var entry = GuestEntry(key: "message \(key)", order: [key, 0], time: message.written)
    guard message.guestPost == nil || !message.id.hasSuffix(GuestPost.noticeSuffix) else {
      entry.text = "\(author(of: message)) \(message.text.dropFirst().dropLast())."
      return entry
    }
    (entry.from, entry.text) = (author(of: message), message.text)
    let isOwn = message.sender == guest.peer || message.sender == nil
    entry.ownID = isOwn && message.id.hasPrefix(guest.idPrefix) ? message.id : nil
    (entry.isEdited, entry.isDeleted) = (message.isEdited, message.isDeleted)
    entry.reactions = message.reactions.map { "\($0.emoji) \(name($0.peer?.id))" }
    if let quote = message.quote {
      let start = try quote.key.map(isVisible) == true ? quote.start : nil
      entry.quote = start.map { "\(name(quote.author)): \($0)" } ?? "An earlier message"
    }
    return entry
  }

  private func entry(forCard id: String, in history: HistoryTable) throws -> GuestEntry? {
    guard let item = try database.cards.find(id, in: conversation).first?.item, let card = try card(at: item),
      let revision = try history.entry(item)
    else { return nil }
    var entry = GuestEntry(key: "card \(id)", order: [item, 0], time: revision.written)
    (entry.from, entry.text, entry.card) = (author(of: revision), card.caption, GuestEntry.CardView(card, item: item))
    return entry
  }

  private func author(of message: HistoryEntry) -> String {
    message.guestPost?.author(hostedBy: name(message.sender?.id)) ?? name(message.sender?.id)
  }

  private func entry(for happening: Happening) -> GuestEntry {
    let (key, name) = (happening.position.step, name(happening.peer?.id))
    var entry = GuestEntry(key: "happening \(key)", order: [happening.position.place, key], time: happening.time)
    guard let file = happening.transfers.first else {
      entry.text = "\(name) has \(happening.kind == .joined ? "joined" : "left")."
      return entry
    }
    (entry.from, entry.ownID) = (name, happening.peer == guest.peer ? file.id : nil)
    entry.file = GuestEntry.FileView(
      key: key, name: file.name, size: file.size, obstacle: transfer(in: happening).map(obstacle) ?? "Not available")
    return entry
  }

  /// A file of ours has a transfer for each recipient. In a room with members, any of theirs names the same file.
  private func transfer(in happening: Happening) -> Transfer? {
    let transfers = happening.transfers
    return transfers.first { $0.peer == guest.peer.id } ?? transfers.first { $0.reason != .cancelledByUs }
  }

  private func obstacle(to transfer: Transfer) -> String? {
    if transfer.entries ?? 1 > 1 { return "A folder, which a browser cannot take" }
    if transfer.isOutgoing, transfer.peer != guest.peer.id { return nil }
    if transfer.status == .failed || transfer.status == .declined { return "Not available" }
    return transfer.isOutgoing || transfer.status == .done ? nil : "Waiting for \(name(nil)) to save it"
  }
}
