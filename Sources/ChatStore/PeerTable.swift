/// Contacts and their addresses.
package struct PeerTable {
  static let columns: String = "peers.key, peers.id, peers.name, is_contact, is_blocked, code"
  static let columnCount: Int32 = 6
  private static let typedAddressLimit: Int64 = 32
  let database: Database

  static func read(_ row: Row) throws -> StoredPeer {
    StoredPeer(
      key: row.integer(0), id: try row.parsed(1) { PeerID($0) }, name: row.text(2), isContact: row.integer(3) != 0,
      isBlocked: row.integer(4) != 0, code: row.optionalText(5))
  }

  package func all() throws -> [StoredPeer] { try database.rows("SELECT \(Self.columns) FROM peers", read: Self.read) }

  /// One who is known keeps their name.
  @discardableResult
  package func add(_ id: PeerID, name: String) throws -> StoredPeer {
    if let known = try database.rows("SELECT \(Self.columns) FROM peers WHERE id = ?", id.description, read: Self.read)
      .first
    {
      return known
    }
    let key = try database.conversations.add()
    try database.changeAddressBook("INSERT INTO peers (key, id, name) VALUES (?, ?, ?)", key, id.description, name)
    return StoredPeer(key: key, id: id, name: name)
  }

  /// Pins the name, unless the peer is a contact already.
  package func addContact(_ id: PeerID, name: String, code: String) throws {
    try database.changeAddressBook(
      "UPDATE peers SET name = iif(is_contact, name, ?2), is_contact = 1, code = ?3 WHERE key = ?1",
      add(id, name: name).key, name, code)
  }

  package func rename(_ peer: StoredPeer, to name: String) throws {
    try database.changeAddressBook("UPDATE peers SET name = ? WHERE key = ?", name, peer.key)
  }

  package func setBlocked(_ isBlocked: Bool, _ peer: StoredPeer) throws {
    try database.changeAddressBook("UPDATE peers SET is_blocked = ? WHERE key = ?", isBlocked, peer.key)
  }

  /// Removes a former contact whose history is erased, unless a room or a block still needs their name.
  package func removeIfUnused(_ peer: StoredPeer) throws {
    try database.run("DELETE FROM typed_addresses WHERE peer_id = ?", peer.id.description)
    try database.changeAddressBook(
      """
      DELETE FROM peers WHERE key = ?1 AND NOT is_blocked AND NOT EXISTS (SELECT 1 FROM members WHERE peer = ?1)
        AND NOT EXISTS (SELECT 1 FROM rooms WHERE inviter = peers.id) AND NOT EXISTS (SELECT 1 FROM guests WHERE peer = ?1)
        AND NOT EXISTS (SELECT 1 FROM transfers WHERE peer = ?1)
      """, peer.key)
  }

  /// Removes those whom only a roster had named, and who are in none any more.
  package func removeUnheardOf() throws {
    let unused = """
      SELECT key FROM peers WHERE NOT is_contact AND NOT is_blocked AND key NOT IN (SELECT peer FROM members)
        AND key NOT IN (SELECT sender FROM items) AND key NOT IN (SELECT recipient FROM deliveries)
        AND key NOT IN (SELECT peer FROM guests) AND key NOT IN (SELECT peer FROM transfers) AND id NOT IN (SELECT inviter FROM rooms WHERE inviter NOTNULL)
      """
    for (table, column) in [
      ("events", "peer"), ("happenings", "peer"), ("addresses", "peer"), ("conversations", "key"), ("peers", "key"),
    ] {
      try database.changeAddressBook("DELETE FROM \(table) WHERE \(column) IN (\(unused))")
    }
  }

  package func count() throws -> Int {
    try database.rows("SELECT count(*) FROM peers") { Int($0.integer(0)) }.first ?? 0
  }

  package func has(_ id: PeerID) throws -> Bool {
    try !database.rows("SELECT 1 FROM peers WHERE id = ?", id.description) { _ in }.isEmpty
  }

  /// The history stays, under the same name.
  package func endContact(_ peer: StoredPeer) throws {
    try setAddresses([], of: peer)
    try database.changeAddressBook("UPDATE peers SET is_contact = 0, code = NULL WHERE key = ?", peer.key)
  }

  package func addresses(of peer: StoredPeer) throws -> [LinkAddress] {
    try database.rows("SELECT kind, address FROM addresses WHERE peer = ? ORDER BY rowid", peer.key) {
      LinkAddress(kind: $0.text(0), text: $0.text(1))
    }
  }

  package func setAddresses(_ addresses: [LinkAddress], of peer: StoredPeer) throws {
    try database.run("DELETE FROM addresses WHERE peer = ?", peer.key)
    for address in addresses {
      try database.run("INSERT INTO addresses VALUES (?, ?, ?)", peer.key, address.kind, address.text)
    }
  }

  /// What was typed to `connect`, and who answered.
  package func typedAddresses() throws -> [(address: String, peer: PeerID)] {
    try database.rows("SELECT address, peer_id FROM typed_addresses") { ($0.text(0), try $0.parsed(1) { PeerID($0) }) }
  }

  /// Only the newest few are kept.
  package func addTypedAddress(_ address: String, of peer: PeerID) throws {
    try database.run("REPLACE INTO typed_addresses (address, peer_id) VALUES (?, ?)", address, peer.description)
    try database.run(
      "DELETE FROM typed_addresses WHERE key NOT IN (SELECT key FROM typed_addresses ORDER BY key DESC LIMIT ?)",
      Self.typedAddressLimit)
  }
}
