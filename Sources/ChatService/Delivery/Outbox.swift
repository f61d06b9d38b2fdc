import ChatControl
import ChatStore
import Earshot
import EarshotLinux
import Glibc

/// Takes messages from commands, keeps a courier going for each connected contact, and says how far they have got.
@MainActor
final class Outbox {
  private let session: Session
  private let database: Database
  private let table: OutboxTable
  private let directory: Directory
  private let log: Log
  private let progress: Signal = Signal()
  private var couriers: [PeerID: Courier] = [:]
  /// IDs count up from a random start, which keeps both sides' indexes compact.
  private let idPrefix: String = Hex.encode((0..<8).map { _ in UInt8.random(in: 0 ... .max) })
  private var idCount: UInt64 = 0

  init(session: Session, database: Database, directory: Directory, log: Log) {
    self.session = session
    self.database = database
    table = OutboxTable(database)
    self.directory = directory
    self.log = log
  }

  /// All of the drafts are stored, or none.
  func enqueue(_ drafts: [Draft], to name: String) throws -> Reply {
    let peer = try directory.resolveContact(name)
    guard drafts.allSatisfy({ $0.text.utf8.count <= Control.messageBytes }) else { throw Failure.messageTooLong }
    guard drafts.compactMap(\.id).allSatisfy({ (1...Control.messageIDBytes).contains($0.utf8.count) }) else {
      throw Failure(.usage, "a message's ID has 1 to \(Control.messageIDBytes) bytes; choose another")
    }
    let time = millisecondsSince1970()
    let tickets = try database.transaction {
      try drafts.map { draft in
        let id = draft.id ?? newID()
        let delivery = try table.enqueue(id: id, text: draft.text, to: peer, time: time)
        return Ticket(id: id, position: delivery.position, isDelivered: delivery.status == .delivered)
      }
    }
    couriers[peer.id]?.wake()
    return .queued(to: directory.ref(peer.id), tickets)
  }

  /// Nil once all are delivered. Any receipt from the peer starts `timeout` afresh.
  func awaitDelivery(of positions: ClosedRange<Int64>, to name: String, timeout: Duration) async throws -> Shortfall? {
    guard let peer = PeerID(name).flatMap(directory.stored) else { throw Failure(.usage, "give a contact's whole ID") }
    _ = try await waitUntilSettled(through: positions.upperBound, for: peer, patience: timeout)
    guard let stuck = try table.firstUndelivered(for: peer, in: positions) else { return nil }
    let label = directory.ref(peer.id).label
    guard stuck.status == .queued else {
      let reason = "not delivered, as the chat with \(label) has ended; invite them again, then send it again"
      return Shortfall(position: stuck.position, isFinal: true, reason: reason)
    }
    let cause =
      couriers[peer.id]?.obstacle.map { "\(label) cannot store messages (\($0))" }
      ?? (directory.state(of: peer.id) == .connected ? "\(label) has not confirmed it" : "\(label) is not in reach")
    let reason = "not delivered yet, as \(cause); it stays queued and will go by itself, so do not send it again"
    return Shortfall(position: stuck.position, isFinal: false, reason: reason)
  }

  /// Whether nothing up to `position` is queued any more.
  func waitUntilSettled(through position: Int64, for peer: StoredPeer, patience: Duration) async throws -> Bool {
    while let head = try table.head(for: peer), head <= position {
      let moved: Void? = try await progress.wait(atMost: patience, on: Reactor.shared) {
        try table.head(for: peer) == head ? nil : ()
      }
      if moved == nil { return false }
    }
    return true
  }

  /// The pipe is taken before the outbox is read, so whichever pipe it is gets the messages in order.
  func startCourier(to peer: StoredPeer) {
    stopCourier(to: peer.id)
    couriers[peer.id] = session.pipe(to: peer.id).map { Courier(to: peer, through: $0, table: table, log: log) }
  }

  func stopCourier(to id: PeerID) {
    couriers.removeValue(forKey: id)?.stop()
    progress.notify()
  }

  func stopAll() {
    for id in couriers.keys { stopCourier(to: id) }
  }

  /// Call this after committing the receipts.
  func noteReceipts(_ ids: [String], from id: PeerID) {
    couriers[id]?.noteReceipts(ids)
    progress.notify()
  }

  /// Whether it is news.
  func noteObstacle(_ reason: String, at id: PeerID) -> Bool {
    guard let courier = couriers[id] else { return false }
    defer { courier.obstacle = reason }
    return courier.obstacle == nil
  }

  private func newID() -> String {
    idCount += 1
    let digits = String(idCount, radix: 16)
    return idPrefix + String(repeating: "0", count: max(8 - digits.utf8.count, 0)) + digits
  }
}

/// The wall clock, for showing only.
func millisecondsSince1970() -> Int64 {
  var time = timespec()
  clock_gettime(CLOCK_REALTIME, &time)
  return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
}
