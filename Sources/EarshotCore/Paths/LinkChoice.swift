/// Names a link for as long as the engine lives. A later link has a larger number.
package typealias LinkID = Int

/// Which link carries the traffic, and why each other one does not. A pure function of its inputs.
package enum LinkChoice {
  package struct Candidate {
    package var id: LinkID
    package var kind: LinkKind
    package var isSuspect: Bool = false
    /// False while a link that had a fault is still proving itself.
    package var isSteady: Bool = true
    package var roundTrip: Duration?
    /// In Mbit/s, for telling networks of one kind apart.
    package var speed: Double?

    package init(
      id: LinkID, kind: LinkKind, isSuspect: Bool = false, isSteady: Bool = true, roundTrip: Duration? = nil,
      speed: Double? = nil
    ) {
      self.speed = speed
      (self.id, self.kind, self.isSuspect, self.isSteady, self.roundTrip) = (id, kind, isSuspect, isSteady, roundTrip)
    }
  }

  /// The tests that a link must win, in the order in which they count.
  package enum Criterion: CaseIterable {
    case health, steadiness, preference, roundTrip, rank, speed, incumbency
  }

  package struct Conditions {
    package var current: LinkID?
    package var preference: Medium?

    package init(current: LinkID?, preference: Medium?) { (self.current, self.preference) = (current, preference) }
  }

  package static func best(of candidates: [Candidate], _ conditions: Conditions) -> Candidate? {
    // With every link in doubt, a move would only replay data into another silence.
    if candidates.allSatisfy(\.isSuspect), let current = candidates.first(where: { $0.id == conditions.current }) {
      return current
    }
    return candidates.min { criterion(preferring: $0, to: $1, conditions) != nil }
  }

  /// The first test that tells the two apart, if `winner` wins it.
  package static func criterion(
    preferring winner: Candidate, to loser: Candidate, _ conditions: Conditions
  ) -> Criterion? {
    for criterion in Criterion.allCases {
      let passes = passes(criterion, winner, against: loser, conditions)
      if passes != Self.passes(criterion, loser, against: winner, conditions) { return passes ? criterion : nil }
    }
    return nil
  }

  private static func passes(
    _ criterion: Criterion, _ link: Candidate, against other: Candidate, _ conditions: Conditions
  ) -> Bool {
    switch criterion {
    case .health: !link.isSuspect
    case .steadiness: link.isSteady || link.id == conditions.current
    case .preference: link.kind.medium == conditions.preference
    case .roundTrip: !isClearlySlower(link, than: other, isCurrent: link.id == conditions.current)
    case .rank: link.kind.rank <= other.kind.rank
    // A small difference is not worth sending again what is under way.
    case .speed: link.speed.flatMap { own in other.speed.map { own * 1.5 > $0 } } ?? true
    case .incumbency: link.id == conditions.current
    }
  }

  /// The link in use gets a wider margin, so that one near the threshold does not flap.
  private static func isClearlySlower(_ link: Candidate, than other: Candidate, isCurrent: Bool) -> Bool {
    guard let own = link.roundTrip, let others = other.roundTrip else { return false }
    return own > .milliseconds(isCurrent ? 800 : 500) && own > others * 4
  }
}
