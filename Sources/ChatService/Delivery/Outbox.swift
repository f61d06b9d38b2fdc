import ChatControl
import ChatStore
import Earshot
import Glibc

/// Takes what commands send, and takes it back when it is cancelled or expires.
@MainActor
final class Outbox {
  private static let listed: Int = 10_000

  private let database: Database
  private let table: OutboxTable
  private let directory: Directory
  private let couriers: Couriers
  private let hub: EventHub
  private var expiry: Task<Void, any Error>?
  /// IDs count up from a random start, which keeps both sides' indexes compact.
  private let idPrefix: String = Hex.encode((0..<8).map { _ in UInt8.random(in: 0 ... .max) })
  private var idCount: UInt64 = 0

  init(database: Database, directory: Directory, couriers: Couriers, hub: EventHub) {
    (self.database, self.directory, self.couriers, self.hub) = (database, directory, couriers, hub)
    table = OutboxTable(database)
    expire()
  }

  /// All of the drafts are stored, or none.
  func enqueue(_ drafts: [Draft], to name: String, lifetime: Duration?) throws -> Reply {
    let audience = try directory.audience(name)
    guard drafts.allSatisfy({ $0.text.utf8.count <= Control.messageBytes }) else { throw Failure.messageTooLong }
    guard drafts.compactMap(\.id).allSatisfy({ (1...Control.messageIDBytes).contains($0.utf8.count) }) else {
      throw Failure(.usage, "a message's ID has 1 to \(Control.messageIDBytes) bytes; choose another")
    }
    let items = drafts.map { Item(id: $0.id ?? newID(), text: $0.text) }
    let keys = items.isEmpty ? [] : try database.transaction { try add(items, for: audience, lifetime: lifetime) }
    dispatch(to: audience.recipients)
    if lifetime != nil { expire() }
    return .queued(to: audience.conversation.address, zip(items, keys).map { Ticket(id: $0.id, key: $1) })
  }

  /// Belongs inside a transaction, which `dispatch` follows. Returns the items' keys.
  @discardableResult
  func add(_ items: [Item], for audience: Audience, lifetime: Duration? = nil) throws -> [Int64] {
    let time = millisecondsSince1970()
    let order = try audience.conversation.room.map { try RoomOrder(database, in: $0, ownID: directory.ownID) }
    return try items.map { item in
      var item = item
      if item.kind.isContent { try order?.stamp(&item) }
      return try table.enqueue(
        item, in: audience.conversation, for: audience.recipients, time: time,
        expiry: lifetime.map { time + Int64($0 / .milliseconds(1)) })
    }
  }

  func dispatch(to recipients: [StoredPeer]) {
    for peer in recipients { couriers[peer.id]?.wake() }
    hub.noteChange()
  }

  func newID() -> String {
    idCount += 1
    let digits = String(idCount, radix: 16)
    return idPrefix + String(repeating: "0", count: max(8 - digits.utf8.count, 0)) + digits
  }

  func waiting() throws -> [QueuedSummary] { try table.waiting(limit: Self.listed).map(summary) }

  func cancel(_ id: String) throws -> [QueuedSummary] {
    let cancelled = try database.transaction { try table.cancel(id: id) }
    couriers.recall(cancelled)
    hub.noteChange()
    return cancelled.map(summary)
  }

  private func summary(of delivery: Delivery) -> QueuedSummary {
    QueuedSummary(
      id: delivery.id, to: directory.ref(delivery.recipient), room: directory.room(delivery.room)?.name,
      text: delivery.text)
  }

  private func expire() {
    expiry?.cancel()
    // The wall clock may jump, and the machine may sleep.
    var pause: Int64 = 60_000
    do {
      let now = millisecondsSince1970()
      if try table.nextExpiry() ?? .max <= now {
        couriers.recall(try database.transaction { try table.expire(at: now) })
        hub.noteChange()
      }
      guard let next = try table.nextExpiry() else { return }
      pause = min(pause, next - now)
    } catch {
      hub.notice("Messages that have expired cannot be marked: \(error).", .error)
    }
    expiry = Task {
      try await Task.sleep(for: .milliseconds(pause))
      expire()
    }
  }
}

/// The wall clock, for showing and for expiry. It orders nothing.
func millisecondsSince1970() -> Int64 {
  var time = timespec()
  clock_gettime(CLOCK_REALTIME, &time)
  return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
}
