internal import Earshot
import Foundation

/// Apple's `send` never waits, and the library's does. This holds one peer's messages in between.
final class Outbox: @unchecked Sendable {
  private enum Item {
    case message(Data)
    case barrier(Gate)
  }

  private static let capacity: Int = 128 << 20
  /// What a message costs beside its bytes, so that empty ones fill it too.
  private static let overhead: Int = 64
  /// Time for the library's whole window to cross a poor Bluetooth link.
  private static let stallLimit: Duration = .seconds(300)

  private let items: AsyncStream<Item>.Continuation
  private var task: Task<Void, Never>?
  private var heldBytes: Int = 0
  private var sentParts: Int = 0

  init(pipe: Earshot.Pipe?) {
    let (queue, items) = AsyncStream<Item>.makeStream()
    self.items = items
    task = Task {
      // A send fails only once the connection has ended, which the delegate hears as `notConnected`.
      var last: Receipt?
      for await item in queue {
        switch item {
        case .message(let data):
          for part in MessageParts.split(data) {
            last = try? await pipe?.send(part)
            synchronized { sentParts += 1 }
          }
          synchronized { heldBytes -= data.count + Self.overhead }
        case .barrier(let gate):
          Task { [last] in
            try? await last?.delivered()
            gate.open()
          }
        }
      }
      try? await last?.delivered()
    }
  }

  func checkRoom(for data: Data) throws {
    guard data.count <= MessageParts.largestMessage else {
      throw MCError(
        .invalidParameter, "a message may have \(MessageParts.largestMessage >> 20) MiB; send more as a resource")
    }
    guard synchronized({ heldBytes }) + data.count + Self.overhead <= Self.capacity else {
      throw MCError(.unavailable, "\(Self.capacity >> 20) MiB are waiting for a peer; send again when it has caught up")
    }
  }

  func add(_ data: Data) {
    synchronized { heldBytes += data.count + Self.overhead }
    items.yield(.message(data))
  }

  /// Opens once the peer has all that was added before.
  func barrier() -> Gate {
    let gate = Gate()
    if case .terminated = items.yield(.barrier(gate)) { gate.open() }
    return gate
  }

  func close() { items.finish() }

  /// After `close`, waits until the peer has all of it, for as long as it takes anything.
  func flush() async {
    await task?.wait(whileGrowing: { synchronized { self.sentParts } }, every: Self.stallLimit) {
      warn("a peer has stopped reading, so the last messages to it are given up")
      self.task?.cancel()
    }
  }
}
