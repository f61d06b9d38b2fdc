/// Puts the state of a peer's links into words.
struct LinkExplanation {
  let links: PeerLinks
  /// The kinds that this machine has.
  let kinds: [LinkKind]
  let preference: Medium?
  /// Whether the preference is the local user's, rather than the peer's.
  let isOwnPreference: Bool
  let now: Instant

  func report(on link: LinkRecord, state: LinkState? = nil, reason: String? = nil) -> LinkReport {
    let history = links.history[link.kind.name]
    return LinkReport(
      peer: link.peer, kind: link.kind, state: state ?? links.state(of: link), reason: reason ?? self.reason(for: link),
      address: link.address.text, interface: link.interface, roundTrip: state == .failed ? nil : link.health.roundTrip,
      sentBytes: history?.sentBytes ?? 0, receivedBytes: history?.receivedBytes ?? 0)
  }

  private func reason(for link: LinkRecord) -> String {
    switch links.state(of: link) {
    case .connecting, .failed: "greeting the other side"
    case .suspect: "no answer for \(Self.text(link.health.silence(at: now)))"
    case .standby: whyStandby(link)
    case .active: whyActive(link)
    }
  }

  private func whyStandby(_ link: LinkRecord) -> String {
    guard let active = links.active else { return "not chosen yet" }
    switch criterion(preferring: active, to: link) {
    case .steadiness: return "answering again; waiting until it is steady"
    case .preference: return preferenceText
    case .roundTrip: return "its round trip is much longer than on \(active.kind.title)"
    case .rank: return "slower than \(active.kind.title)"
    case .health, .incumbency, nil: return "no better than the link in use"
    }
  }

  private func whyActive(_ link: LinkRecord) -> String {
    for kind in kinds where isBetter(kind, than: link.kind) {
      let rival = links.all.first { $0.kind == kind && $0.isBound }
      if let rival, criterion(preferring: link, to: rival) == .roundTrip {
        return "\(kind.title) has a much longer round trip"
      }
      if let fault = links.history[kind.name]?.lastFault {
        return "\(kind.title) stopped answering \(Self.text(now - fault)) ago"
      }
    }
    if link.kind.medium == preference { return preferenceText }
    return links.all.contains { $0 !== link && $0.isBound } ? "the fastest link that works" : "the only link that works"
  }

  private func isBetter(_ kind: LinkKind, than other: LinkKind) -> Bool {
    let conditions = LinkChoice.Conditions(current: nil, preference: preference)
    return LinkChoice.criterion(preferring: .init(id: 0, kind: kind), to: .init(id: 1, kind: other), conditions) != nil
  }

  private func criterion(preferring winner: LinkRecord, to loser: LinkRecord) -> LinkChoice.Criterion? {
    LinkChoice.criterion(
      preferring: links.candidate(winner, now: now), to: links.candidate(loser, now: now),
      .init(current: links.active?.id, preference: preference))
  }

  private var preferenceText: String {
    "\(isOwnPreference ? "you prefer" : "the other side prefers") \(preference?.title.printable ?? "")"
  }

  static func text(_ duration: Duration) -> String {
    let seconds = max(1, duration.wholeSeconds)
    return seconds < 120 ? "\(seconds) s" : seconds < 7200 ? "\(seconds / 60) min" : "\(seconds / 3600) h"
  }
}
