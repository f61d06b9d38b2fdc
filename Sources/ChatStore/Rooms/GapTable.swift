/// Messages that we know to be missing, since the author of one that we have had them before it wrote.
package struct GapTable {
  let database: Database

  package func add(_ missing: EntryContent.Citation, above item: Int64, in room: Room) throws {
    try database.run(
      "INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?, ?)", room.key, missing.position.log, missing.position.number,
      item,
      missing.author.description)
  }

  /// Nothing more comes of a forked log.
  package func close(filledBy log: StoredLog, in room: Room) throws {
    try database.run(
      "DELETE FROM gaps WHERE room = ? AND log = ? AND number <= ?", room.key, log.id, log.isForked ? .max : log.length)
  }

  /// For what we will never take. With no `author`, everybody's.
  package func giveUp(on author: PeerID?, in room: Room) throws {
    try database.run("DELETE FROM gaps WHERE room = ?1 AND coalesce(author = ?2, 1)", room.key, author?.description)
  }
}
