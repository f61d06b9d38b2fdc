/// What holds for a conversation as a whole.
package struct ConversationTable {
  let database: Database

  /// Rooms that we are or were in, and peers who are contacts, our own guests, or with whom there is a history.
  package func all() throws -> [(conversation: Conversation, unread: Int)] {
    let rows = try database.rows(
      """
      SELECT key, unread, EXISTS (
        SELECT 1 FROM items WHERE conversation = conversations.key AND place > 0 AND \(HistoryTable.hasPlace))
      FROM conversations
      """
    ) { ($0.integer(0), (unread: Int($0.integer(1)), hasItems: $0.integer(2) != 0)) }
    let facts = Dictionary(rows) { first, _ in first }
    let guests = try database.guests.all().filter { $0.room == nil }.map(\.peer)
    let peers = try database.peers.all().filter {
      $0.isContact || guests.contains($0) || facts[$0.key]?.hasItems == true
    }
    let rooms = try database.rooms.all().filter { $0.isActive || facts[$0.key]?.hasItems == true }
    return (peers.map(Conversation.direct) + rooms.map(Conversation.room)).map { ($0, facts[$0.key]?.unread ?? 0) }
  }

  /// Nil if nothing matches. A tie throws, with the choices.
  package func find(_ typed: String) throws -> Conversation? {
    let known = try all().map(\.conversation)
    if typed.hasPrefix("+") {
      return known.first { $0.room != nil && "+\($0.id)" == typed } ?? known.first { $0.room?.isCalled(typed) == true }
    }
    let peers = known.compactMap { if case .direct(let peer) = $0 { peer } else { nil } }
    let id = try PeerQuery(typed).match(among: peers.map(\.named))?.id
    return peers.first { $0.id == id }.map(Conversation.direct)
  }

  /// As `find`, and it throws if nothing matches.
  package func resolve(_ typed: String) throws -> Conversation {
    if let found = try find(typed) { return found }
    let remedy = try find("+\(typed)").map { "did you mean \($0.address)?" } ?? "`earshot peers` lists your contacts"
    throw Failure(.usage, "there is no history with \"\(typed)\"; \(remedy)")
  }

  /// The keys of those that are muted.
  package func muted() throws -> Set<Int64> {
    guard database.hasCorrections else { return [] }
    return Set(try database.rows("SELECT key FROM conversations WHERE is_muted") { $0.integer(0) })
  }

  package func setMuted(_ isMuted: Bool, _ conversation: Conversation) throws {
    try database.run("UPDATE conversations SET is_muted = ? WHERE key = ?", isMuted, conversation.key)
  }

  package func setAcceptsFiles(_ accepts: Bool, _ room: Room) throws {
    try database.change(room, "UPDATE conversations SET accepts_files = ? WHERE key = ?", accepts, room.key)
  }

  package func addUnread(_ count: Int, to conversation: Conversation) throws {
    try database.run("UPDATE conversations SET unread = unread + ? WHERE key = ?", count, conversation.key)
  }

  /// Up to the item with this key, so that what arrives meanwhile stays unread.
  package func markRead(_ conversation: Conversation, through item: Int64) throws {
    try database.run(
      """
      UPDATE conversations SET read_through = ?2, unread = (
        SELECT count(*) FROM items WHERE items.key > ?2 AND +conversation = ?1 AND \(HistoryTable.isNews))
      WHERE key = ?1 AND read_through < ?2
      """, conversation.key, item)
  }

  /// The key of the newest item of any conversation.
  package func newestItem() throws -> Int64 {
    try database.rows("SELECT max(key) FROM items") { $0.integer(0) }.first ?? 0
  }

  /// Removes all that was said in it. Files that were saved stay where they are.
  package func erase(_ conversation: Conversation) throws {
    let (items, isRoom) = ("(SELECT key FROM items WHERE conversation = ?1)", conversation.room != nil)
    let inside = isRoom ? "room = ?1" : "peer = ?1 AND room IS NULL"
    let logs = "(SELECT key FROM logs WHERE room = ?1)"
    let statements = [
      "DELETE FROM events WHERE \(inside)", "DELETE FROM transfers WHERE \(inside)",
      "DELETE FROM happenings WHERE conversation = ?1", "DELETE FROM cards WHERE conversation = ?1",
      "DELETE FROM gaps WHERE room = ?1",
      "DELETE FROM entries WHERE log IN \(logs)", "DELETE FROM receipts WHERE log IN \(logs)",
      "DELETE FROM logs WHERE room = ?1", "DELETE FROM omissions WHERE item IN \(items)",
      "DELETE FROM deliveries WHERE item IN \(items) AND status != 'queued'",
      "DELETE FROM items WHERE conversation = ?1 AND key NOT IN (SELECT item FROM deliveries WHERE status = 'queued')",
      "UPDATE conversations SET unread = 0, is_muted = 0, accepts_files = 0 WHERE key = ?1",
    ]
    let newest = try newestItem()
    for statement in statements { try database.run(statement, conversation.key) }
    // Readers and waiting commands hold keys, so an empty row keeps the newest from being given out again.
    try database.run(
      """
      INSERT OR IGNORE INTO items (key, conversation, sender, id, kind, place, time, clock, text)
      VALUES (?1, 0, 0, ?1, 'erased', ?1, 0, 0, '')
      """, newest)
  }

  /// Peers and rooms take their keys from here.
  func add() throws -> Int64 {
    try database.run("INSERT INTO conversations DEFAULT VALUES")
    return database.lastInsertedKey
  }
}
