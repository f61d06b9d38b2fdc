internal import Earshot
import Foundation

/// Carries to a peer what an app writes without `await`.
final class StreamWriter: @unchecked Sendable {
  let events: StreamEvents = StreamEvents()

  /// From this many bytes on, a write waits.
  private static let capacity: Int = 256 << 10
  private static let stallLimit: Duration = .seconds(10)

  private let condition: NSCondition = NSCondition()
  private let changes: AsyncStream<Void>.Continuation
  private var state: Stream.Status = .notOpen
  private var failure: MCError?
  private var buffer: [UInt8] = []
  private var sink: ByteStream?
  private var task: Task<Void, Never>?

  init(connect: @escaping @Sendable () async throws -> ByteStream) {
    let (wakeUps, changes) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
    self.changes = changes
    task = Task {
      do { try await carry(to: connect(), on: wakeUps) } catch { fail(MCError(wrapping: error)) }
    }
  }

  var status: Stream.Status { condition.withLock { state } }
  var error: MCError? { condition.withLock { failure } }
  var hasSpace: Bool { condition.withLock { state == .open && buffer.count < Self.capacity } }

  func open() {
    condition.withLock {
      guard state == .notOpen else { return }
      state = .open
      events.post(.openCompleted)
      events.post(.hasSpaceAvailable)
    }
  }

  func close() {
    condition.withLock {
      state = .closed
      condition.broadcast()
    }
    events.end()
    changes.finish()
  }

  /// Waits for space, and then takes all of it, since many apps never look at the count. Gives -1 unless it is open.
  func write(_ bytes: UnsafeBufferPointer<UInt8>) -> Int {
    condition.withLock {
      while state == .open, buffer.count >= Self.capacity { condition.wait() }
      guard state == .open else { return -1 }
      buffer += bytes
      if buffer.count < Self.capacity { events.post(.hasSpaceAvailable) } else { events.withdraw(.hasSpaceAvailable) }
      changes.yield()
      return bytes.count
    }
  }

  func cutUnlessClosed() { if status != .closed { fail(MCError(.notConnected, "the connection ended")) } }

  func waitForEnd() async { await task?.value }

  /// Waits for the end, for as long as the peer takes anything.
  func flush() async {
    let delivered: @Sendable () -> Int = { self.condition.withLock { self.sink }?.deliveredBytes ?? 0 }
    await task?.wait(whileGrowing: delivered, every: Self.stallLimit) {
      self.fail(MCError(.timedOut, "the peer stopped reading"))
    }
  }

  private func carry(to sink: ByteStream, on wakeUps: AsyncStream<Void>) async throws {
    condition.withLock { self.sink = sink }
    // Without this, an app would hear that the peer has gone only at its next write.
    let watcher = Task {
      do { try await sink.closed() } catch { if !Task.isCancelled { fail(MCError(wrapping: error)) } }
    }
    defer { watcher.cancel() }
    for await _ in wakeUps { try await sink.write(takeBuffer()) }
    if let error { throw error }
    try await sink.finish()
  }

  private func takeBuffer() -> [UInt8] {
    condition.withLock {
      if state == .open, buffer.count >= Self.capacity { events.post(.hasSpaceAvailable) }
      condition.broadcast()
      defer { buffer = [] }
      return buffer
    }
  }

  private func fail(_ error: MCError) {
    let sink = condition.withLock {
      (failure, buffer) = (failure ?? error, [])
      if state != .closed { state = .error }
      events.withdraw(.hasSpaceAvailable)
      events.post(.errorOccurred)
      condition.broadcast()
      return self.sink
    }
    sink?.cancel(reason: "the other side's stream failed: \(error)")
    changes.finish()
  }
}
