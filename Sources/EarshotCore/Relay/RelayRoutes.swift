/// Whom the neighbours reach and in how many hops, and what they are told in turn: a distance vector.
final class RelayRoutes {
  private struct Way {
    let hops: Int
    /// The neighbour's place in the list.
    let through: Int
  }

  /// In the order of their arrival, so that a simulation repeats exactly.
  private(set) var neighbours: [Neighbour] = []
  private let node: LocalNode
  private let peers: PeerTable
  private var wasRelaying: Bool = false

  init(node: LocalNode, peers: PeerTable) { (self.node, self.peers) = (node, peers) }

  /// Brings the peer's `neighbour` up to date. Returns one that has ended.
  func refresh(_ peer: PeerRecord) -> Neighbour? {
    var ended: Neighbour?
    if let old = peer.neighbour, old.session !== peer.connection.session {
      neighbours.removeAll { $0 === old }
      (ended, peer.neighbour) = (old, nil)
      noteChange()
    }
    if peer.neighbour == nil, peer.memberships.isConnected, peer.capabilities?.contains(.relay) == true {
      let fresh = Neighbour(connection: peer.connection, now: node.now)
      neighbours.append(fresh)
      peer.neighbour = fresh
      noteProfile(of: fresh)
    }
    guard let neighbour = peer.neighbour else { return ended }
    let link = peer.links.active.flatMap {
      peer.memberships.isConnected && !$0.isRelayed && !$0.isStalled(at: node.now) ? $0 : nil
    }
    if link?.kind.name != neighbour.kind?.name { neighbour.kind = link?.kind }
    if neighbour.isHealthy != (link?.health.isSuspect == false) {
      neighbour.isHealthy.toggle()
      noteChange()
    }
    return ended
  }

  func noteProfile(of neighbour: Neighbour) {
    let route = neighbour.connection.profile?.addresses.lazy.compactMap(RelayAddress.init).first?.route
    guard route != neighbour.route else { return }
    neighbour.route = route
    noteChange()
  }

  func learn(_ changes: [RelayMessage.Distance], from neighbour: Neighbour) throws(EarshotError) {
    try neighbour.learn(changes)
    noteChange()
  }

  /// Those by whom the target is within `hops`: the nearest first, and of those the ones with the faster link.
  func nextHops(to target: RouteID, within hops: Int) -> [Neighbour] {
    neighbours.compactMap { neighbour in neighbour.hops(to: target).map { (neighbour: neighbour, hops: $0) } }
      .filter { $0.hops <= hops }
      .sorted { ($0.hops, $1.neighbour.window) < ($1.hops, $0.neighbour.window) }
      .map(\.neighbour)
  }

  /// Tells each neighbour what has changed, no faster than a slow link can spare.
  func announce(deadline: inout Deadline) {
    if wasRelaying != node.settings.relaysForMembers {
      wasRelaying.toggle()
      for neighbour in neighbours { neighbour.isOwedRoutes = true }
    }
    var ways: [RouteID: [Way]]?
    for (place, neighbour) in neighbours.enumerated() where neighbour.isOwedRoutes && neighbour.isHealthy {
      guard deadline.hasPassed(neighbour.nextRoutesAt) else { continue }
      guard !neighbour.isBehind else {
        neighbour.nextRoutesAt = node.now + Timings.routeUpdate
        deadline.wake(at: neighbour.nextRoutesAt)
        continue
      }
      ways = ways ?? shortestWays()
      let table = table(from: ways ?? [:], forNeighbourAt: place)
      let changes =
        neighbour.told.keys.filter { table[$0] == nil }.map { RelayMessage.Distance(route: $0, hops: 0) }
        + table.filter { neighbour.told[$0] != $1 }.map { RelayMessage.Distance(route: $0, hops: $1) }
      (neighbour.told, neighbour.isOwedRoutes) = (table, false)
      neighbour.nextRoutesAt =
        node.now + Timings.routeUpdate + Timings.routeEntry * (changes.count + neighbours.count)
      guard !changes.isEmpty else { continue }
      neighbour.send(.routes(changes.sorted { $0.route < $1.route }))
      peers.touch(neighbour.id)
    }
  }

  private func noteChange() {
    for neighbour in neighbours { neighbour.isOwedRoutes = true }
    node.needsRelayPlanning = true
  }

  /// The best two to each target. A neighbour is told of the best that does not lead through itself, so that it has
  /// another way to try if its own ends at a liar.
  private func shortestWays() -> [RouteID: [Way]] {
    guard node.settings.relaysForMembers else { return [:] }
    var ways: [RouteID: [Way]] = [:]
    func add(_ way: Way, to target: RouteID) {
      guard way.hops < Limits.relayHops, case let known = ways[target] ?? [] else { return }
      guard known.count < 2 || way.hops < known[1].hops else { return }
      ways[target] = Array((known + [way]).sorted { $0.hops < $1.hops }.prefix(2))
    }
    for (place, neighbour) in neighbours.enumerated() where neighbour.isHealthy {
      if let route = neighbour.route { add(Way(hops: 1, through: place), to: route) }
      for (route, hops) in neighbour.distances where route != neighbour.route {
        add(Way(hops: hops + 1, through: place), to: route)
      }
    }
    ways[node.relayAddress.route] = nil
    return ways
  }

  private func table(from ways: [RouteID: [Way]], forNeighbourAt place: Int) -> [RouteID: Int] {
    var table = ways.compactMapValues { $0.first { $0.through != place } }
    if let route = neighbours[place].route { table[route] = nil }
    guard table.count > Limits.relayRoutes(atHops: 1) else { return table.mapValues(\.hops) }
    // Each neighbour's routes in turn, so that one who invents routes crowds out no other's.
    let kept = Dictionary(grouping: table) { $0.value.hops }.flatMap { hops, routes in
      Dictionary(grouping: routes) { $0.value.through }.values.flatMap { $0.map(\.key).sorted().enumerated() }
        .sorted { ($0.offset, $0.element) < ($1.offset, $1.element) }
        .prefix(Limits.relayRoutes(atHops: hops)).map { ($0.element, hops) }
    }
    return Dictionary(uniqueKeysWithValues: kept)
  }
}
