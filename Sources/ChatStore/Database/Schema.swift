/// The tables. `PRAGMA user_version` counts the migrations applied; a released migration never changes.
enum Schema {
  private static let migrations: [String] = [
    """
    CREATE TABLE conversations (
      key INTEGER PRIMARY KEY,
      read_through INTEGER NOT NULL DEFAULT 0,
      unread INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE peers (
      key INTEGER PRIMARY KEY REFERENCES conversations,
      id TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL,
      is_contact INTEGER NOT NULL DEFAULT 0,
      is_blocked INTEGER NOT NULL DEFAULT 0,
      code TEXT
    );
    CREATE TABLE rooms (
      key INTEGER PRIMARY KEY REFERENCES conversations,
      id TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL,
      status TEXT NOT NULL,
      epoch INTEGER NOT NULL,
      inviter TEXT,
      clock INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE members (
      room INTEGER NOT NULL REFERENCES rooms,
      peer INTEGER NOT NULL REFERENCES peers,
      epoch INTEGER NOT NULL,
      is_invited INTEGER NOT NULL,
      has_met INTEGER NOT NULL,
      is_lingering INTEGER NOT NULL,
      heard INTEGER NOT NULL DEFAULT 0,
      PRIMARY KEY (room, peer)
    ) WITHOUT ROWID;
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
      conversation INTEGER NOT NULL REFERENCES conversations,
      sender INTEGER NOT NULL,
      id TEXT NOT NULL,
      kind TEXT NOT NULL,
      place INTEGER NOT NULL,
      time INTEGER NOT NULL,
      via TEXT,
      clock INTEGER NOT NULL,
      card TEXT,
      seen BLOB,
      searchable TEXT,
      text TEXT NOT NULL,
      body BLOB,
      UNIQUE (conversation, sender, id)
    );
    CREATE INDEX items_in_order ON items (conversation, place);
    CREATE TABLE awaited (
      room INTEGER NOT NULL REFERENCES rooms,
      tag TEXT NOT NULL,
      clock INTEGER NOT NULL,
      sender INTEGER NOT NULL REFERENCES peers,
      item INTEGER NOT NULL REFERENCES items,
      PRIMARY KEY (room, tag, clock, sender)
    ) WITHOUT ROWID;
    CREATE TABLE cards (
      id TEXT NOT NULL,
      conversation INTEGER NOT NULL REFERENCES conversations,
      first INTEGER NOT NULL REFERENCES items,
      current INTEGER NOT NULL REFERENCES items,
      revision INTEGER NOT NULL,
      author TEXT NOT NULL,
      PRIMARY KEY (id, conversation)
    ) WITHOUT ROWID;
    CREATE TABLE deliveries (
      position INTEGER PRIMARY KEY AUTOINCREMENT,
      item INTEGER NOT NULL REFERENCES items,
      recipient INTEGER NOT NULL REFERENCES peers,
      status TEXT NOT NULL,
      expiry INTEGER,
      reason TEXT,
      UNIQUE (item, recipient)
    );
    CREATE INDEX outbox ON deliveries (recipient, position) WHERE status = 'queued';
    CREATE INDEX expiries ON deliveries (expiry) WHERE status = 'queued' AND expiry NOTNULL;
    CREATE TABLE transfers (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      peer INTEGER NOT NULL REFERENCES peers,
      room INTEGER REFERENCES rooms,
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
      peer INTEGER REFERENCES peers,
      room INTEGER REFERENCES rooms,
      item INTEGER REFERENCES items,
      transfer TEXT REFERENCES transfers (id),
      status TEXT
    );
    """,
    """
    ALTER TABLE peers ADD COLUMN stored_bytes INTEGER NOT NULL DEFAULT 0;
    UPDATE peers SET stored_bytes = bytes FROM (
      SELECT sender, sum(256 + length(CAST(text AS BLOB)) + coalesce(length(CAST(searchable AS BLOB)), 0)
        + coalesce(length(body), 0)) AS bytes
      FROM items WHERE sender != 0 GROUP BY sender)
    WHERE sender = key;
    ALTER TABLE transfers ADD COLUMN entries INTEGER;
    CREATE INDEX active_transfers ON transfers (is_outgoing, peer, key)
      WHERE status IN ('queued', 'offered', 'moving') OR owes_word;
    CREATE TABLE hidden_folders (
      transfer TEXT PRIMARY KEY,
      peer_id TEXT NOT NULL,
      parent TEXT NOT NULL,
      time INTEGER NOT NULL
    ) WITHOUT ROWID;
    INSERT INTO hidden_folders SELECT transfers.id, peers.id, anchor, time FROM transfers JOIN peers ON peers.key = peer
      WHERE NOT is_outgoing AND anchor NOTNULL AND status != 'done';
    """,
  ]

  static var latestVersion: Int { migrations.count }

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

  static func migrate(_ database: Database, to version: Int = latestVersion) throws {
    for (index, script) in migrations.prefix(version).enumerated().dropFirst(try storedVersion(of: database)) {
      try database.transaction { try database.execute("\(script) PRAGMA user_version = \(index + 1)") }
    }
  }

  private static func storedVersion(of database: Database) throws -> Int {
    try database.rows("PRAGMA user_version") { Int($0.integer(0)) }.first ?? 0
  }
}
