/// Gives each member that no direct link reaches a link through relays, and closes it when a direct one is back.
final class RelayDialler {
  private struct Call {
    /// Since when the member has had a route, and no link that answers.
    var since: Instant
    /// The latest link through relays, whoever called.
    var link: LinkRecord?
    var attempt: (leg: CircuitLeg, at: Instant)?
    var failures: Int = 0
    var lastFailure: EarshotError?
    var lastFirstHop: PeerID?
    var notBefore: Instant
  }

  private let node: LocalNode
  private let peers: PeerTable
  private let links: LinkTable
  private let routes: RelayRoutes
  private let circuits: Circuits
  private var calls: [PeerID: Call] = [:]

  init(node: LocalNode, peers: PeerTable, links: LinkTable, routes: RelayRoutes, circuits: Circuits) {
    (self.node, self.peers, self.links, self.routes, self.circuits) = (node, peers, links, routes, circuits)
  }

  func plan(deadline: inout Deadline) {
    routes.announce(deadline: &deadline)
    for leg in circuits.arrivals where leg.phase == .open { links.opened(in: leg, to: nil) }
    circuits.arrivals = []
    var going: [PeerID: Call] = [:]
    let lacking = routes.neighbours.isEmpty || node.isStopping ? [] : peers.records.values.filter(lacksDirectLink)
    for peer in lacking.sorted(by: { $0.id < $1.id }) {
      going[peer.id] = advance(calls[peer.id], to: peer, deadline: &deadline)
    }
    for id in calls.keys.sorted() where going[id] == nil {
      if let leg = calls[id]?.attempt?.leg, leg.link == nil { circuits.close(leg) }
    }
    calls = going
  }

  /// Call after the peer's link has been chosen.
  func closeSpareLinks(of peer: PeerRecord, deadline: inout Deadline) {
    for link in peer.links.all where link.isRelayed {
      if !peer.isKnown, peer.connection.session.controlOut.backlog == 0 {
        links.close(link, saying: .idle, CloseReason.idle.error)
      } else if let active = peer.links.active, !active.isRelayed, !active.health.isSuspect,
        deadline.hasPassed(max(active.health.healthySince, link.openedAt) + Timings.spareRelay)
      {
        links.close(link, saying: .duplicate, CloseReason.duplicate.error)
      }
    }
  }

  /// Why a member that relays claim to reach has no link through them.
  func report(on peer: PeerRecord) -> LinkReport? {
    guard let call = calls[peer.id], call.failures > 1, let error = call.lastFailure,
      !peer.links.all.contains(where: \.isRelayed)
    else { return nil }
    let pause = call.attempt == nil && call.notBefore > node.now ? call.notBefore - node.now : nil
    return LinkReport(
      peer: peer.id, kind: .relay, state: .failed, cause: .retrying(after: error, pause: pause), address: "")
  }

  private func lacksDirectLink(_ peer: PeerRecord) -> Bool {
    peer.memberships.isAdmitted && !peer.links.all.contains { !$0.isRelayed && $0.isBound && !$0.health.isSuspect }
  }

  /// Nil if there is nothing to remember.
  private func advance(_ old: Call?, to peer: PeerRecord, deadline: inout Deadline) -> Call? {
    var call = old ?? Call(since: node.now, notBefore: node.now)
    let working = peer.links.all.last { $0.isRelayed && !$0.health.isSuspect }
    call.link = working ?? call.link
    if isUnderWay(&call, to: peer, deadline: &deadline) || working != nil { return call }
    if let link = call.link {
      // Only real service wipes the slate, or a liar could be called for ever by letting each handshake through.
      if link.isBound, link.health.lastAnswer - link.phaseSince >= Timings.establishedAfter {
        (call.failures, call.notBefore) = (0, node.now)
      }
      (call.link, call.since) = (nil, node.now)
    }
    // A neighbour that answers to the member's own route is the member, or lies.
    let choices = peer.connection.addresses.compactMap(RelayAddress.init).flatMap { address in
      routes.nextHops(to: address.route, within: Limits.relayHops).filter { $0.route != address.route }
        .map { (address: address, neighbour: $0) }
    }
    guard let best = choices.first else { return nil }
    guard deadline.hasPassed(max(call.notBefore, call.since + delay(beforeCalling: peer))) else { return call }
    // The shortest way may end at a liar, so later tries take others, and then let each relay do the same.
    let others = call.failures == 0 ? [] : choices.filter { $0.neighbour.id != call.lastFirstHop }
    let choice = others.randomElement(using: &node.random) ?? choices.randomElement(using: &node.random) ?? best
    let (address, neighbour) = call.failures == 0 ? best : choice
    let path = CircuitPath(relays: [], window: Limits.circuitWindows.upperBound)
    call.lastFirstHop = neighbour.id
    if let leg = circuits.open(to: address, through: neighbour, isDetour: call.failures > 1, along: path) {
      call.attempt = (leg, node.now)
      deadline.wake(at: node.now + Timings.circuitOpening)
    } else {
      noteFailure(EarshotError(.busy, "the relay is too busy"), in: &call)
      deadline.wake(at: call.notBefore)
    }
    return call
  }

  /// Direct dials get a head start, unless a conversation is waiting. The lower ID calls first.
  private func delay(beforeCalling peer: PeerRecord) -> Duration {
    let isFirst = node.key.id < peer.id
    if peer.memberships.isConnected { return isFirst ? .zero : Timings.relayTurn }
    return isFirst ? Timings.directHeadStart : Timings.directHeadStart * 2
  }

  /// Takes our own attempt a step further, and says whether it still stands.
  private func isUnderWay(_ call: inout Call, to peer: PeerRecord, deadline: inout Deadline) -> Bool {
    guard let (leg, start) = call.attempt else { return false }
    if leg.phase == .opening {
      guard deadline.hasPassed(start + Timings.circuitOpening) else { return true }
      circuits.close(leg)
    } else if leg.phase == .open {
      if leg.link == nil { links.opened(in: leg, to: peer.id) }
      let isSilent = peer.links.all.first { $0.id == leg.link }?.health.isSuspect == true
      if leg.linkFailure == nil, !isSilent { return true }
    }
    call.attempt = nil
    noteFailure(leg.linkFailure ?? EarshotError(.unreachable, "no relay gets through to it"), in: &call)
    return false
  }

  private func noteFailure(_ error: EarshotError, in call: inout Call) {
    let pause = min(Timings.relayTurn * (1 << min(call.failures, 8)), Timings.longestRelayPause)
    (call.failures, call.lastFailure) = (call.failures + 1, error)
    call.notBefore = node.now + (error.code == .refused ? Timings.afterRefusal : pause)
  }
}
