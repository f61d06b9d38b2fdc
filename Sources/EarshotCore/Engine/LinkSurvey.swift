/// Lists every link, and for each one that is missing, why.
struct LinkSurvey {
  let world: World
  let peers: PeerTable
  let dialler: Dialler

  var rows: [(link: LinkID?, report: LinkReport)] {
    var rows: [(link: LinkID?, report: LinkReport)] = []
    var explained: Set<LinkAddress> = []
    for peer in peers.sorted where peer.isWanted || PeerObserver.report(on: peer, now: world.now) != nil {
      let addresses = dialler.addresses(of: peer)
      explained.formUnion(addresses)
      var own: [(link: LinkID?, report: LinkReport)] = peer.links.all.map { ($0.id, peer.explanation.report(on: $0)) }
      for transport in world.transports where peer.isWanted {
        guard !peer.links.all.contains(where: { $0.kind == transport.kind }) else { continue }
        let ofKind = addresses.filter { $0.kind == transport.kind.name }
        if let report = missingLink(to: peer, on: transport, at: ofKind) { own.append((nil, report)) }
      }
      let order: [LinkState] = [.active, .standby, .suspect, .connecting, .failed]
      rows += order.flatMap { state in own.filter { $0.report.state == state } }
    }
    // Somebody is in sight and cannot be listed: say why.
    for (address, route) in dialler.routes.routes.sorted(by: { $0.key < $1.key }) {
      guard route.sighting != nil, !explained.contains(address), !dialler.routes.hasLink(to: address),
        let failure = route.failure, let kind = world.transport(address.kind)?.kind
      else { continue }
      let reason = "\(failure.error.message); \(nextTry(route))"
      rows.append(
        (nil, LinkReport(peer: route.owner, kind: kind, state: .failed, reason: reason, address: address.text)))
    }
    return rows
  }

  private func missingLink(to peer: PeerRecord, on transport: LocalTransport, at addresses: [LinkAddress])
    -> LinkReport?
  {
    let routes = dialler.routes.routes
    let history = peer.links.history[transport.kind.name]
    // The peer lists its best address first, and a sighting is better still.
    guard let address = addresses.first(where: { routes[$0]?.failure != nil }) ?? addresses.first else { return nil }
    let route = routes[address] ?? Route()
    var state = LinkState.failed
    let reason: String
    if !transport.isUp {
      reason = "\(transport.kind.title) is not working on this machine"
    } else if route.dial == nil, let objection = dialler.objection(to: address, for: peer) {
      reason = "not dialled: \(objection)"
    } else if let failure = route.failure {
      reason = "\(failure.error.message); \(nextTry(route))"
    } else if peer.memberships.isEmpty, !peer.links.all.isEmpty {
      return nil
    } else {
      (state, reason) = (.connecting, "dialling")
    }
    return LinkReport(
      peer: peer.id, kind: transport.kind, state: state, reason: reason, address: address.text,
      sentBytes: history?.sentBytes ?? 0, receivedBytes: history?.receivedBytes ?? 0)
  }

  private func nextTry(_ route: Route) -> String {
    route.dial != nil || route.notBefore <= world.now
      ? "trying again" : "next try in \(LinkExplanation.text(route.notBefore - world.now))"
  }
}
