/// The addresses that are in sight or have been dialled, kept up to date with what happens on them.
final class RouteTable {
  private(set) var routes: [LinkAddress: Route] = [:]
  /// How many links, finished or not, lead to each address.
  private var openLinks: [LinkAddress: Int] = [:]

  private let node: LocalNode
  private let peers: PeerTable

  init(node: LocalNode, peers: PeerTable) { (self.node, self.peers) = (node, peers) }

  func hasLink(to address: LinkAddress) -> Bool { openLinks[address] != nil }

  func linkCount(to address: LinkAddress) -> Int { openLinks[address] ?? 0 }

  /// This machine's addresses have changed, and its routes may have.
  func forgetPaths() { for address in routes.keys { routes[address]?.path = nil } }

  /// Where another engine has proved our own key.
  var identityClashes: [LinkAddress] {
    routes.filter { $1.owner == node.key.id && $1.failure?.error == .identityClash }.keys.sorted()
  }

  func update(_ address: LinkAddress, _ change: (inout Route) -> Void) {
    let before = routes[address]?.owner
    change(&routes[address, default: Route()])
    node.needsPlanning = true
    for owner in [before, routes[address]?.owner] { owner.map(refreshIdleKind) }
  }

  func sighted(_ sighting: Sighting, kind name: String) {
    let address = LinkAddress(kind: name, text: sighting.address)
    // Members' addresses do not count, or a large room would keep everybody else out of sight.
    guard let kind = node.transport(name)?.kind,
      routes[address] != nil || routes.count < Limits.sightings
        || routes.values.count(where: { $0.sighting != nil }) < Limits.sightings
    else { return }
    update(address) { $0.noteSighting(sighting, kind: kind, now: node.now) }
  }

  func lost(_ address: LinkAddress) {
    guard routes[address] != nil else { return }
    update(address) { ($0.sighting, $0.isIdle) = (nil, false) }
  }

  func dialFailed(_ address: LinkAddress, _ error: EarshotError) {
    let expected = routes[address]?.dial?.expectedPeer
    update(address) { $0.dial = nil }
    if error.code == .invalidArgument { expected.flatMap(peers.touch)?.connection.forget(address) }
    noteFailure(at: address, error, peer: expected, isReported: true)
  }

  /// Cuts short the pauses after failures, because something has changed or somebody is waiting.
  func retryNow(evenIfRefused: Bool, where matches: (LinkAddress, Route) -> Bool) {
    for (address, route) in routes where matches(address, route) {
      routes[address]?.retryNow(evenIfRefused: evenIfRefused, now: node.now)
    }
    node.needsPlanning = true
  }

  /// Makes idle strangers worth another call.
  func redialIdle() {
    for (address, route) in routes where route.isIdle { update(address) { $0.isIdle = false } }
  }

  func removeAll(where isUnused: (LinkAddress, Route) -> Bool) {
    for (address, route) in routes where isUnused(address, route) {
      routes[address] = nil
      route.owner.map(refreshIdleKind)
    }
  }

  func noteOpened(_ link: LinkRecord) {
    openLinks[link.address, default: 0] += 1
    guard link.wasDialled else { return }
    link.expectedPeer = routes[link.address]?.dial?.expectedPeer
    update(link.address) { $0.dial = nil }
  }

  func noteProof(of id: PeerID, on link: LinkRecord) {
    if let expected = link.expectedPeer, expected != id { peers.touch(expected)?.connection.forget(link.address) }
    if leadsToRoute(link) { update(link.address) { $0.owner = id } }
  }

  func noteBound(_ link: LinkRecord, to peer: PeerRecord) {
    if link.wasDialled { peer.connection.remember([link.address]) }
    retryFasterKinds(than: link, to: peer)
    guard leadsToRoute(link) else { return }
    if routes[link.address]?.isRequested == true { node.emit(.reached(link.address, .success(peer.id))) }
    update(link.address) { ($0.isRequested, $0.isIdle) = (false, false) }
  }

  /// The peer has admitted us, whatever it said before.
  func noteAdmitted(from peer: PeerRecord) {
    for address in addresses(leadingTo: peer) where routes[address]?.failure?.isRejection == true {
      update(address) { $0.forgetRejection(now: node.now) }
    }
  }

  /// The peer has just arrived, or has news of its addresses, so pauses that grew while it was away are void.
  /// Calls that the two sides agree on keep their own timing.
  func retryFasterKinds(than link: LinkRecord, to peer: PeerRecord) {
    let faster = node.transports.map(\.kind).filter { $0.rank < link.kind.rank && !$0.announcesCalls }.map(\.name)
    guard !faster.isEmpty else { return }
    let own = addresses(leadingTo: peer)
    retryNow(evenIfRefused: false) { address, _ in faster.contains(address.kind) && own.contains(address) }
  }

  func noteClosed(_ link: LinkRecord, reason: CloseReason?, _ error: EarshotError) {
    openLinks[link.address] = openLinks[link.address].flatMap { $0 > 1 ? $0 - 1 : nil }
    node.needsPlanning = true
    let wasEstablished = link.reportedState != nil && node.now - link.openedAt >= Timings.establishedAfter
    if wasEstablished, let peer = link.peer.flatMap({ peers.records[$0] }) {
      // The peer was here just now, so its other addresses of this kind start with a clean record too.
      for (address, route) in routes where address.kind == link.kind.name && route.failure?.isFinal == false {
        guard route.owner == peer.id || peer.connection.addresses.contains(address) else { continue }
        routes[address]?.forgetFailures()
        routes[address]?.retryNow(evenIfRefused: false, now: node.now)
      }
    }
    defer { noteAnyRejection(on: link, error) }
    guard leadsToRoute(link) else { return }
    if reason == .idle, !link.kind.keepsIdleStrangers {
      // A caller may have been sighted only after its handshake.
      update(link.address) { ($0.owner, $0.isIdle) = (link.peer, $0.sighting != nil) }
    } else if reason == .duplicate {
      update(link.address) { ($0.notBefore, $0.path) = (node.now + Timings.firstRetryPause, link.path) }
    } else {
      noteFailure(at: link.address, error, peer: link.peer ?? link.expectedPeer, isReported: link.reportedState == nil)
    }
  }

  /// Without this, those of the peer's addresses that do not answer would be dialled for ever, and hide the reason.
  private func noteAnyRejection(on link: LinkRecord, _ error: EarshotError) {
    guard error.code == .refused || error.code == .incompatible, let peer = link.peer.flatMap({ peers.records[$0] }),
      !leadsToRoute(link) || routes[link.address]?.failure?.isFinal == true
    else { return }
    for address in addresses(leadingTo: peer) { update(address) { $0.noteRejection(error, now: node.now) } }
  }

  /// A peer may announce any address, so one where somebody else has been seen does not count as its own.
  private func addresses(leadingTo peer: PeerRecord) -> Set<LinkAddress> {
    let unclaimed = peer.connection.addresses.filter { address in
      routes[address].map { $0.owner == nil && $0.sighting?.idPrefix.isEmpty != false } ?? true
    }
    return Set(routes.filter { $0.value.seems(toBe: peer.id) }.keys).union(unclaimed)
  }

  /// A caller's address is often a port that nobody listens on, so it counts only if it is known to be dialable.
  private func leadsToRoute(_ link: LinkRecord) -> Bool { link.wasDialled || routes[link.address] != nil }

  private func noteFailure(at address: LinkAddress, _ error: EarshotError, peer: PeerID?, isReported: Bool) {
    if routes[address]?.isRequested == true { node.emit(.reached(address, .failure(error))) }
    guard let kind = node.transport(address.kind)?.kind else { return }
    let isNews = routes[address]?.failure?.error != error
    update(address) { route in
      route.isRequested = false
      route.noteFailure(error, kind: kind, now: node.now)
    }
    guard isNews, isReported else { return }
    if peer.flatMap({ peers.records[$0] })?.links.hasWorkingLink(of: kind.name, at: node.now) == true { return }
    node.emit(.link(LinkReport(peer: peer, kind: kind, state: .failed, cause: .failed(error), address: address.text)))
  }

  private func refreshIdleKind(of id: PeerID) {
    guard let peer = peers.touch(id) else { return }
    let idle = routes.filter { $0.value.owner == id && $0.value.isIdle }.keys
    peer.idleOn = node.transports.first { transport in idle.contains { $0.kind == transport.kind.name } }?.kind
  }
}
