/// Why other members may not have a message that we have.
package enum Omission<Peer: Hashable & Sendable>: Hashable, Sendable {
  /// Its author has left these members out of the readers.
  case members([Peer])
  /// It is in no signed log, so nobody can pass it on or compare it.
  case unsigned
}

/// Marks the messages with which an author could tell members different things, without signing two under one number.
package struct OmissionTable {
  let database: Database

  /// Nil takes the mark away.
  package func set(_ omission: Omission<PeerID>?, of item: Int64) throws {
    switch omission {
    case nil: try database.run("DELETE FROM omissions WHERE item = ?", item)
    case .unsigned: try database.run("INSERT OR IGNORE INTO omissions VALUES (?, '')", item)
    case .members(let ids):
      try database.run("REPLACE INTO omissions VALUES (?, ?)", item, ids.map(\.description).joined(separator: ","))
    }
  }
}
