/// Lists every link, and for each one that is missing, why.
struct LinkReporter {
  let node: LocalNode
  let peers: PeerTable
  let dialler: Dialler
  let relayDialler: RelayDialler
  let direct: DirectPlanner

  var rows: [(link: LinkID?, report: LinkReport)] {
    var rows: [(link: LinkID?, report: LinkReport)] = []
    var explained: Set<LinkAddress> = []
    for peer in peers.sorted where peer.isWanted || PeerObserver.report(on: peer, now: node.now) != nil {
      let addresses = dialler.addresses(of: peer)
      explained.formUnion(addresses)
      var own: [(link: LinkID?, report: LinkReport)] = peer.links.all.map { ($0.id, peer.explanation.report(on: $0)) }
      for transport in node.transports {
        guard !peer.links.all.contains(where: { $0.kind == transport.kind }) else { continue }
        let ofKind = addresses.filter { $0.kind == transport.kind.name }
        if let report = missingLink(to: peer, on: transport, at: ofKind) { own.append((nil, report)) }
      }
      for case let report? in [relayDialler.report(on: peer), direct.report(on: peer)] { own.append((nil, report)) }
      let order: [LinkState] = [.active, .standby, .suspect, .connecting, .failed]
      rows += order.flatMap { state in own.filter { $0.report.state == state } }
    }
    return rows + unlisted(apartFrom: explained).map { (nil, $0) }
  }

  /// Those who are in sight and cannot be listed: once each, however many addresses they advertise.
  private func unlisted(apartFrom explained: Set<LinkAddress>) -> [LinkReport] {
    let routes = dialler.routes.routes
    let failed = routes.filter { address, route in
      route.sighting != nil && route.failure != nil && !explained.contains(address)
        && !dialler.routes.hasLink(to: address)
    }
    let byAdvertiser = Dictionary(grouping: failed.keys.sorted()) { address -> LinkAddress in
      let claimed = routes[address]?.sighting?.idPrefix ?? []
      return claimed.isEmpty ? address : LinkAddress(kind: address.kind, text: Hex.encode(claimed))
    }
    return byAdvertiser.values.compactMap(mostInformative).sorted().compactMap { address in
      guard let route = routes[address], let reason = whyFailed(route), let kind = node.transport(address.kind)?.kind
      else { return nil }
      return LinkReport(peer: route.owner, kind: kind, state: .failed, cause: reason, address: address.text)
    }
  }

  private func missingLink(to peer: PeerRecord, on transport: LocalTransport, at addresses: [LinkAddress])
    -> LinkReport?
  {
    let allowed = addresses.filter { dialler.objection(to: $0, for: peer) == nil }
    let address = mostInformative(of: allowed) ?? mostInformative(of: addresses)
    guard let (state, reason) = address.map({ why(at: $0, of: peer, on: transport) }) ?? whyNoAddress(peer, transport)
    else { return nil }
    let histories = peer.links.histories(of: transport.kind)
    return LinkReport(
      peer: peer.id, kind: transport.kind, state: state, cause: reason, address: address?.text ?? "",
      sentBytes: histories.reduce(0) { $0 + $1.sentBytes }, receivedBytes: histories.reduce(0) { $0 + $1.receivedBytes }
    )
  }

  /// Prefers an address that refused to one that was silent, and then sightings to the addresses that the peer gave.
  private func mostInformative(of addresses: [LinkAddress]) -> LinkAddress? {
    let routes = dialler.routes.routes
    return addresses.first { routes[$0]?.failure?.isFinal == true }
      ?? addresses.first { routes[$0]?.failure != nil } ?? addresses.first
  }

  private func why(at address: LinkAddress, of peer: PeerRecord, on transport: LocalTransport) -> (
    LinkState, LinkReason
  )? {
    let route = dialler.routes.routes[address] ?? Route()
    // A stranger is owed no link of every kind, so only a call that failed is news.
    guard peer.isWanted else { return route.sighting == nil ? nil : whyFailed(route).map { (.failed, $0) } }
    guard transport.isUp else { return (.failed, .transportDown(transport.kind)) }
    if route.dial == nil, let objection = dialler.objection(to: address, for: peer) {
      return (.failed, objection)
    }
    if let reason = whyFailed(route) { return (.failed, reason) }
    return peer.memberships.isEmpty && !peer.links.all.isEmpty ? nil : (.connecting, .dialling)
  }

  /// A transport that is down here has its own line, which need not be repeated for every peer.
  private func whyNoAddress(_ peer: PeerRecord, _ transport: LocalTransport) -> (LinkState, LinkReason)? {
    guard transport.isUp, peer.memberships.isAdmitted else { return nil }
    guard peer.memberships.isConnected, peer.links.isReachable(at: node.now), let profile = peer.connection.profile
    else {
      return (.failed, .outOfSight)
    }
    guard profile.kinds.contains(transport.kind.name) else {
      return (.failed, .peerLacksKind)
    }
    return (.failed, .peerLacksAddress(transport.kind))
  }

  private func whyFailed(_ route: Route) -> LinkReason? {
    let pause = route.dial != nil || route.notBefore <= node.now ? nil : route.notBefore - node.now
    return route.failure.map { .retrying(after: $0.error, pause: pause) }
  }
}
