import EarshotCore
import EarshotTransport

/// How long one kind of scan runs and rests. Those that run side by side together stay under a tenth of the time,
/// and under 3% while saving power.
struct ScanPattern: Equatable {
  struct Pace: Equatable {
    var round: Duration
    /// With none, the scan also keeps its turn.
    var rest: Duration
    /// How much listening may miss a peer before it is lost.
    let lostAfter: Duration
  }

  let background: Pace
  /// Takes the place of the background's rest while saving power.
  let longRest: Duration
  let eager: Pace
  /// How long a round may go on for a peer that it has not heard.
  let longestRound: Duration

  func pace(_ search: Presence.Search, savesPower: Bool = false) -> Pace {
    guard search != .eager else { return eager }
    return savesPower ? Pace(round: background.round, rest: longRest, lostAfter: background.lostAfter) : background
  }

  /// Older peers advertise every 1.28 s. A round covers one such advert, and the longest round four.
  static let lowEnergy: ScanPattern = ScanPattern(
    background: Pace(round: .milliseconds(1350), rest: .milliseconds(15_650), lostAfter: .seconds(20)),
    longRest: .seconds(60),
    eager: Pace(round: .milliseconds(1350), rest: .milliseconds(50), lostAfter: .seconds(10)),
    longestRound: .milliseconds(5300))
  /// A full inquiry takes 10.24 s. In the rest between two, the radio answers others.
  static let inquiryAlone: ScanPattern = ScanPattern(
    background: Pace(round: .seconds(5), rest: .seconds(50), lostAfter: .milliseconds(15_240)),
    longRest: .seconds(180),
    eager: Pace(round: .milliseconds(5120), rest: .seconds(1), lostAfter: .milliseconds(10_240)),
    longestRound: .milliseconds(10_240))
  /// Only the few peers without LE are left to find.
  static let inquiryBesideLowEnergy: ScanPattern = ScanPattern(
    background: Pace(round: .milliseconds(2600), rest: .seconds(180), lostAfter: .milliseconds(5200)),
    longRest: .seconds(600),
    eager: Pace(round: .milliseconds(2600), rest: .seconds(4), lostAfter: .milliseconds(7700)),
    longestRound: .milliseconds(2600))
}

/// Decides when to scan. Scanning comes in rounds; one that is interrupted carries on where it left off.
struct ScanSchedule {
  enum Step: Equatable {
    case scan(for: Duration)
    /// The round is complete. Stop scanning, and ask again.
    case endRound(after: Duration)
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

  /// Pass nil while scanning must give way.
  mutating func next(at pace: ScanPattern.Pace?, now: Instant) -> Step {
    pause(now: now)
    guard let pace else { return .rest(for: nil) }
    if scanned >= pace.round {
      defer { (scanned, lastRoundEnd) = (.zero, now) }
      return .endRound(after: scanned)
    }
    if scanned == .zero, let due = lastRoundEnd.map({ $0 + pace.rest }), now < due { return .rest(for: due - now) }
    scanningSince = now
    return .scan(for: pace.round - scanned)
  }
}
