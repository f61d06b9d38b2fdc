import EarshotLinux
import EarshotTransport
import Glibc

/// The one thread on which libdbus is used, and all that talks through it. Nothing on it may block.
@globalActor
package actor BusActor {
  package static let shared: BusActor = BusActor()
  private static let executor: ReactorExecutor = ReactorExecutor()

  package static var reactor: Reactor { executor.reactor }

  package nonisolated var unownedExecutor: UnownedSerialExecutor { Self.executor.asUnownedSerialExecutor() }

  /// Actions run in the order of these calls.
  package static func enqueue(_ action: @escaping @BusActor () -> Void) {
    reactor.execute { enter(action) }
  }

  @discardableResult
  package static func schedule(after delay: Duration, _ action: @escaping @BusActor () -> Void) -> ScheduledAction {
    reactor.schedule(after: delay) { enter(action) }
  }

  /// For callbacks of `reactor`. The standard library offers this for the main actor alone.
  static func enter(_ action: @escaping @BusActor () -> Void) {
    executor.checkIsolated()
    unsafeBitCast(action, to: (@Sendable () -> Void).self)()
  }
}

private final class ReactorExecutor: SerialExecutor {
  let reactor: Reactor = Reactor()
  private let thread: Locked<pthread_t?> = Locked(nil)

  init() {
    reactor.execute { [thread] in thread.withLock { $0 = pthread_self() } }
  }

  func enqueue(_ job: consuming ExecutorJob) {
    let job = UnownedJob(job)
    reactor.execute { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
  }

  func checkIsolated() {
    precondition(thread.withLock { $0 } == pthread_self(), "D-Bus was used off its own thread")
  }
}
