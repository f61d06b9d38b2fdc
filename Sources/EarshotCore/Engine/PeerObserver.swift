/// Works out how a peer looks from outside, and reports what has changed since the last look.
struct PeerObserver {
  private var reported: PeerReport?
  private var listing: (peer: Peer, info: [String: String])?
  private var reportedLink: LinkID?
  private var isInOutage: Bool = false
  /// What the dialler cares about that no report shows.
  private var lastDemand: (stalledLinks: Int, isBulky: Bool) = (0, false)

  /// Nil for a stranger that does not advertise.
  static func report(on record: PeerRecord, now: Instant) -> PeerReport? {
    state(of: record, now: now).map { state in
      let isInReach = state != .away && state != .reconnecting
      return PeerReport(
        id: record.id, name: record.connection.name, state: state,
        via: isInReach ? record.links.active?.kind ?? record.idleOn : nil, addresses: record.connection.addresses)
    }
  }

  mutating func forgetOutage() { isInOutage = false }

  mutating func observe(_ record: PeerRecord, in node: LocalNode) {
    observeLinks(record, in: node)
    observeOutage(record, in: node)
    observeListing(record, in: node)
    guard !isStillConnected(record, now: node.now) else { return }
    let current = Self.report(on: record, now: node.now)
    reportedLink = record.links.active?.id
    guard current != reported else { return }
    node.needsPlanning = true
    node.emit(
      .peer(current ?? PeerReport(id: record.id, name: record.connection.name, state: .away, via: nil, addresses: [])))
    reported = current
  }

  /// Spares each message the cost of a whole report.
  private func isStillConnected(_ record: PeerRecord, now: Instant) -> Bool {
    reportedLink != nil && reportedLink == record.links.active?.id && reported?.state == .connected
      && Self.state(of: record, now: now) == .connected && reported?.name == record.connection.name
      && reported?.addresses == record.connection.addresses
  }

  private static func state(of record: PeerRecord, now: Instant) -> PeerState? {
    let isReachable = record.links.isReachable(at: now)
    if record.memberships.isConnected { return isReachable ? .connected : .reconnecting }
    if let round = record.invitations.round {
      if round.consent != nil { return .inviting }
      if round.code != nil { return .invited }
    }
    if record.memberships.isAdmitted { return isReachable ? .connecting : .away }
    return isListed(record, now: now) ? .nearby : nil
  }

  static func isListed(_ record: PeerRecord, now: Instant) -> Bool {
    guard record.connection.profile?.discoveryInfo != nil, record.connection.name != nil else { return false }
    // A profile from an earlier peer session does not show that the peer is advertising now.
    return record.idleOn != nil
      || (record.links.isReachable(at: now) && record.connection.session.controlIn.received > 0)
  }

  private mutating func observeLinks(_ record: PeerRecord, in node: LocalNode) {
    for link in record.links.all where link.isBound && link.reportedState != record.links.state(of: link) {
      link.reportedState = record.links.state(of: link)
      node.emit(.link(record.explanation.report(on: link)))
      node.needsPlanning = true
    }
    let stalled = record.links.all.count { $0.isStalled(at: node.now) }
    let isBulky = record.connection.session.largestBacklog >= Limits.bulkBytes
    if (stalled, isBulky) != lastDemand { node.needsPlanning = true }
    lastDemand = (stalled, isBulky)
  }

  private mutating func observeOutage(_ record: PeerRecord, in node: LocalNode) {
    let isOut = record.memberships.isConnected && !record.links.isReachable(at: node.now)
    guard isOut != isInOutage, let peer = record.connection.named else { return }
    isInOutage = isOut
    for session in record.memberships.connectedSessions {
      node.emit(.membership(session, isOut ? .reconnecting(peer) : .resumed(peer)))
    }
  }

  private mutating func observeListing(_ record: PeerRecord, in node: LocalNode) {
    guard node.settings.isBrowsing else { return listing = nil }
    if Self.isListed(record, now: node.now), let peer = record.connection.named,
      let info = record.connection.profile?.discoveryInfo
    {
      guard listing?.peer != peer || listing?.info != info else { return }
      listing = (peer, info)
      node.emit(.found(peer, discoveryInfo: info))
    } else if let old = listing {
      listing = nil
      node.emit(.lost(old.peer))
    }
  }
}
