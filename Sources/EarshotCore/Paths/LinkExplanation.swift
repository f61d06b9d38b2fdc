/// Works out why each of a peer's links is in its state.
struct LinkExplanation {
  let links: PeerLinks
  /// The kinds that this machine has.
  let kinds: [LinkKind]
  let preference: Medium?
  /// Whether the preference is the local user's, rather than the peer's.
  let isOwnPreference: Bool
  let now: Instant

  func report(on link: LinkRecord, state: LinkState? = nil, reason: LinkReason? = nil) -> LinkReport {
    let history = links.history[link.historyKey]
    return LinkReport(
      peer: link.peer, kind: link.kind, state: state ?? links.state(of: link), cause: reason ?? self.reason(for: link),
      address: link.address.text, interface: link.interface, roundTrip: state == .failed ? nil : link.health.roundTrip,
      sentBytes: history?.sentBytes ?? 0, receivedBytes: history?.receivedBytes ?? 0, relays: link.relays)
  }

  private func reason(for link: LinkRecord) -> LinkReason {
    switch links.state(of: link) {
    case .connecting, .failed: .greeting
    case .suspect: .silent(for: link.health.silence(at: now))
    case .standby: whyStandby(link)
    case .active: whyActive(link)
    }
  }

  private func whyStandby(_ link: LinkRecord) -> LinkReason {
    guard let active = links.active else { return .notChosenYet }
    switch criterion(preferring: active, to: link) {
    case .steadiness: return .unsteady
    case .preference: return .preference(preference, isOwn: isOwnPreference)
    case .roundTrip: return .longerRoundTrip(than: active.kind)
    case .rank: return .slower(than: active.kind)
    case .speed: return .slowerNetwork(than: active.interface ?? "")
    case .health, .incumbency, nil: return .noBetter
    }
  }

  private func whyActive(_ link: LinkRecord) -> LinkReason {
    if link.isRelayed, !links.all.contains(where: { !$0.isRelayed && $0.isBound }) { return .noDirectLink }
    for kind in kinds where isBetter(kind, than: link.kind) {
      let rival = links.all.first { $0.kind == kind && $0.isBound }
      if let rival, criterion(preferring: link, to: rival) == .roundTrip {
        return .betterKindIsSlow(kind)
      }
      if let fault = links.histories(of: kind).compactMap(\.lastFault).max() {
        return .betterKindFailed(kind, ago: now - fault)
      }
    }
    if link.kind.medium == preference { return .preference(preference, isOwn: isOwnPreference) }
    return links.all.contains { $0 !== link && $0.isBound } ? .fastest : .onlyLink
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
}
