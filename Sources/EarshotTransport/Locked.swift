import Synchronization

/// State behind a mutex that is not re-entrant. Unlike `Mutex`, it can hold objects that are not `Sendable`.
package final class Locked<State>: @unchecked Sendable {
  private let mutex = Mutex(())
  private var state: State

  package init(_ state: State) { self.state = state }

  package func withLock<Result, Failure>(_ body: (inout State) throws(Failure) -> Result) throws(Failure) -> Result {
    mutex._unsafeLock()
    defer { mutex._unsafeUnlock() }
    return try body(&state)
  }
}
