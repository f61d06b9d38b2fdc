/// Limits the rounds that peers may begin and not finish, or one in the middle could try until two codes match.
/// One class of peers shares these, since a new key costs nothing.
final class RoundBudgets {
  /// Refunded when the invitation is accepted.
  var unfinished: TokenBucket = TokenBucket(size: Limits.unfinishedRounds, refill: Timings.roundRefill)
  /// Refunded when the code can be shown.
  var unrevealed: TokenBucket = TokenBucket(size: Limits.unrevealedRounds, refill: Timings.unrevealedRefill)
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
