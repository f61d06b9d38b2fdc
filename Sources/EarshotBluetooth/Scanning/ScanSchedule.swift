import EarshotCore
import EarshotTransport

/// How long one kind of scan runs and rests. Those that run side by side together stay under a tenth of the time.
struct ScanRhythm: Equatable {
  struct Pace: Equatable {
    let round: Duration
    let rest: Duration
  }

  let background: Pace
  let eager: Pace

  /// A round covers one advert, which BlueZ sends every 1.28 s, or two when somebody waits.
  static let lowEnergy: ScanRhythm = ScanRhythm(
    background: Pace(round: .milliseconds(1350), rest: .milliseconds(15_650)),
    eager: Pace(round: .milliseconds(2700), rest: .milliseconds(300)))
  /// The eager round is one full inquiry, followed by a gap in which the radio answers others.
  static let inquiryAlone: ScanRhythm = ScanRhythm(
    background: Pace(round: .seconds(5), rest: .seconds(50)),
    eager: Pace(round: .milliseconds(10_240), rest: .seconds(1)))
  /// Only the few peers without LE are left to find.
  static let inquiryBesideLowEnergy: ScanRhythm = ScanRhythm(
    background: Pace(round: .milliseconds(2600), rest: .seconds(180)),
    eager: Pace(round: .milliseconds(5120), rest: .seconds(1)))
}

/// Decides when to scan. Scanning comes in rounds; one that is interrupted carries on where it left off.
struct ScanSchedule {
  enum Step: Equatable {
    case scan(for: Duration)
    /// The round is complete. Stop scanning, and ask again.
    case endRound
    /// Nil is until something changes.
    case rest(for: Duration?)
  }

  private var scanned: Duration = .zero
  private var scanningSince: Instant?
  private var lastRoundEnd: Instant?

  /// Until `next` says to scan, time does not count towards the round.
  mutating func pause(now: Instant) {
    if let since = scanningSince.take() { scanned += now - since }
  }

  /// Pass `off` while scanning must give way.
  mutating func next(_ search: Presence.Search, _ rhythm: ScanRhythm, now: Instant) -> Step {
    pause(now: now)
    guard search != .off else { return .rest(for: nil) }
    let pace = search == .eager ? rhythm.eager : rhythm.background
    if scanned >= pace.round {
      scanned = .zero
      lastRoundEnd = now
      return .endRound
    }
    if scanned == .zero, let due = lastRoundEnd.map({ $0 + pace.rest }), now < due { return .rest(for: due - now) }
    scanningSince = now
    return .scan(for: pace.round - scanned)
  }
}
