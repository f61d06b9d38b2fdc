import EarshotCore

/// Somebody who is or once was a contact, shares a room with us, or is blocked.
package struct StoredPeer: Hashable, Sendable {
  static let unknown: StoredPeer = StoredPeer(
    key: -1, id: PeerID(digest: [UInt8](repeating: 0, count: PeerID.byteCount)), name: "?", isContact: false,
    isBlocked: false, code: nil)

  let key: Int64
  package let id: PeerID
  /// As it was when the invitation was accepted or the member first heard of, unless the user has chosen another.
  package let name: String
  package let isContact: Bool
  package let isBlocked: Bool
  package let code: String?

  package var named: NamedPeer { NamedPeer(id: id, name: name, isContact: isContact) }

  package func hash(into hasher: inout Hasher) { hasher.combine(key) }
}

/// Contacts and their addresses. Changes belong inside a transaction.
package struct PeerTable {
  static let columns: String = "peers.key, peers.id, peers.name, is_contact, is_blocked, code"
  static let columnCount: Int32 = 6
  private static let typedAddressLimit: Int64 = 32
  private let database: Database

  package init(_ database: Database) { self.database = database }

  static func read(_ row: Row) throws -> StoredPeer {
    StoredPeer(
      key: row.integer(0), id: try row.parsed(1) { PeerID($0) }, name: row.text(2), isContact: row.integer(3) != 0,
      isBlocked: row.integer(4) != 0, code: row.optionalText(5))
  }

  package func all() throws -> [StoredPeer] { try database.rows("SELECT \(Self.columns) FROM peers", read: Self.read) }

  /// One who is known keeps their name.
  @discardableResult
  package func add(_ id: PeerID, name: String) throws -> StoredPeer {
    if let known = try database.rows("SELECT \(Self.columns) FROM peers WHERE id = ?", .id(id), read: Self.read).first {
      return known
    }
    let key = try ConversationTable(database).add()
    try database.run("INSERT INTO peers (key, id, name) VALUES (?, ?, ?)", .integer(key), .id(id), .text(name))
    return StoredPeer(key: key, id: id, name: name, isContact: false, isBlocked: false, code: nil)
  }

  /// Pins the name, unless the peer is a contact already.
  package func addContact(_ id: PeerID, name: String, code: String) throws {
    try database.run(
      "UPDATE peers SET name = iif(is_contact, name, ?2), is_contact = 1, code = ?3 WHERE key = ?1",
      .integer(add(id, name: name).key), .text(name), .text(code))
  }

  package func rename(_ peer: StoredPeer, to name: String) throws {
    try database.run("UPDATE peers SET name = ? WHERE key = ?", .text(name), .integer(peer.key))
  }

  package func setBlocked(_ isBlocked: Bool, _ peer: StoredPeer) throws {
    try database.run("UPDATE peers SET is_blocked = ? WHERE key = ?", .flag(isBlocked), .integer(peer.key))
  }

  /// Removes a former contact whose history is erased, unless a room or a block still needs their name.
  package func removeIfUnused(_ peer: StoredPeer) throws {
    try database.run("DELETE FROM typed_addresses WHERE peer_id = ?", .id(peer.id))
    try database.run(
      """
      DELETE FROM peers WHERE key = ?1 AND NOT is_blocked AND NOT EXISTS (SELECT 1 FROM members WHERE peer = ?1)
        AND NOT EXISTS (SELECT 1 FROM rooms WHERE inviter = peers.id)
      """, .integer(peer.key))
  }

  /// The history stays, under the same name.
  package func endContact(_ peer: StoredPeer) throws {
    try setAddresses([], of: peer)
    try database.run("UPDATE peers SET is_contact = 0, code = NULL WHERE key = ?", .integer(peer.key))
  }

  package func addresses(of peer: StoredPeer) throws -> [LinkAddress] {
    try database.rows("SELECT kind, address FROM addresses WHERE peer = ? ORDER BY rowid", .integer(peer.key)) {
      LinkAddress(kind: $0.text(0), text: $0.text(1))
    }
  }

  package func setAddresses(_ addresses: [LinkAddress], of peer: StoredPeer) throws {
    try database.run("DELETE FROM addresses WHERE peer = ?", .integer(peer.key))
    for address in addresses {
      try database.run(
        "INSERT INTO addresses VALUES (?, ?, ?)", .integer(peer.key), .text(address.kind), .text(address.text))
    }
  }

  /// What was typed to `connect`, and who answered.
  package func typedAddresses() throws -> [(address: String, peer: PeerID)] {
    try database.rows("SELECT address, peer_id FROM typed_addresses") { ($0.text(0), try $0.parsed(1) { PeerID($0) }) }
  }

  /// Only the newest few are kept.
  package func addTypedAddress(_ address: String, of peer: PeerID) throws {
    try database.run("REPLACE INTO typed_addresses (address, peer_id) VALUES (?, ?)", .text(address), .id(peer))
    try database.run(
      "DELETE FROM typed_addresses WHERE key NOT IN (SELECT key FROM typed_addresses ORDER BY key DESC LIMIT ?)",
      .integer(Self.typedAddressLimit))
  }
}
