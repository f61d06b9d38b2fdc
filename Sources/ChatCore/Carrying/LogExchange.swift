/// What one connected member has yet to be sent of one room's logs and admin actions.
struct LogExchange {
  private static let (pageEntries, pageBytes): (Int, Int) = (1024, 256 << 10)
  /// More are queued once these have gone.
  private static let mostQueuedEntries: Int = 100_000

  /// Whether ours would be an answer; nil if none is due.
  var summaryDue: Bool?
  var theirSummary: LogSummary?
  var areActionsDue: Bool = false
  /// Whether each is new here, so that we have dropped any receipts that came before it.
  var grownLogs: [LogID: Bool] = [:]
  var forkedLogs: Set<LogID> = []
  /// By whom; nil among them stands for everybody.
  var receipts: [LogID: Set<PeerID?>] = [:]
  /// Those of which the member holds another entry under its last number, and that number.
  var disputed: [LogID: Int64] = [:]
  var ourWants: [LogID: Int64] = [:]
  var theirWants: [LogID: Int64] = [:]

  /// The logs whose entries are queued. Their receipts and any proof of a fork follow those.
  private var followUps: Set<LogID> = []
  /// The keys of the entries to send, with the next at the end.
  private var queue: [Int64] = []

  var isUnfinished: Bool { !queue.isEmpty || !theirWants.isEmpty }

  mutating func takeRecords(for peer: PeerID, in room: Room, _ context: SendContext) throws -> [LogRecord] {
    let view = SharedLogs(with: peer, in: room, context)
    var records = try takeComparison(view)
    records += Self.chunks(of: Self.sorted(ourWants).map { LogPosition($0, $1) }).map(LogRecord.want)
    if queue.isEmpty { try queueWanted(view) }
    records += try takeEntries(view, at: context.now.date)
    let followed = queue.isEmpty ? followUps : []
    followUps.subtract(followed)
    for id in followed { receipts[id] = [nil] }

    for (id, number) in Self.sorted(disputed) {
      guard let entry = try view.log(id).flatMap({ try context.database.logs.entry(number, of: $0) }) else { continue }
      records.append(.entry(entry, wantsAnswer: false))
    }
    for log in try view.logs(forkedLogs.union(followed)) where log.isForked {
      records += try context.database.logs.proofOfFork(in: log).map { .entry($0, wantsAnswer: false) }
    }
    for log in try view.logs(Set(receipts.keys)) {
      let members = receipts[log.id] ?? []
      for member in members.contains(nil) ? [nil] : members.compactMap(\.self).sorted().map(Optional.some) {
        records += try context.database.receipts.receipts(in: log, by: member).map(LogRecord.receipt)
      }
    }
    let news = try view.logs(Set(grownLogs.keys)).map { view.head(of: $0, withReceipts: grownLogs[$0.id] == true) }
    (ourWants, disputed, forkedLogs, receipts, grownLogs) = ([:], [:], [], [:], [:])
    return records + Self.chunks(of: news).map(LogRecord.heads)
  }

  /// Our summary, and whatever differs from the member's.
  private mutating func takeComparison(_ view: SharedLogs) throws -> [LogRecord] {
    guard summaryDue != nil || theirSummary != nil || areActionsDue else { return [] }
    defer { (summaryDue, theirSummary, areActionsDue) = (nil, nil, false) }
    let heads = try view.headsByAuthor()
    var own = try view.summary(of: heads)
    let differing = heads.filter { theirSummary != nil && theirSummary?.authors[$0.key] != own.authors[$0.key] }
    if let theirs = theirSummary {
      areActionsDue = areActionsDue || theirs.actions != own.actions
      if !theirs.isAnswer, (theirs.actions, theirs.authors) != (own.actions, own.authors) {
        summaryDue = summaryDue ?? true
      }
    }
    own.isAnswer = summaryDue == true
    return (areActionsDue ? view.authority.actions.map { .action($0.action) } : [])
      + (summaryDue == nil ? [] : [.summary(own)])
      + Self.chunks(of: Self.sorted(differing).flatMap(\.value)).map(LogRecord.heads)
  }

  /// In the order in which they came here, which is close to the room's.
  private mutating func queueWanted(_ view: SharedLogs) throws {
    for (id, after) in Self.sorted(theirWants) where queue.count < Self.mostQueuedEntries {
      theirWants[id] = nil
      guard let log = try view.log(id), after < log.length else { continue }
      let last = min(log.length, after + Int64(Self.mostQueuedEntries))
      queue += try view.database.logs.entryKeys(of: log, in: after + 1...last)
      followUps.insert(id)
      if last < log.length { theirWants[id] = last }
    }
    queue.sort(by: >)
  }

  private mutating func takeEntries(_ view: SharedLogs, at time: Int64) throws -> [LogRecord] {
    var (records, bytes): ([LogRecord], Int) = ([], 0)
    while records.count < Self.pageEntries, bytes < Self.pageBytes, let key = queue.popLast() {
      guard let entry = try view.database.logs.entry(withKey: key, in: view.room, at: time),
        followUps.contains(entry.position.log)
      else { continue }
      records.append(.entry(entry, wantsAnswer: false))
      bytes += entry.storedBytes
    }
    return records
  }

  private static func sorted<Value>(_ table: [[UInt8]: Value]) -> [(key: [UInt8], value: Value)] {
    table.sorted { $0.key.lexicographicallyPrecedes($1.key) }
  }

  private static func chunks<Element>(of all: [Element]) -> [[Element]] {
    stride(from: 0, to: all.count, by: LogRecord.mostPositions).map {
      Array(all[$0...].prefix(LogRecord.mostPositions))
    }
  }
}
