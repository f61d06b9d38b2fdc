import EarshotCore

/// The tables. `PRAGMA user_version` counts the migrations applied; a released migration never changes.
enum Schema {
  private static let migrations: [String] = [
    """
    CREATE TABLE peers (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL,
      is_contact INTEGER NOT NULL,
      code TEXT
    );
    CREATE TABLE addresses (
      peer INTEGER NOT NULL REFERENCES peers,
      kind TEXT NOT NULL,
      address TEXT NOT NULL
    );
    CREATE INDEX addresses_by_peer ON addresses (peer);
    CREATE TABLE typed_addresses (
      key INTEGER PRIMARY KEY,
      address TEXT NOT NULL UNIQUE,
      peer_id TEXT NOT NULL
    );
    CREATE TABLE items (
      key INTEGER PRIMARY KEY,
      conversation INTEGER NOT NULL REFERENCES peers,
      sender INTEGER NOT NULL,
      id TEXT NOT NULL,
      kind TEXT NOT NULL,
      text TEXT NOT NULL,
      time INTEGER NOT NULL,
      via TEXT,
      UNIQUE (conversation, sender, id)
    );
    CREATE INDEX items_by_conversation ON items (conversation);
    CREATE TABLE deliveries (
      position INTEGER PRIMARY KEY AUTOINCREMENT,
      item INTEGER NOT NULL REFERENCES items,
      recipient INTEGER NOT NULL REFERENCES peers,
      status TEXT NOT NULL,
      UNIQUE (item, recipient)
    );
    CREATE INDEX outbox ON deliveries (recipient, position) WHERE status = 'queued';
    CREATE TABLE transfers (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      peer INTEGER NOT NULL REFERENCES peers,
      is_outgoing INTEGER NOT NULL,
      name TEXT NOT NULL,
      size INTEGER NOT NULL,
      status TEXT NOT NULL,
      time INTEGER NOT NULL,
      anchor TEXT,
      path TEXT,
      reason TEXT,
      done_bytes INTEGER NOT NULL,
      owes_word INTEGER NOT NULL
    );
    CREATE TABLE events (
      seq INTEGER PRIMARY KEY AUTOINCREMENT,
      kind TEXT NOT NULL,
      peer INTEGER NOT NULL REFERENCES peers,
      item INTEGER REFERENCES items,
      transfer TEXT REFERENCES transfers (id),
      status TEXT
    );
    """
  ]

  /// Throws for a database from a newer release.
  static func version(of database: Database, at path: String) throws -> Int {
    let version = try storedVersion(of: database)
    guard (0...migrations.count).contains(version) else {
      throw EarshotError(
        .incompatible,
        "\(path) is from a newer release (schema \(version), and this one reads \(migrations.count)); upgrade Earshot")
    }
    return version
  }

  static func migrate(_ database: Database) throws {
    for (index, script) in migrations.enumerated().dropFirst(try storedVersion(of: database)) {
      try database.transaction { try database.execute("\(script) PRAGMA user_version = \(index + 1)") }
    }
  }

  private static func storedVersion(of database: Database) throws -> Int {
    try database.rows("PRAGMA user_version") { Int($0.integer(0)) }.first ?? 0
  }
}
