/// Decides which addresses are dialled, and when.
final class Dialler {
  private struct Candidate {
    /// Who is dialled first when a radio can make only one call at a time.
    enum Urgency: Comparable { case requested, inSight, sought, unseen, stranger }

    let address: LinkAddress
    let transport: LocalTransport
    let peer: PeerRecord?
    let urgency: Urgency
  }

  let routes: RouteTable
  /// `Sighting.hash(of:)` of the names that somebody is waiting for.
  var soughtNames: [UInt32] = []

  private let node: LocalNode
  private let peers: PeerTable
  /// When each peer was last dialled on each kind, so that its several addresses are tried one after another.
  private var lastDial: [LinkAddress: Instant] = [:]
  private var pauseEnds: [Medium: Instant] = [:]

  init(node: LocalNode, peers: PeerTable) {
    (self.node, self.peers) = (node, peers)
    routes = RouteTable(node: node, peers: peers)
  }

  /// Dials an address that the user named; `reached` tells how it went.
  func request(_ address: LinkAddress) {
    if routes.hasLink(to: address),
      let peer = peers.sorted.first(where: { $0.links.all.contains { $0.address == address && $0.isBound } })
    {
      return node.emit(.reached(address, .success(peer.id)))
    }
    routes.update(address) { route in
      route.isRequested = true
      route.retryNow(evenIfRefused: true, now: node.now)
    }
  }

  func cancelRequest(_ address: LinkAddress) { routes.update(address) { $0.isRequested = false } }

  /// Somebody is waiting to see who is around.
  func retryNow() { routes.retryNow(evenIfRefused: false) { _, _ in true } }

  func retryNow(_ peer: PeerRecord) {
    routes.retryNow(evenIfRefused: true) { $1.seems(toBe: peer.id) || peer.connection.addresses.contains($0) }
  }

  /// Unlike an address's own pause, this is not ended by a sighting or a new profile.
  func pause(_ medium: Medium, for duration: Duration) { pauseEnds[medium] = node.now + duration }

  func noteReady(_ peer: PeerRecord, kind: String) {
    for address in addresses(of: peer) where address.kind == kind && routes.routes[address]?.isAnnounced == true {
      routes.update(address) { $0.notBefore = node.now }
    }
  }

  /// The peer is about to call, so we hold back. If both have announced a call, the lower ID makes it.
  func noteComingCall(from peer: PeerRecord, kind: String) {
    for address in addresses(of: peer) where address.kind == kind {
      if routes.routes[address]?.isAnnounced == true, node.key.id < peer.id { continue }
      routes.update(address) { route in
        route.isAnnounced = false
        route.notBefore = max(route.notBefore, node.now + Timings.comingCall)
      }
    }
  }

  func plan(deadline: inout Deadline) {
    let wanted = peers.records.values.filter(\.isWanted).sorted { $0.id < $1.id }
    let remembered = Set(wanted.flatMap(\.connection.addresses))
    routes.removeAll { address, route in
      route.sighting == nil && route.dial == nil && !route.isRequested && !remembered.contains(address)
        && !routes.hasLink(to: address)
    }
    lastDial = lastDial.filter { node.now - $0.value < Timings.dialStagger }
    var running: [String: Int] = [:]
    for (address, route) in routes.routes where route.dial != nil { running[address.kind, default: 0] += 1 }
    for candidate in candidates(wanted: wanted) {
      let kind = candidate.transport.kind
      // An address that has a link may be reached over another interface now, as when a cable joins the same network.
      let finished = candidate.urgency == .inSight ? candidate.peer?.links.working(kind.name, at: node.now) : nil
      guard routes.routes[candidate.address]?.dial == nil,
        routes.linkCount(to: candidate.address) == finished?.count(where: { $0.address == candidate.address }) ?? 0,
        objection(to: candidate.address, for: candidate.peer) == nil, isDue(candidate, deadline: &deadline),
        running[kind.name, default: 0] < kind.concurrentDials
      else { continue }
      running[kind.name, default: 0] += 1
      lastDial[staggerKey(candidate)] = node.now
      routes.update(candidate.address) { route in
        route.dial = Route.Dial(expectedPeer: candidate.peer?.id)
        (route.isAnnounced, route.isJittered) = (false, false)
      }
      node.emit(.dial(candidate.address))
    }
  }

  /// Where the peer has been seen, then where it says it is.
  func addresses(of peer: PeerRecord) -> [LinkAddress] {
    let seen = routes.routes.filter { $0.value.sighting != nil && $0.value.seems(toBe: peer.id) }.keys.sorted()
    return seen + peer.connection.addresses.filter { !seen.contains($0) }
  }

  func objection(to address: LinkAddress, for peer: PeerRecord?) -> LinkReason? {
    guard let transport = node.transport(address.kind) else { return nil }
    let kind = transport.kind
    let hasBetterLink = peer?.links.active.map { $0.kind.rank <= kind.rank && !$0.health.isSuspect } ?? false
    var demand = DialDemand(
      peerKinds: peer.map { Set($0.connection.profile?.kinds ?? $0.connection.addresses.map(\.kind)) },
      hasLink: peer?.links.isDirectlyReachable(at: node.now) == true,
      isPreferred: peer?.memberships.isAdmitted == true && peer?.preference == kind.medium,
      isRequested: routes.routes[address]?.isRequested == true,
      hasBulkData: !hasBetterLink && peer?.direct.agreement?.holdsBackBluetooth != true
        && (peer?.connection.session.largestBacklog ?? 0) >= Limits.bulkBytes)
    demand.source = source(of: address, for: peer)
    demand.linkedInterfaces = Set(peer?.links.working(kind.name, at: node.now).compactMap(\.interface) ?? [])
    if !demand.isRequested, peer?.links.isReachable(at: node.now) == true,
      peer?.connection.profile?.kinds.contains(kind.name) == false
    {
      return .peerLacksKind
    }
    return transport.objection(address.text, demand).map(LinkReason.objection)
  }

  private func source(of address: LinkAddress, for peer: PeerRecord?) -> AddressSource {
    let route = routes.routes[address]
    if let peer, route?.owner == peer.id { return .trusted }
    if let peer, peer.connection.addresses.contains(address),
      peer.memberships.sessions.contains(where: { node.sessions[$0]?.trustsAddresses != false })
    {
      return .trusted
    }
    return route?.sighting == nil ? .hearsay : .advert
  }

  /// Whether a dial may give a kind of link that the peer lacks, or for a member one on a further network.
  private func mayAddLink(to peer: PeerRecord, at address: LinkAddress) -> Bool {
    let working = peer.links.working(address.kind, at: node.now)
    if working.isEmpty { return true }
    // An earlier release names no network, and closes every second link of a kind.
    return node.transport(address.kind)?.hasSeveralNetworks == true && peer.memberships.isConnected
      && working.count < Limits.networksPerPeer && working.allSatisfy { $0.path.peerInterface != nil }
      && !working.contains { $0.path == routes.routes[address]?.path }
  }

  private func candidates(wanted: [PeerRecord]) -> [Candidate] {
    var result: [Candidate] = []
    func add(_ address: LinkAddress, _ peer: PeerRecord?, _ urgency: Candidate.Urgency) {
      guard let transport = node.transport(address.kind), transport.isUp else { return }
      result.append(Candidate(address: address, transport: transport, peer: peer, urgency: urgency))
    }
    let lacking = wanted.filter { peer in
      node.transports.contains { $0.hasSeveralNetworks || !peer.links.hasWorkingLink(of: $0.kind.name, at: node.now) }
    }
    for peer in lacking {
      // An invitation needs one link; only a member is worth a link of every kind.
      guard !peer.memberships.isEmpty || !peer.links.all.contains(where: { !$0.isStalled(at: node.now) }) else {
        continue
      }
      for address in addresses(of: peer) where mayAddLink(to: peer, at: address) {
        let isInSight = routes.routes[address]?.sighting != nil || peer.links.isDirectlyReachable(at: node.now)
        add(address, peer, isInSight ? .inSight : .unseen)
      }
    }
    let firstSought = result.count
    let byPrefix = Dictionary(grouping: peers.records.values) { $0.id.byte(at: 0) }
    for (address, route) in routes.routes where route.dial == nil && !routes.hasLink(to: address) {
      let peer =
        route.owner.map { peers.records[$0] }
        ?? route.sighting?.idPrefix.first.flatMap { byPrefix[$0] }?.lowest { route.seems(toBe: $0.id) }
        ?? peers.records.values.lowest { $0.connection.addresses.contains(address) }
      if route.isRequested { add(address, peer, .requested) }
      guard node.settings.isBrowsing, let sighting = route.sighting, !route.isIdle,
        peer.map({ shouldDialStranger($0, on: address.kind) }) ?? true, !peers.blocked.contains(where: route.seems)
      else { continue }
      add(address, peer, sighting.nameHash.map(soughtNames.contains) == true ? .sought : .stranger)
    }
    // Sorted, so that a simulation repeats exactly. In a crowd there are far fewer candidates than routes.
    result[firstSought...].sort { $0.address < $1.address }
    // Within one urgency whoever has waited longest goes first, so that a dead address cannot hog the radio.
    func order(_ candidate: Candidate) -> (Candidate.Urgency, Instant) {
      (candidate.urgency, routes.routes[candidate.address]?.failure?.at ?? Instant(nanoseconds: .min))
    }
    return result.sorted { order($0) < order($1) }
  }

  /// A stranger who is listed already is dialled only where a link is cheap to keep.
  private func shouldDialStranger(_ peer: PeerRecord, on kind: String) -> Bool {
    guard !peer.isWanted, !peer.links.hasWorkingLink(of: kind, at: node.now) else { return false }
    return node.transport(kind)?.kind.keepsIdleStrangers == true || (peer.links.all.isEmpty && peer.idleOn == nil)
  }

  /// Takes the steps that come before a dial, one at a time, and says whether they are all done.
  private func isDue(_ candidate: Candidate, deadline: inout Deadline) -> Bool {
    let kind = candidate.transport.kind
    var route = routes.routes[candidate.address] ?? Route()
    guard deadline.hasPassed(max(route.notBefore, pauseEnds[kind.medium] ?? route.notBefore)) else { return false }
    if !route.isJittered, kind.dialJitter > .zero, candidate.urgency != .requested,
      candidate.peer?.invitations.round == nil
    {
      let chance = kind.dialJitter * Int(node.random.next() % 1000) / 1000
      // Where it is known who is there, the lower ID has time to get through before the higher tries.
      let other = claimedID(of: candidate)
      let isLower = node.key.id.bytes.lexicographicallyPrecedes(other)
      let wait = other.isEmpty ? chance * 2 : isLower ? chance / 4 : kind.dialJitter * 3 + chance
      route.notBefore = node.now + wait
      route.isJittered = true
    } else if !route.isAnnounced, kind.announcesCalls, let peer = candidate.peer, peer.memberships.isConnected,
      peer.links.isDirectlyReachable(at: node.now)
    {
      peers.touch(peer.id)?.connection.send(.expectCall(kind: kind.name))
      route.notBefore = node.now + Timings.callAnnouncement
      route.isAnnounced = true
    } else {
      return lastDial[staggerKey(candidate)].map { deadline.hasPassed($0 + Timings.dialStagger) } ?? true
    }
    routes.update(candidate.address) { $0 = route }
    return false
  }

  private func claimedID(of candidate: Candidate) -> [UInt8] {
    candidate.peer?.id.bytes ?? routes.routes[candidate.address]?.sighting?.idPrefix ?? []
  }

  private func staggerKey(_ candidate: Candidate) -> LinkAddress {
    let claimed = claimedID(of: candidate)
    return claimed.isEmpty
      ? candidate.address : LinkAddress(kind: candidate.address.kind, text: Hex.encode(claimed.prefix(4)))
  }
}

extension Sequence<PeerRecord> {
  fileprivate func lowest(where matches: (PeerRecord) -> Bool) -> PeerRecord? {
    filter(matches).min { $0.id < $1.id }
  }
}
