import EarshotCore

/// The one way in which async code waits for state behind a lock: change the state, unlock, then `notify`.
@usableFromInline
package final class Signal: Sendable {
  @usableFromInline typealias Turn = (generation: UInt64, ticket: UInt64)

  private struct State {
    var generation: UInt64 = 0
    var lastTicket: UInt64 = 0
    var waiters: [(ticket: UInt64, continuation: UnsafeContinuation<Void, Never>)] = []
  }

  private let state = Locked(State())

  package init() {}

  package func notify() {
    let waiters = state.withLock { state in
      state.generation += 1
      defer { if !state.waiters.isEmpty { state.waiters = [] } }
      return state.waiters
    }
    for waiter in waiters { waiter.continuation.resume() }
  }

  /// Asks `probe` now and after each `notify`, until it gives a value or throws. Throws `CancellationError` too.
  @inlinable
  package func wait<Value>(
    isolation: isolated (any Actor)? = #isolation, for probe: () throws -> Value?
  ) async throws -> Value {
    while true {
      let turn = takeTurn()
      if let value = try probe() { return value }
      try await sleep(turn, isolation: isolation)
    }
  }

  /// Waits for the next `notify`.
  package func next(isolation: isolated (any Actor)? = #isolation) async throws {
    try await sleep(takeTurn(), isolation: isolation)
    try Task.checkCancellation()
  }

  /// As `wait(for:)`, but gives nil once `timeout` has passed.
  package func wait<Value>(
    atMost timeout: Duration, on scheduler: any Scheduler, isolation: isolated (any Actor)? = #isolation,
    for probe: () throws -> Value?
  ) async throws -> Value? {
    let deadline = scheduler.now + timeout
    let alarm = scheduler.schedule(at: deadline) { self.notify() }
    defer { alarm.cancel() }
    return try await wait { () -> Value?? in
      if let value = try probe() { return .some(value) }
      return scheduler.now >= deadline ? .some(nil) : nil
    }
  }

  @usableFromInline
  func takeTurn() -> Turn {
    state.withLock { state in
      state.lastTicket += 1
      return (state.generation, state.lastTicket)
    }
  }

  /// Returns at once if there has been a `notify` since the turn was taken.
  @usableFromInline
  func sleep(_ turn: Turn, isolation: isolated (any Actor)?) async throws {
    try Task.checkCancellation()
    await withTaskCancellationHandler {
      await withUnsafeContinuation { continuation in
        let isStale = state.withLock { state in
          if state.generation != turn.generation || Task.isCancelled { return true }
          state.waiters.append((turn.ticket, continuation))
          return false
        }
        if isStale { continuation.resume() }
      }
    } onCancel: {
      let waiter = state.withLock { state in
        state.waiters.firstIndex { $0.ticket == turn.ticket }.map { state.waiters.remove(at: $0) }
      }
      waiter?.continuation.resume()
    }
  }
}

/// A value that arrives once, from a callback, for async code to wait on. Later values are ignored.
package final class Promise<Value: Sendable>: Sendable {
  private let stored = Locked<Value?>(nil)
  private let signal = Signal()

  package init() {}

  /// Whether this call was the first.
  @discardableResult
  package func fulfil(_ value: Value) -> Bool {
    let isFirst = stored.withLock { stored in
      guard stored == nil else { return false }
      stored = .some(value)
      return true
    }
    if isFirst { signal.notify() }
    return isFirst
  }

  package var current: Value? { stored.withLock { $0 } }

  /// Throws `CancellationError`.
  package func value() async throws -> Value { try await signal.wait { current } }

  package func value(within timeout: Duration, on scheduler: any Scheduler) async throws -> Value? {
    try await signal.wait(atMost: timeout, on: scheduler) { current }
  }
}
