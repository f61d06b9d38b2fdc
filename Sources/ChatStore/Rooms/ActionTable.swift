/// The admin actions of rooms, and whom they remove.
package struct ActionTable {
  let database: Database

  package func authority(of room: Room) throws -> RoomAuthority {
    guard database.hasSignedRooms else { return RoomAuthority() }
    return RoomAuthority(
      try database.rows("SELECT signer, name, action FROM actions WHERE room = ? ORDER BY key", room.key) { row in
        var reader = ByteReader(row.blob(2))
        return StoredAction(
          signer: try row.parsed(0) { PeerID($0) }, name: row.blob(1), action: try AdminAction(from: &reader))
      })
  }

  package func add(_ stored: StoredAction, to room: Room) throws {
    try database.change(
      room, "INSERT INTO actions (room, signer, name, action) VALUES (?, ?, ?, ?)", room.key, stored.signer.description,
      stored.name, stored.action.encoded)
  }

  func removedIDs(in room: Room) throws -> [String] {
    guard database.hasSignedRooms else { return [] }
    return try database.rows("SELECT peer_id FROM removed WHERE room = ?", room.key) { $0.text(0) }
  }

  /// Keeps what the actions add up to where queries of members can use it.
  package func setRemoved(_ peers: some Sequence<PeerID>, in room: Room) throws {
    try database.change(room, "DELETE FROM removed WHERE room = ?", room.key)
    for peer in peers { try database.change(room, "INSERT INTO removed VALUES (?, ?)", room.key, peer.description) }
  }
}
