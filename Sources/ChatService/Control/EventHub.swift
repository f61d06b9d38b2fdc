import ChatControl
import ChatStore
import EarshotCore
import EarshotTransport

/// Feeds watchers. Stored events are read back from the database at each watcher's pace, so a burst costs no memory.
@MainActor
final class EventHub {
  /// Unread events that are not stored, past which a watcher is dropped.
  static let queueLimit: Int = 4096
  /// Stored events that may pass while a watcher takes nothing.
  private static let stallLimit: Int64 = 100_000

  private final class Watcher {
    var cursor: Int64
    /// The newest stored event when the watcher last took anything.
    var lastSeen: Int64
    /// Each with the newest stored event at the time, which keeps the two kinds in order.
    var queue: [(after: Int64, event: Event)] = []
    var hasFallenBehind: Bool = false

    init(cursor: Int64, latest: Int64) {
      self.cursor = cursor
      lastSeen = latest
    }
  }

  private let table: EventTable
  private let directory: Directory
  private let log: Log
  private let changed: Signal = Signal()
  private var watchers: [Watcher] = []
  private var latest: Int64

  init(database: Database, directory: Directory, log: Log) throws {
    table = EventTable(database)
    self.directory = directory
    self.log = log
    latest = try table.latest()
  }

  func publish(_ event: Event) {
    for watcher in watchers where !watcher.hasFallenBehind {
      watcher.queue.append((latest, event))
      if watcher.queue.count > Self.queueLimit { (watcher.queue, watcher.hasFallenBehind) = ([], true) }
    }
    changed.notify()
  }

  /// Tells watchers and the log.
  func notice(_ text: String, _ level: LogLevel = .info) {
    log.write(text, level)
    publish(.notice(text.printable))
  }

  /// Call this after committing stored events.
  func noteStoredEvents() {
    latest = (try? table.latest()) ?? latest
    for watcher in watchers where latest - watcher.lastSeen > Self.stallLimit { watcher.hasFallenBehind = true }
    changed.notify()
  }

  func stream(since: Int64?, opening: [Event], to caller: any Caller) async throws -> Never {
    let watcher = Watcher(cursor: min(since ?? latest, latest), latest: latest)
    watchers.append(watcher)
    defer { watchers.removeAll { $0 === watcher } }
    try await caller.send(.events(opening))
    while true {
      try await caller.send(.events(changed.wait { try nextEvents(for: watcher) }))
    }
  }

  private func nextEvents(for watcher: Watcher) throws -> [Event]? {
    guard !watcher.hasFallenBehind else {
      throw Failure(
        .failed, "the reader fell too far behind; `earshot watch --since \(watcher.cursor)` carries on from here")
    }
    watcher.lastSeen = latest
    let end = watcher.queue.first?.after ?? latest
    if watcher.cursor < end {
      let page = try table.page(after: watcher.cursor, through: end)
      watcher.cursor = page.last?.seq ?? end
      return page.compactMap(event)
    }
    let due = watcher.queue.prefix(256).prefix { $0.after <= watcher.cursor }.map(\.event)
    watcher.queue.removeFirst(due.count)
    return due.isEmpty ? nil : due
  }

  private func event(from stored: StoredEvent) -> Event? {
    let peer = directory.ref(stored.peer)
    return switch stored.kind {
    case .message:
      .message(seq: stored.seq, id: stored.id, from: peer, text: stored.text, time: stored.time, via: stored.via)
    case .delivered: .delivered(seq: stored.seq, id: stored.id, to: peer)
    case .left: .left(seq: stored.seq, from: peer)
    case .file: stored.transfer.map { .file(seq: stored.seq, directory.summary(of: $0)) }
    }
  }
}
