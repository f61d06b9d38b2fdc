internal import Earshot
import Foundation

/// Takes one piece of a peer's stream at a time, for an app that reads without `await`.
final class StreamReader: @unchecked Sendable {
  let events: StreamEvents = StreamEvents()

  private let source: ByteStream
  private let condition: NSCondition = NSCondition()
  private var state: Stream.Status = .notOpen
  private var failure: MCError?
  private var piece: ArraySlice<UInt8> = []

  init(reading source: ByteStream) { self.source = source }

  var status: Stream.Status { condition.withLock { state } }
  var error: MCError? { condition.withLock { failure } }
  var hasBytes: Bool { condition.withLock { state == .open && !piece.isEmpty } }

  func open() {
    condition.withLock {
      guard state == .notOpen else { return }
      state = .open
      events.post(.openCompleted)
      fetch()
    }
  }

  func close() {
    condition.withLock {
      (state, piece) = (.closed, [])
      condition.broadcast()
    }
    events.end()
    source.cancel(reason: "the other side closed the stream")
  }

  /// Waits for at least one byte. Gives 0 at the end, and -1 unless the stream is open and whole.
  func read(into buffer: UnsafeMutableBufferPointer<UInt8>) -> Int {
    condition.withLock {
      while state == .open, piece.isEmpty, !buffer.isEmpty { condition.wait() }
      guard state == .open else { return state == .atEnd ? 0 : -1 }
      let count = buffer.initialize(fromContentsOf: piece.prefix(buffer.count))
      guard count > 0 else { return 0 }
      piece.removeFirst(count)
      if piece.isEmpty {
        events.withdraw(.hasBytesAvailable)
        fetch()
      } else {
        events.post(.hasBytesAvailable)
      }
      return count
    }
  }

  private func fetch() {
    Task {
      do { note(.success(try await source.read())) } catch { note(.failure(MCError(wrapping: error))) }
    }
  }

  private func note(_ result: Result<[UInt8]?, MCError>) {
    condition.withLock {
      guard state == .open else { return }
      switch result {
      case .success(let bytes?): piece = bytes[...]
      case .success(nil): state = .atEnd
      case .failure(let error): (state, failure) = (.error, error)
      }
      events.post(state == .open ? .hasBytesAvailable : state == .atEnd ? .endEncountered : .errorOccurred)
      condition.broadcast()
    }
  }
}
