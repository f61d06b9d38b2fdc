import EarshotCore
import EarshotTransport

/// A clock that moves only when told, so that a test of a timeout takes no time.
///
/// An action that is due already runs by itself, as it would on a real clock.
public final class ManualClock: Scheduler {
  private struct State {
    var now = Instant(nanoseconds: 0)
    var timers = TimerQueue<@Sendable () -> Void>()
  }

  private let state = Locked(State())

  /// Creates a clock that stands at zero.
  public init() {}

  /// The time that it has been moved to.
  public var now: Instant { state.withLock { $0.now } }

  /// Runs `action` when the clock is moved past `deadline`.
  @discardableResult
  public func schedule(at deadline: Instant, _ action: @escaping @Sendable () -> Void) -> ScheduledAction {
    let key = state.withLock { deadline <= $0.now ? nil : $0.timers.insert(action, at: deadline) }
    guard let key else {
      let task = Task { if !Task.isCancelled { action() } }
      return ScheduledAction { task.cancel() }
    }
    return ScheduledAction { _ = self.state.withLock { $0.timers.remove(key) } }
  }

  /// Moves the clock, stopping at each action on the way to run it.
  public func advance(by duration: Duration) {
    let target = now + duration
    while true {
      let action = state.withLock { state in
        state.now = max(state.now, min(state.timers.nextDeadline ?? target, target))
        return state.timers.popDue(at: state.now)
      }
      guard let action else { return }
      action()
    }
  }
}
