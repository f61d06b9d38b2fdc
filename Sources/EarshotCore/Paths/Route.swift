/// What is known about one address: who seems to be there, and how dialling it has gone.
struct Route {
  var sighting: Sighting?
  /// Who the last handshake there proved.
  var owner: PeerID?
  /// Where the last link to it ran.
  var path: LinkPath?
  /// Set from the start of a dial until it fails or gives a link.
  var dial: Dial?
  /// The user named this address, and is waiting.
  var isRequested: Bool = false
  /// A stranger's link was closed as idle. The sighting vouches for it meanwhile.
  var isIdle: Bool = false
  /// The peer has been asked to expect the next dial.
  var isAnnounced: Bool = false
  /// The random wait before the next dial has been added.
  var isJittered: Bool = false
  var notBefore: Instant = Instant(nanoseconds: .min)
  private(set) var failure: Failure?

  struct Dial {
    let expectedPeer: PeerID?
  }

  struct Failure {
    let error: EarshotError
    let at: Instant
    var since: Instant
    let count: Int
    /// Asking again would get the same answer.
    let isFinal: Bool
    /// The peer itself has turned us away, which holds for all its addresses.
    var isRejection: Bool = false
  }

  func seems(toBe peer: PeerID) -> Bool {
    if let owner { return owner == peer }
    guard let prefix = sighting?.idPrefix, !prefix.isEmpty else { return false }
    return peer.starts(with: prefix)
  }

  mutating func noteSighting(_ fresh: Sighting, kind: LinkKind, now: Instant) {
    if fresh != sighting {
      // Something else is advertising here, or the same peer has started anew.
      if let owner, !owner.starts(with: fresh.idPrefix) { self.owner = nil }
      isIdle = false
      if sighting != nil || failure != nil { retryNow(evenIfRefused: true, now: now) }
    } else if let last = failure, !last.isFinal {
      notBefore = min(notBefore, last.at + kind.longestRetryPause)
      failure?.since = now
    }
    sighting = fresh
  }

  mutating func noteFailure(_ error: EarshotError, kind: LinkKind, now: Instant) {
    // A dial that was under way when the peer turned us away must not start the retries again.
    if failure?.isRejection == true, now < notBefore { return }
    // What is left of a dial that failed can get the next one refused, so such a refusal has to be repeated.
    let followsFailedDial = failure.map { $0.error.code == .unreachable && now - $0.at < kind.dialTimeout } ?? false
    let latest = Failure(
      error: error, at: now, since: failure?.since ?? now, count: (failure?.count ?? 0) + 1,
      isFinal: error.code == .refused ? !followsFailedDial : [.incompatible, .invalidArgument].contains(error.code))
    (failure, isIdle) = (latest, false)
    let failingFor = now - latest.since
    let eager = min(Timings.firstRetryPause * (1 << min(latest.count - 1, 8)), kind.longestRetryPause)
    let slow = failingFor < Timings.eagerRetries ? .zero : min(failingFor / 10, kind.slowestRetryPause)
    notBefore = now + (latest.isFinal ? Timings.afterRefusal : max(eager, slow))
  }

  /// An address that is refused for a reason of its own keeps that reason, which outlasts the peer's change of mind.
  mutating func noteRejection(_ error: EarshotError, now: Instant) {
    if let failure, failure.isFinal, !failure.isRejection, failure.error != error { return }
    failure = Failure(error: error, at: now, since: now, count: 1, isFinal: true, isRejection: true)
    (notBefore, isIdle, isAnnounced) = (now + Timings.afterRefusal, false, false)
  }

  mutating func forgetRejection(now: Instant) {
    if failure?.isRejection == true { (failure, notBefore) = (nil, now) }
  }

  /// A link here has proved itself, so earlier failures say nothing about the next dial.
  mutating func forgetFailures() { failure = nil }

  mutating func retryNow(evenIfRefused: Bool, now: Instant) {
    guard failure?.isFinal != true || evenIfRefused, !isAnnounced else { return }
    notBefore = min(notBefore, now)
    failure?.since = now
  }
}
