/// Judges one link by its own standard: how long it owes an answer, against how long it usually takes.
package struct LinkHealth {
  private struct Checkpoint {
    var end: Int
    let sentAt: Instant
    let wasQuiet: Bool
  }

  private static let mostCheckpoints: Int = 64
  /// With more than this in flight, a round trip measures our own queue rather than the link.
  private static let quietBytes: Int = 4096
  /// With more than this in flight for a whole `speedSpan`, it is the link that sets the pace.
  private static let busyBytes: Int = 64 << 10
  private static let speedSpan: Duration = .seconds(1)

  package private(set) var sent: Int = 0
  package private(set) var isSuspect: Bool = false
  package private(set) var roundTrip: Duration?
  package private(set) var quietRoundTrip: Duration?
  /// Since when an answer has been due, with none arriving.
  package private(set) var waitingSince: Instant?
  package private(set) var lastAnswer: Instant
  /// When the link began, or last recovered.
  package private(set) var healthySince: Instant

  private let kind: LinkKind
  private var confirmed: Int = 0
  private var checkpoints: [Checkpoint] = []
  private var variation: Duration = .zero
  private var busySince: (at: Instant, confirmed: Int)?
  private var measured: (speed: Double, at: Instant)?
  private var lastHeard: Instant
  private var worstStall: (length: Duration, at: Instant)

  package init(kind: LinkKind, now: Instant) {
    self.kind = kind
    (lastAnswer, healthySince, lastHeard) = (now, now, now)
    worstStall = (.zero, now)
  }

  /// Answers are left out: nothing confirms them until other traffic follows.
  package var inFlight: Int { checkpoints.last.map { $0.end - confirmed } ?? 0 }

  package mutating func noteSent(_ count: Int, wantsProgress: Bool, now: Instant) {
    let wasQuiet = inFlight + count <= Self.quietBytes
    sent += count
    guard wantsProgress else { return }
    expectAnswer(now: now)
    if checkpoints.count < Self.mostCheckpoints {
      checkpoints.append(Checkpoint(end: sent, sentAt: now, wasQuiet: wasQuiet))
    } else {
      checkpoints[checkpoints.count - 1] = Checkpoint(end: sent, sentAt: now, wasQuiet: false)
    }
  }

  /// Starts the clock even if the socket is too full to take the question.
  package mutating func expectAnswer(now: Instant) { waitingSince = waitingSince ?? now }

  package mutating func noteHeard(now: Instant) { lastHeard = now }

  package mutating func noteProgress(to offset: Int, now: Instant) throws(EarshotError) {
    guard offset <= sent else { throw .violation("it confirmed what was never sent") }
    guard offset > confirmed else { return }
    confirmed = offset
    let silence = now - (waitingSince ?? now)
    let answered = checkpoints.prefix { $0.end <= offset }.count
    // An outage says nothing about how the link behaves while it works.
    if silence <= Timings.longestAnswerTimeout {
      if silence > rememberedStall(at: now) { worstStall = (silence, now) }
      if answered > 0, checkpoints[answered - 1].sentAt >= healthySince { sample(checkpoints[answered - 1], now: now) }
    }
    checkpoints.removeFirst(answered)
    waitingSince = checkpoints.isEmpty ? nil : now
    lastAnswer = now
    measureSpeed(now: now)
    if isSuspect { (isSuspect, healthySince) = (false, now) }
  }

  /// When the link turns suspect if it stays silent.
  package var suspectAt: Instant? {
    guard let waitingSince, !isSuspect else { return nil }
    let usual =
      roundTrip.map { Duration.nanoseconds($0.wholeNanoseconds * 2 + variation.wholeNanoseconds * 4) }
      ?? Timings.longestAnswerTimeout
    let stall = rememberedStall(at: waitingSince)
    let wanted = max(usual, stall + stall)
    let timeout = max(kind.leastPatience, min(wanted, Timings.longestAnswerTimeout))
    return min(max(waitingSince, lastHeard) + timeout, waitingSince + max(timeout, Timings.oneWayTimeout))
  }

  /// When the link is late if it stays silent. That is no fault: power saving makes a link late all the time.
  package var lateAt: Instant? {
    let usual = roundTrip.map { $0 + $0 } ?? Timings.lateAfter.upperBound
    return waitingSince.map { $0 + min(max(usual, Timings.lateAfter.lowerBound), Timings.lateAfter.upperBound) }
  }

  /// Whether the link turned suspect with this call.
  package mutating func review(now: Instant) -> Bool {
    guard let suspectAt, suspectAt <= now else { return false }
    isSuspect = true
    return true
  }

  package func silence(at now: Instant) -> Duration { now - (waitingSince ?? now) }

  /// In Mbit/s; nil unless it has lately been kept busy.
  package func speed(at now: Instant) -> Double? {
    measured.flatMap { now - $0.at < Timings.speedMemory ? $0.speed : nil }
  }

  private mutating func measureSpeed(now: Instant) {
    guard inFlight > Self.busyBytes, !isSuspect else { return busySince = nil }
    guard let start = busySince else { return busySince = (now, confirmed) }
    guard now - start.at >= Self.speedSpan else { return }
    measured = (Double(confirmed - start.confirmed) * 8e3 / Double((now - start.at).wholeNanoseconds), now)
    busySince = (now, confirmed)
  }

  private func rememberedStall(at now: Instant) -> Duration {
    let halvings = max(0, (now - worstStall.at).wholeNanoseconds / Timings.stallHalfLife.wholeNanoseconds)
    return .nanoseconds(worstStall.length.wholeNanoseconds >> halvings)
  }

  /// Smoothed as TCP does it (RFC 6298).
  private mutating func sample(_ checkpoint: Checkpoint, now: Instant) {
    let measured = (now - checkpoint.sentAt).wholeNanoseconds
    func blend(_ old: Duration?, _ new: Int64, weight: Int64) -> Duration {
      .nanoseconds(old.map { ($0.wholeNanoseconds * (weight - 1) + new) / weight } ?? new)
    }
    variation = roundTrip.map { blend(variation, abs($0.wholeNanoseconds - measured), weight: 4) } ?? .zero
    roundTrip = blend(roundTrip, measured, weight: 8)
    if checkpoint.wasQuiet { quietRoundTrip = blend(quietRoundTrip, measured, weight: 4) }
  }
}
