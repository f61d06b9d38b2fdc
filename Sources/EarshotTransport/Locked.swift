import Synchronization

/// State behind a mutex that is not re-entrant. Unlike `Mutex`, it can hold objects that are not `Sendable`.
@usableFromInline
package final class Locked<State>: @unchecked Sendable {
  @usableFromInline let mutex: Mutex<Void> = Mutex(())
  @exclusivity(unchecked) @usableFromInline var state: State

  package init(_ state: State) { self.state = state }

  /// Inlinable, since every hot path in other modules goes through it.
  @inlinable
  package func withLock<Result, Failure>(_ body: (inout State) throws(Failure) -> Result) throws(Failure) -> Result {
    mutex._unsafeLock()
    defer { mutex._unsafeUnlock() }
    return try body(&state)
  }
}
