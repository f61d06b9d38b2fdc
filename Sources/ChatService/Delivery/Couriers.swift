import ChatStore
import Earshot
import EarshotLinux

/// Keeps a courier going for each peer who is connected.
@MainActor
final class Couriers {
  private static let retryPauses: ClosedRange<Duration> = .milliseconds(500)...Duration.seconds(60)

  /// Notified whenever a delivery may have been settled.
  let progress: Signal = Signal()
  private let node: Node
  private let sessions: Sessions
  private let table: OutboxTable
  private let directory: Directory
  private let log: Log
  private var running: [PeerID: Courier] = [:]
  private var retries: [PeerID: (pause: Duration, isPending: Bool)] = [:]

  init(node: Node, sessions: Sessions, database: Database, directory: Directory, log: Log) {
    (self.node, self.sessions, self.directory, self.log) = (node, sessions, directory, log)
    table = OutboxTable(database)
  }

  subscript(peer: PeerID) -> Courier? { running[peer] }

  /// The pipe is taken before the outbox is read, so whichever pipe it is gets the items in order.
  func restart(to id: PeerID) {
    running.removeValue(forKey: id)?.stop()
    if let peer = directory.stored(id), let pipe = sessions.pipe(to: id) {
      running[id] = Courier(to: peer, through: pipe, table: table, log: log)
    }
    progress.notify()
  }

  /// For items that the peer cannot take yet.
  func retryLater(to id: PeerID) {
    guard retries[id]?.isPending != true else { return }
    let pause = retries[id].map { min($0.pause * 2, Self.retryPauses.upperBound) } ?? Self.retryPauses.lowerBound
    retries[id] = (pause, true)
    Task {
      try? await Task.sleep(for: pause)
      retries[id]?.isPending = false
      restart(to: id)
    }
  }

  func stopAll() {
    for courier in running.values { courier.stop() }
    running = [:]
  }

  /// Call this after committing the answers.
  func noteAnswers(to items: [ItemRef], from id: PeerID) {
    running[id]?.noteAnswers(to: items)
    if running[id]?.unreceipted.isEmpty == true, retries[id]?.isPending == false { retries[id] = nil }
    progress.notify()
  }

  /// Whether it is news.
  func noteObstacle(_ reason: String, at id: PeerID) -> Bool {
    guard let courier = running[id] else { return false }
    defer { courier.obstacle = reason }
    return courier.obstacle == nil
  }

  /// What waits in a silent link would arrive when the link came back, so that connection is given up.
  func recall(_ deliveries: [Delivery]) {
    for (id, own) in Dictionary(grouping: deliveries, by: \.recipient) {
      guard let courier = running[id],
        own.contains(where: { courier.unreceipted.contains(ItemRef(id: $0.id, room: $0.room)) }),
        courier.lastReceipt.map({ Reactor.shared.now - $0 > .milliseconds(250) }) ?? true
      else { continue }
      running.removeValue(forKey: id)?.stop()
      node.dropConnection(to: id)
    }
    progress.notify()
  }
}
