/// Limits the rounds that peers may begin and not finish, or one in the middle could try until two codes match.
struct RoundBudget {
  private let size: Int
  private let refill: Duration
  private var available: Int
  private var refilledAt: Instant?

  init(size: Int, refill: Duration) { (self.size, self.refill, available) = (size, refill, size) }

  mutating func take(now: Instant) -> Bool {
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

/// What one class of peers shares, since a new key costs nothing.
final class RoundBudgets {
  /// Refunded when the invitation is accepted.
  var unfinished: RoundBudget = RoundBudget(size: Limits.unfinishedRounds, refill: Timings.roundRefill)
  /// Refunded when the code can be shown.
  var unrevealed: RoundBudget = RoundBudget(size: Limits.unrevealedRounds, refill: Timings.unrevealedRefill)
  /// How many rounds may still bring such a refund.
  var awaitedReveals: Int = 0
}

/// The rounds in which a peer could learn a code, and which the user has not answered.
struct UnansweredRounds {
  /// By token. One that has ended counts for as long as a code on another screen may still be waiting for a match.
  private var expiries: [Int: Instant] = [:]

  /// Returns how many others there are.
  mutating func add(_ token: Int, now: Instant) -> Int {
    expiries = expiries.filter { $0.value > now }
    expiries[token] = now + Timings.longestInvitation
    return expiries.count - 1
  }

  mutating func noteAnswer(to token: Int) { expiries[token] = nil }
}
