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
    """
    DROP TABLE awaited;
    UPDATE items SET clock = 0 WHERE conversation IN (SELECT key FROM rooms WHERE clock > 1 << 40);
    UPDATE members SET heard = 0 WHERE room IN (SELECT key FROM rooms WHERE clock > 1 << 40);
    UPDATE rooms SET clock = 0 WHERE clock > 1 << 40;
    ALTER TABLE members ADD COLUMN inviter TEXT;
    ALTER TABLE members ADD COLUMN informant TEXT;
    ALTER TABLE members ADD COLUMN last_heard INTEGER;
    ALTER TABLE members ADD COLUMN first_clock INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE members ADD COLUMN carries INTEGER;
    ALTER TABLE transfers ADD COLUMN room_file BLOB;
    CREATE INDEX accepted_room_files ON transfers (key) WHERE status = 'moving' AND room_file NOTNULL;
    CREATE TABLE logs (
      key INTEGER PRIMARY KEY,
      room INTEGER NOT NULL REFERENCES rooms,
      id BLOB NOT NULL,
      author TEXT NOT NULL,
      author_key BLOB NOT NULL,
      length INTEGER NOT NULL DEFAULT 0,
      head BLOB,
      stored_length INTEGER NOT NULL DEFAULT 0,
      last_message INTEGER NOT NULL DEFAULT 0,
      last_cited INTEGER NOT NULL DEFAULT 0,
      receipt_digest INTEGER NOT NULL DEFAULT 0,
      is_receipt_due INTEGER NOT NULL DEFAULT 0,
      readers BLOB,
      fork BLOB,
      UNIQUE (room, id)
    );
    CREATE INDEX uncited_logs ON logs (room) WHERE last_message > last_cited;
    CREATE INDEX due_receipts ON logs (room) WHERE is_receipt_due;
    CREATE TABLE entries (
      key INTEGER PRIMARY KEY,
      log INTEGER NOT NULL REFERENCES logs,
      number INTEGER NOT NULL,
      item INTEGER REFERENCES items,
      previous BLOB,
      is_withdrawn INTEGER NOT NULL,
      signature BLOB,
      content BLOB,
      UNIQUE (log, number)
    );
    CREATE INDEX own_entries ON entries (item) WHERE item NOTNULL;
    CREATE TABLE receipts (
      log INTEGER NOT NULL REFERENCES logs,
      member TEXT NOT NULL,
      number INTEGER NOT NULL,
      hash BLOB NOT NULL,
      member_key BLOB NOT NULL,
      signature BLOB NOT NULL,
      PRIMARY KEY (log, member)
    ) WITHOUT ROWID;
    CREATE TABLE gaps (
      room INTEGER NOT NULL REFERENCES rooms,
      log BLOB NOT NULL,
      number INTEGER NOT NULL,
      item INTEGER NOT NULL REFERENCES items,
      author TEXT NOT NULL,
      PRIMARY KEY (room, log, number, item)
    ) WITHOUT ROWID;
    CREATE INDEX gaps_by_item ON gaps (item);
    CREATE TABLE omissions (
      item INTEGER PRIMARY KEY REFERENCES items,
      members TEXT NOT NULL
    );
    CREATE TABLE actions (
      key INTEGER PRIMARY KEY,
      room INTEGER NOT NULL REFERENCES rooms,
      signer TEXT NOT NULL,
      name BLOB NOT NULL,
      action BLOB NOT NULL,
      UNIQUE (room, name)
    );
    CREATE TABLE removed (
      room INTEGER NOT NULL REFERENCES rooms,
      peer_id TEXT NOT NULL,
      PRIMARY KEY (room, peer_id)
    ) WITHOUT ROWID;
    """,
    """
    ALTER TABLE conversations ADD COLUMN is_muted INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE conversations ADD COLUMN accepts_files INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN written INTEGER;
    ALTER TABLE items ADD COLUMN written INTEGER;
    ALTER TABLE items ADD COLUMN target TEXT;
    ALTER TABLE items ADD COLUMN revision INTEGER;
    ALTER TABLE items ADD COLUMN correction INTEGER REFERENCES items;
    ALTER TABLE items ADD COLUMN original TEXT;
    CREATE INDEX items_by_target ON items (conversation, target, kind, sender, revision, id) WHERE target NOTNULL;
    CREATE TABLE happenings (
      key INTEGER PRIMARY KEY,
      conversation INTEGER NOT NULL REFERENCES conversations,
      place INTEGER NOT NULL,
      kind TEXT NOT NULL,
      peer INTEGER NOT NULL,
      time INTEGER NOT NULL,
      transfer INTEGER REFERENCES transfers,
      transfers INTEGER,
      searchable TEXT,
      written INTEGER
    );
    CREATE INDEX happenings_in_order ON happenings (conversation, place);
    CREATE INDEX happenings_by_transfer ON happenings (transfer) WHERE transfer NOTNULL;
    CREATE TABLE guests (
      peer INTEGER PRIMARY KEY REFERENCES peers,
      link TEXT NOT NULL,
      room TEXT,
      last_item INTEGER NOT NULL,
      last_happening INTEGER NOT NULL,
      last_event INTEGER NOT NULL,
      time INTEGER NOT NULL
    );
    -- A file that we sent to a room is a run of transfers, one for each member.
    WITH runs AS (
      SELECT key, peer, time, room, path, is_outgoing AND room NOTNULL AS is_shared,
        key - row_number() OVER (PARTITION BY is_outgoing, room, path ORDER BY key) AS run FROM transfers
    ), files AS (
      SELECT *, row_number() OVER (PARTITION BY is_shared, room, path, run, peer ORDER BY key) AS round FROM runs)
    INSERT INTO happenings (conversation, place, kind, peer, time, transfer, transfers)
      SELECT coalesce(room, peer), place, 'file', iif(is_outgoing, 0, peer), time, key, count
      FROM transfers JOIN (
        SELECT first, count, max(item) OVER (ORDER BY moment) AS place FROM (
          SELECT time AS moment, key AS item, NULL AS first, NULL AS count FROM items
            WHERE EXISTS (SELECT 1 FROM transfers)
          UNION ALL SELECT min(time), 0, min(key), count(*) FROM files
            GROUP BY iif(is_shared, 0, key), room, path, run, round)
      ) ON first = key ORDER BY key;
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
      try database.transaction {
        try database.execute("\(script) PRAGMA user_version = \(index + 1)")
        if index + 1 == 4 { try database.happenings.makeNamesSearchable() }
      }
      database.version = index + 1
    }
  }

  private static func storedVersion(of database: Database) throws -> Int {
    try database.rows("PRAGMA user_version") { Int($0.integer(0)) }.first ?? 0
  }
}
