/// What a transaction tells the `Carrier`.
enum CarryCommand {
  /// A summary, heads or a want.
  case heard(LogRecord, RoomID, from: PeerID)
  /// Somebody else's log is new here. `grown` follows.
  case added(LogRef)
  /// Our own log has no source.
  case grown(LogRef, length: Int64, from: PeerID?)
  /// To our own log, after this entry. No outbox holds them.
  case notesAdded(LogRef, after: Int64)
  case forked(LogRef)
  case receipt(LogRef, author: PeerID, by: PeerID, from: PeerID?)
  case actionsAdded(RoomID)
}

/// Passes rooms' logs, receipts and admin actions between connected members. Like `Sender`, it stores nothing.
///
/// News of a log's growth goes to each neighbour, and whoever lacks the entries asks one neighbour for them.
final class Carrier {
  /// Gathers a burst into one piece of news.
  private static let newsDelay: Duration = .milliseconds(50)

  /// Connected peers who carry rooms.
  private var exchanges: [PeerID: [RoomID: LogExchange]] = [:]
  private var fetcher: LogFetcher = LogFetcher()
  private var isTicking: Bool = false
  /// With the member who has brought the latest entry.
  private var grown: [LogRef: PeerID?] = [:]
  private var added: Set<LogRef> = []
  private var touched: Set<PeerID> = []

  func noteConnection(to peer: PeerID, carries: Bool) { exchanges[peer] = carries ? [:] : nil }

  func compare(_ room: RoomID, with peer: PeerID, sendingActions: Bool = false) {
    change(room, for: peer) { ($0.summaryDue, $0.areActionsDue) = (false, $0.areActionsDue || sendingActions) }
  }

  func note(_ command: CarryCommand, _ context: SendContext, effects: inout [Effect]) {
    switch command {
    case .heard(let record, let id, let peer):
      guard let room = context.directory.room(id) else { return }
      do { try hear(record, in: room, from: peer, context) } catch { effects.append(.log("\(error)", .error)) }
    case .added(let log): added.insert(log)
    case .grown(let log, let length, let source):
      if grown.isEmpty { effects.append(.setTimer(.announceLogs, after: Self.newsDelay)) }
      grown[log] = .some(source)
      send(source.flatMap { fetcher.noteGrowth(of: log, to: length, from: $0, context.directory) })
    case .notesAdded(let log, let number):
      for peer in members(of: log.room, context) where context.directory.isNeighbour(peer) {
        change(log.room, for: peer) { $0.theirWants[log.log] = min($0.theirWants[log.log] ?? number, number) }
      }
    case .forked(let log):
      for peer in members(of: log.room, context) { change(log.room, for: peer) { $0.forkedLogs.insert(log.log) } }
    case .receipt(let log, let author, let member, let source):
      let isInReach = context.directory.state(of: author) == .connected
      for peer in members(of: log.room, context)
      where peer != source && (peer == author || context.directory.isNeighbour(peer) || source == nil && !isInReach) {
        change(log.room, for: peer) { $0.receipts[log.log, default: []].insert(member) }
      }
    case .actionsAdded(let room): for peer in members(of: room, context) { compare(room, with: peer) }
    }
    keepTicking(&effects)
  }

  func fire(_ timer: Timer, _ context: SendContext, effects: inout [Effect]) {
    if timer == .fetchLogs {
      fetcher.advance(context.directory).forEach(send)
      isTicking = false
      return keepTicking(&effects)
    }
    for (ref, source) in grown {
      guard let room = context.directory.room(ref.room), let log = try? context.database.logs.log(ref.log, in: room)
      else { continue }
      // A member behind relays hears from its own neighbours, or in the end from the author.
      let isAuthorAway = source != nil && context.directory.state(of: log.author) != .connected
      for peer in members(of: ref.room, context)
      where peer != source && peer != log.author && (isAuthorAway || context.directory.isNeighbour(peer)) {
        change(ref.room, for: peer) { $0.grownLogs[ref.log] = $0.grownLogs[ref.log] == true || added.contains(ref) }
      }
    }
    (grown, added) = ([:], [])
  }

  /// Those for whom there is something new to send.
  func takeTouched() -> [PeerID] {
    defer { touched = [] }
    return touched.sorted()
  }

  func takeRecords(for peer: PeerID, _ context: SendContext) throws -> [Record] {
    var records: [Record] = []
    for id in exchanges[peer]?.keys.sorted() ?? [] {
      guard var exchange = exchanges[peer]?.removeValue(forKey: id), let room = context.directory.room(id),
        context.directory.isMember(peer, of: room)
      else { continue }
      records += try exchange.takeRecords(for: peer, in: room, context).map { .log(id, $0) }
      if exchange.isUnfinished { exchanges[peer]?[id] = exchange }
    }
    return records
  }

  private func hear(_ record: LogRecord, in room: Room, from peer: PeerID, _ context: SendContext) throws {
    switch record {
    case .summary(let summary):
      change(room.id, for: peer) { exchange in
        let isAnswer = summary.isAnswer && exchange.theirSummary?.isAnswer != false
        exchange.theirSummary = summary
        exchange.theirSummary?.isAnswer = isAnswer
      }
    case .want(let positions):
      let view = SharedLogs(with: peer, in: room, context)
      for position in positions where try view.log(position.log) != nil {
        change(room.id, for: peer) { $0.theirWants[position.log] = position.number }
      }
    case .heads(let heads): for head in heads { try hear(head, in: room, from: peer, context) }
    default: break
    }
  }

  private func hear(_ head: LogHead, in room: Room, from peer: PeerID, _ context: SendContext) throws {
    let (directory, id, number) = (context.directory, head.position.log, head.position.number)
    let log = try context.database.logs.log(id, in: room)
    if let log {
      let differs = number == log.length && !log.head.starts(with: head.hash)
      if differs { change(room.id, for: peer) { $0.disputed[id] = number } }
      if log.isForked, !head.isForked { change(room.id, for: peer) { $0.forkedLogs.insert(id) } }
      if head.receipts ?? log.receiptDigest != log.receiptDigest {
        change(room.id, for: peer) { $0.receipts[id] = [nil] }
      }
    }
    let next = LogPosition(id, (log?.length ?? 0) + 1)
    guard number >= next.number, log?.isForked != true, directory.stored(head.author)?.isBlocked == false,
      directory.authority(of: room).allows(next, by: head.author)
    else { return }
    send(fetcher.noteOffer(head, of: LogRef(room: room.id, log: id), from: peer, length: next.number - 1, directory))
  }

  private func send(_ request: LogFetcher.Request?) {
    guard let (peer, log, after) = request else { return }
    change(log.room, for: peer) { $0.ourWants[log.log] = after }
  }

  private func keepTicking(_ effects: inout [Effect]) {
    guard !isTicking, !fetcher.isIdle else { return }
    isTicking = true
    effects.append(.setTimer(.fetchLogs, after: LogFetcher.tick))
  }

  private func members(of room: RoomID, _ context: SendContext) -> [PeerID] {
    (context.directory.book.members[room] ?? []).filter { $0.isIn && exchanges[$0.peer.id] != nil }.map(\.peer.id)
  }

  private func change(_ room: RoomID, for peer: PeerID, _ edit: (inout LogExchange) -> Void) {
    guard exchanges[peer] != nil else { return }
    edit(&exchanges[peer, default: [:]][room, default: LogExchange()])
    touched.insert(peer)
  }
}
