/// All links to one peer: watches their health, keeps them warm, and picks the one that carries the traffic.
struct PeerLinks {
  /// A link that should end, and why.
  struct Closing {
    let link: LinkRecord
    let reason: CloseReason
    let error: EarshotError
  }

  private(set) var all: [LinkRecord] = []
  private(set) var active: LinkRecord?
  /// The standby link that repeats small messages while the active one is late, so that they need not wait for a switch.
  private(set) var hedge: LinkRecord?
  private var lastHedge: LinkID?
  var history: [String: KindHistory] = [:]

  mutating func add(_ link: LinkRecord) { all.append(link) }

  mutating func remove(_ link: LinkRecord, isFault: Bool, now: Instant) {
    all.removeAll { $0 === link }
    if active === link { active = nil }
    if hedge === link { hedge = nil }
    // A suspect link's fault has been counted.
    if isFault, link.isBound, !link.health.isSuspect { history[link.historyKey, default: .init()].noteFault(now: now) }
  }

  func isReachable(at now: Instant) -> Bool { all.contains { $0.isBound && !$0.isStalled(at: now) } }

  /// Whether the peer is known to be in range of a radio or on a network of ours.
  func isDirectlyReachable(at now: Instant) -> Bool {
    all.contains { $0.isBound && !$0.isRelayed && !$0.isStalled(at: now) }
  }

  /// In bytes a second; nil unless the traffic is on a slow link, with no fast one about to take over.
  var slowSpeed: Int? {
    guard let speed = active?.kind.slowSpeed else { return nil }
    return all.contains { $0.isBound && !$0.isRelayed && !$0.health.isSuspect && $0.kind.slowSpeed == nil }
      ? nil : speed
  }

  func hasWorkingLink(of kind: String, at now: Instant) -> Bool {
    all.contains { $0.kind.name == kind && !$0.isStalled(at: now) }
  }

  func working(_ kind: String, at now: Instant) -> [LinkRecord] {
    all.filter { $0.kind.name == kind && !$0.isStalled(at: now) }
  }

  /// One for each network.
  func histories(of kind: LinkKind) -> [KindHistory] {
    history.filter { $0.key == kind.name || $0.key.hasPrefix("\(kind.name)/") }.map(\.value)
  }

  /// Applies the passing of time. Lowers `deadline` to when it should be called again.
  mutating func review(closesDuplicates: Bool, isMember: Bool, now: Instant, deadline: inout Deadline) -> [Closing] {
    var closings: [Closing] = []
    for link in all where link.isBound {
      if link.health.review(now: now) { noteSuspicion(of: link, now: now) }
    }
    for link in all {
      if !link.isBound {
        if deadline.hasPassed(link.phaseSince + Timings.handshake) { closings.append(silent(link)) }
        continue
      }
      let isProving = all.count > 1 && link !== active && !deadline.hasPassed(steadyAt(link))
      if link.health.waitingSince == nil,
        deadline.hasPassed(link.health.lastAnswer + (isProving ? Timings.probation : Timings.heartbeat))
      {
        link.probe(now: now)
      }
      if let suspectAt = link.health.suspectAt { deadline.wake(at: suspectAt) }
      if link.health.isSuspect, let since = link.health.waitingSince {
        deadline.wake(at: since + Timings.unreachableAfter)
        if deadline.hasPassed(since + link.kind.giveUpAfter) { closings.append(silent(link)) }
      }
    }
    guard closings.isEmpty, closesDuplicates, all.count > 1 else { return closings }
    return duplicates(onEachNetwork: isMember, now: now, deadline: &deadline)
  }

  /// Whether the active link changed.
  mutating func choose(preference: Medium?, now: Instant) -> Bool {
    if all.count == 1, all[0] === active, all[0].isBound { return false }
    let candidates = all.filter(\.isBound).map { candidate($0, now: now) }
    let best = LinkChoice.best(of: candidates, .init(current: active?.id, preference: preference))
    guard best?.id != active?.id else { return false }
    active = all.first { $0.id == best?.id }
    return true
  }

  /// Whether a link is to hedge that was not the last to do so. Call it after `choose`.
  mutating func chooseHedge(for session: PeerSession, now: Instant, deadline: inout Deadline) -> Bool {
    hedge = nil
    guard all.count > 1, let lateAt = active?.health.lateAt, session.hasSmallBacklog, deadline.hasPassed(lateAt) else {
      return false
    }
    let standby = all.filter { state(of: $0) == .standby }.map { candidate($0, now: now) }
    let best = LinkChoice.best(of: standby, .init(current: lastHedge, preference: nil))
    guard let best else { return false }
    hedge = all.first { $0.id == best.id }
    defer { lastHedge = best.id }
    return best.id != lastHedge
  }

  func candidate(_ link: LinkRecord, now: Instant) -> LinkChoice.Candidate {
    LinkChoice.Candidate(
      id: link.id, kind: link.kind, isSuspect: link.health.isSuspect, isSteady: steadyAt(link) <= now,
      roundTrip: link.health.quietRoundTrip, speed: link.nominalSpeed.map { link.health.speed(at: now) ?? Double($0) })
  }

  func state(of link: LinkRecord) -> LinkState {
    if !link.isBound { return .connecting }
    if link.health.isSuspect { return .suspect }
    return link === active ? .active : .standby
  }

  private func steadyAt(_ link: LinkRecord) -> Instant {
    history[link.historyKey]?.steadyAt(healthySince: link.health.healthySince) ?? link.health.healthySince
  }

  private mutating func noteSuspicion(of link: LinkRecord, now: Instant) {
    history[link.historyKey, default: .init()].noteFault(now: now)
    // What silenced one link may have silenced the others.
    for other in all where other.isBound { other.probe(now: now) }
  }

  private func silent(_ link: LinkRecord) -> Closing {
    Closing(link: link, reason: .unspecified, error: EarshotError(.unreachable, "it stopped answering"))
  }

  /// Of two links of one kind, or on one network, the older stays, if it has answered since the newer came; a dead one must not win.
  private func duplicates(onEachNetwork: Bool, now: Instant, deadline: inout Deadline) -> [Closing] {
    for (index, newer) in all.enumerated() where newer.isBound && !newer.health.isSuspect {
      let rivals = all[..<index].lazy.filter { $0.isBound && $0.kind.name == newer.kind.name }
      guard let older = rivals.first(where: { !onEachNetwork || $0.path == newer.path }) else { continue }
      let hasAnswered = older.health.lastAnswer > newer.phaseSince || older.phaseSince >= newer.phaseSince
      if older.health.isSuspect || hasAnswered {
        let loser = older.health.isSuspect ? older : newer
        return [Closing(link: loser, reason: .duplicate, error: CloseReason.duplicate.error)]
      }
      older.probe(now: now)
      if let suspectAt = older.health.suspectAt { deadline.wake(at: suspectAt) }
    }
    return []
  }
}
