import EarshotCore
import EarshotTransport

/// Decides when to scan. Scanning comes in rounds; one that is interrupted carries on where it left off.
struct ScanSchedule {
  enum Step: Equatable {
    case scan(for: Duration)
    /// The round is complete. Stop scanning, and ask again.
    case endRound
    /// Nil is until something changes.
    case rest(for: Duration?)
  }

  /// A round that hears most devices, and the rest that keeps scanning under a tenth of the time.
  private static let background: (round: Duration, rest: Duration) = (.seconds(5), .seconds(50))
  /// One full inquiry, and a gap in which the radio answers others.
  private static let eager: (round: Duration, rest: Duration) = (.milliseconds(10_240), .seconds(1))

  private var scanned: Duration = .zero
  private var scanningSince: Instant?
  private var lastRoundEnd: Instant?

  /// Lets a whole new round begin at once.
  mutating func restart() { self = ScanSchedule() }

  /// Pass `off` while scanning must give way.
  mutating func next(_ search: Presence.Search, now: Instant) -> Step {
    if let since = scanningSince.take() { scanned += now - since }
    guard search != .off else { return .rest(for: nil) }
    let (round, rest) = search == .eager ? Self.eager : Self.background
    if scanned >= round {
      scanned = .zero
      lastRoundEnd = now
      return .endRound
    }
    if scanned == .zero, let lastRoundEnd, now < lastRoundEnd + rest { return .rest(for: lastRoundEnd + rest - now) }
    scanningSince = now
    return .scan(for: round - scanned)
  }
}
