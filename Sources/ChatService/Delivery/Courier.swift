import ChatStore
import Earshot
import EarshotLinux

/// Drains one peer's outbox, from its head, into one pipe.
@MainActor
final class Courier {
  /// Why the other side cannot store what we send, if it has said so.
  var obstacle: String?
  private(set) var unreceipted: Set<ItemRef> = []
  private(set) var lastReceipt: Instant?
  private let changed: Signal = Signal()
  private var task: Task<Void, any Error>?

  init(to peer: StoredPeer, through pipe: Pipe, table: OutboxTable, log: Log) {
    task = Task {
      var cursor: Int64 = 0
      while true {
        do {
          let page = try await changed.wait { try nextPage(for: peer, after: cursor, in: table) }
          let opening: [Payload] = cursor == 0 ? [.rewind] : []
          cursor = page.last?.position ?? cursor
          unreceipted.formUnion(page.map(\.item.ref))
          for message in Payload.pack(opening + page.map { .item($0.item) }) {
            try Task.checkCancellation()
            try await pipe.send(message)
          }
        } catch let error as StorageError {
          log.write("\(error)", .error)
          try await Task.sleep(for: .seconds(5))
        }
      }
    }
  }

  /// There is more in the outbox.
  func wake() { changed.notify() }

  func noteAnswers(to items: [ItemRef]) {
    unreceipted.subtract(items)
    (obstacle, lastReceipt) = (nil, Reactor.shared.now)
    changed.notify()
  }

  func stop() { task?.cancel() }

  private func nextPage(for peer: StoredPeer, after cursor: Int64, in table: OutboxTable) throws -> [QueuedItem]? {
    try Task.checkCancellation()
    // Waiting for half a window keeps pages full.
    guard unreceipted.count <= Payload.window / 2 else { return nil }
    let page = try table.queued(for: peer, after: cursor, at: millisecondsSince1970())
    return page.isEmpty ? nil : page
  }
}
