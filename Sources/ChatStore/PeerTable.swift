import EarshotCore

/// Somebody who is or once was a contact.
package struct StoredPeer: Hashable, Sendable {
  let key: Int64
  package let id: PeerID
  /// As it was when the invitation was accepted.
  package let name: String
  package let isContact: Bool
  package let code: String?

  package var named: NamedPeer { NamedPeer(id: id, name: name, isContact: isContact) }
}

/// Contacts and their addresses. Changes belong inside a transaction.
package struct PeerTable {
  private static let typedAddressLimit: Int64 = 32
  private let database: Database

  package init(_ database: Database) { self.database = database }

  package func all() throws -> [StoredPeer] {
    try database.rows("SELECT key, id, name, is_contact, code FROM peers") { row in
      StoredPeer(
        key: row.integer(0), id: try row.parsed(1) { PeerID($0) }, name: row.text(2), isContact: row.integer(3) != 0,
        code: row.optionalText(4))
    }
  }

  /// Pins the name, unless the peer is a contact already.
  package func addContact(_ id: PeerID, name: String, code: String) throws {
    try database.run(
      """
      INSERT INTO peers (id, name, is_contact, code) VALUES (?1, ?2, 1, ?3)
      ON CONFLICT (id) DO UPDATE SET name = iif(is_contact, name, ?2), is_contact = 1, code = ?3
      """, .id(id), .text(name), .text(code))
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
