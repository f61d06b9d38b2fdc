/// Names a log among those of all rooms.
struct LogRef: Hashable, Comparable {
  let room: RoomID
  let log: LogID

  static func < (left: LogRef, right: LogRef) -> Bool {
    left.room != right.room ? left.room < right.room : left.log.lexicographicallyPrecedes(right.log)
  }
}

/// The logs of a room that both we and one other member may read. Nothing else is ever told to that member.
struct SharedLogs {
  let room: Room
  let database: Database
  let authority: RoomAuthority
  private let directory: Directory
  private let theirLimit: [UInt8]?

  init(with peer: PeerID, in room: Room, _ context: SendContext) {
    (self.room, database, directory) = (room, context.database, context.directory)
    (authority, theirLimit) = (directory.authority(of: room), directory.limit(for: peer, in: room))
  }

  func log(_ id: LogID) throws -> StoredLog? { try database.logs.log(id, in: room, for: theirLimit) }

  func logs(_ ids: Set<LogID>) throws -> [StoredLog] {
    try ids.sorted { $0.lexicographicallyPrecedes($1) }.compactMap(log)
  }

  func head(of log: StoredLog, withReceipts: Bool) -> LogHead {
    LogHead(
      author: log.author, position: log.position, hash: log.head, isForked: log.isForked,
      receipts: withReceipts ? log.receiptDigest : nil)
  }

  /// By the start of the author's ID.
  func headsByAuthor() throws -> [[UInt8]: [LogHead]] {
    let all = try database.logs.logs(
      in: room, for: theirLimit, and: directory.limit(for: directory.shared.ownID, in: room))
    return Dictionary(grouping: all.map { head(of: $0, withReceipts: true) }) {
      Array($0.author.bytes.prefix(LogSummary.tagBytes))
    }
  }

  func summary(of heads: [[UInt8]: [LogHead]]) throws -> LogSummary {
    let names = authority.actions.map(\.name).sorted { $0.lexicographicallyPrecedes($1) }
    let authors = heads.mapValues { heads in
      var writer = ByteWriter()
      for head in heads { head.write(to: &writer) }
      return digest(of: writer.bytes)
    }
    return LogSummary(
      isAnswer: false, clock: try database.rooms.clock(of: room), actions: digest(of: names.flatMap(\.self)),
      authors: authors)
  }

  private func digest(of bytes: [UInt8]) -> [UInt8] {
    Array(directory.shared.cryptography.sha256(bytes).prefix(LogSummary.digestBytes))
  }
}

extension Directory {
  func authority(of room: Room) -> RoomAuthority { book.authorities[room.id] ?? RoomAuthority() }

  /// How a log's header lists the member, who may be us.
  func reader(_ id: PeerID, in room: Room) -> [UInt8] {
    let epoch = id == shared.ownID ? room.epoch : members(of: room).first { $0.peer.id == id }?.epoch
    return LogHeader.reader(id, epoch: epoch ?? 0)
  }

  /// What a log's header must list for the member to read it; nil where history is shared.
  func limit(for id: PeerID, in room: Room) -> [UInt8]? {
    authority(of: room).sharesHistory ? nil : reader(id, in: room)
  }

  /// Whether its traffic runs over a direct link.
  func isNeighbour(_ id: PeerID) -> Bool { state(of: id) == .connected && shared.reports[id]?.via != .relay }
}
