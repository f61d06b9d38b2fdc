/// Allows a burst of `size`, and then one more after each `refill`.
package struct TokenBucket {
  private let size: Int
  private let refill: Duration
  private var available: Int
  private var refilledAt: Instant?

  package init(size: Int, refill: Duration) { (self.size, self.refill, available) = (size, refill, size) }

  package mutating func take(now: Instant) -> Bool {
    let since = refilledAt ?? now
    let earned = Int((now - since).wholeNanoseconds / refill.wholeNanoseconds)
    available = min(available + earned, size)
    refilledAt = since + refill * earned
    guard available > 0 else { return false }
    available -= 1
    return true
  }

  mutating func refund() { available = min(available + 1, size) }
}
