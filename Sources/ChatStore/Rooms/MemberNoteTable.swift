/// What we have noticed of a member, and tell nobody.
package struct MemberNotes: Sendable {
  /// Milliseconds since 1970.
  package let lastHeard: Int64?
  /// False for one on the first release; nil until we have met.
  package let carries: Bool?
  /// The member who first told us of its key. Nil if we have it from itself.
  package let informant: PeerID?
  /// Just above the room's clock when we heard that it had joined.
  package let firstClock: Int64
}

/// The columns of `members` that the address book leaves out, since they change often or are seldom read.
package struct MemberNoteTable {
  /// Keeps every connection from costing a commit.
  private static let lastHeardPrecision: Int64 = 60_000

  let database: Database

  package func notes(on peer: StoredPeer, in room: Room) throws -> MemberNotes? {
    try database.rows(
      "SELECT last_heard, carries, informant, first_clock FROM members WHERE room = ? AND peer = ?", room.key, peer.key
    ) { row in
      MemberNotes(
        lastHeard: row.optionalInteger(0), carries: row.optionalText(1).map { $0 != "0" },
        informant: row.optionalText(2).flatMap { PeerID($0) }, firstClock: row.integer(3))
    }.first
  }

  /// In every room that it is in.
  package func noteHeard(_ peer: StoredPeer, at time: Int64) throws {
    let isStale = "peer = ?1 AND epoch % 2 AND abs(coalesce(last_heard, 0) - ?2) >= \(Self.lastHeardPrecision)"
    guard try !database.rows("SELECT 1 FROM members WHERE \(isStale) LIMIT 1", peer.key, time, read: { _ in }).isEmpty
    else { return }
    try database.run("UPDATE members SET last_heard = ?2 WHERE \(isStale)", peer.key, time)
  }

  /// Once it is true, it stays so.
  package func noteCarries(_ carries: Bool, _ peer: StoredPeer, in room: Room) throws {
    guard let known = try notes(on: peer, in: room), known.carries != true, known.carries != carries else { return }
    try database.run("UPDATE members SET carries = ? WHERE room = ? AND peer = ?", carries, room.key, peer.key)
  }

  package func setInformant(_ informant: PeerID?, of peer: StoredPeer, in room: Room) throws {
    try database.run(
      "UPDATE members SET informant = ? WHERE room = ? AND peer = ?", informant?.description, room.key, peer.key)
  }
}
