/// Collects the earliest time at which something wants to be looked at again.
struct Deadline {
  let now: Instant
  private(set) var earliest: Instant?

  init(now: Instant) { self.now = now }

  /// A time that has come needs no wake-up.
  mutating func wake(at time: Instant) {
    if time > now { earliest = min(earliest ?? time, time) }
  }

  /// If not, asks to be woken when it has.
  mutating func hasPassed(_ time: Instant) -> Bool {
    wake(at: time)
    return time <= now
  }
}
