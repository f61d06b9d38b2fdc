/// What a conversation holds beside its messages: a file, or somebody who came or went.
package struct Happening: Sendable {
  package enum Kind: String, Sendable {
    case file, joined, left, removed
  }

  package let position: Timeline.Position
  package let kind: Kind
  /// Nil for a file of our own.
  package let peer: StoredPeer?
  /// Safe to print.
  package let label: String?
  package let time: Int64
  /// For a file. Ours to a room has one for each member.
  package let transfers: [Transfer]
}

/// Each happening stays after the items that were stored before it.
package struct HappeningTable {
  let database: Database

  package func add(_ kind: Happening.Kind, by peer: StoredPeer, in conversation: Conversation, time: Int64) throws {
    try add(kind, by: peer, in: conversation, time: time, transfers: [])
  }

  /// For the transfers of one file, which have just been stored one after another. Ours have no `sender`.
  package func add(_ transfers: [Transfer], from sender: StoredPeer?, in conversation: Conversation) throws {
    try add(.file, by: sender, in: conversation, time: transfers[0].time, transfers: transfers)
  }

  /// For the migration, since SQL cannot fold letters beyond ASCII.
  func makeNamesSearchable() throws {
    let sql = "SELECT happenings.key, name FROM happenings JOIN transfers ON transfers.key = transfer"
    for (key, name) in try database.rows(sql, read: { ($0.integer(0), $0.text(1)) }) {
      try database.run("UPDATE happenings SET searchable = ? WHERE key = ?", name.searchable, key)
    }
  }

  private func add(
    _ kind: Happening.Kind, by peer: StoredPeer?, in conversation: Conversation, time: Int64, transfers: [Transfer]
  ) throws {
    try database.run(
      """
      INSERT INTO happenings (conversation, place, kind, peer, time, transfer, transfers, searchable)
      VALUES (?, (SELECT coalesce(max(key), 0) FROM items), ?, ?, ?, (SELECT key FROM transfers WHERE id = ?), ?, ?)
      """, conversation.key, kind.rawValue, peer?.key ?? 0, time, transfers.first?.id, transfers.count,
      transfers.first?.name.searchable)
  }
}
