/// Opens circuits, passes on those of others, and moves their bytes. What runs inside them is not its concern.
final class Circuits {
  /// Circuits that end here and have no link yet.
  var arrivals: [CircuitLeg] = []
  private let node: LocalNode
  private let peers: PeerTable
  private let routes: RelayRoutes
  private var legCount: Int = 0
  /// Of the circuits that we carry for others.
  private var heldBytes: Int = 0

  init(node: LocalNode, peers: PeerTable, routes: RelayRoutes) {
    (self.node, self.peers, self.routes) = (node, peers, routes)
  }

  // MARK: The neighbours' side

  /// Call for every control message, before the peer's other parts get it.
  func handle(_ message: ControlMessage, from peer: PeerRecord) throws(EarshotError) {
    refresh(peer)
    guard let neighbour = peer.neighbour, case .relay(let message) = message else { return }
    switch message {
    case .routes(let changes): try routes.learn(changes, from: neighbour)
    case .open(let number, let target, let isDetour, let path):
      guard !neighbour.session.isOwn(number) else { throw .violation("it opened a circuit under one of our numbers") }
      guard neighbour.kind != nil, neighbour.legs.count(where: { !$0.isOwn }) < Limits.circuitsPerNeighbour,
        !neighbour.isBehind, !node.isStopping, neighbour.mayOpenCircuit(along: path, now: node.now)
      else { return neighbour.send(.close(channel: number)) }
      if legCount >= Limits.circuitLegs { evictOne(of: legs) }
      let leg = try addLeg(number, with: neighbour)
      if target.route != node.relayAddress.route {
        if !extend(leg, to: target, isDetour: isDetour, along: path) { close(leg) }
      } else if target.token == node.relayAddress.token, !path.relays.isEmpty {
        answer(leg, with: CircuitPath(relays: path.relays, window: min(path.window, leg.window)))
        arrivals.append(leg)
        node.needsRelayPlanning = true
      } else {
        close(leg)
      }
    case .ready(let number, let path):
      guard let leg = neighbour.leg(number), leg.isOwn, leg.phase == .opening else { return }
      leg.begin(on: CircuitPath(relays: path.relays, window: min(path.window, leg.window)))
      if let partner = leg.partner { answer(partner, with: path) } else { node.needsRelayPlanning = true }
    case .close(let number): if let leg = neighbour.leg(number) { close(leg, on: neighbour, tellsNeighbour: false) }
    }
  }

  func noteAddresses(of peer: PeerRecord) { peer.neighbour.map(routes.noteProfile) }

  /// Moves the bytes of the peer's circuits, and ends those that its links can carry no longer.
  func review(_ peer: PeerRecord, deadline: inout Deadline) {
    refresh(peer)
    guard let neighbour = peer.neighbour else { return }
    for leg in neighbour.legs where leg.phase != .closed {
      // The ends pace themselves by the slowest hop, so after a change of speed they must dial again.
      let isUnfit = neighbour.kind == nil || neighbour.window != leg.window
      if isUnfit || (leg.partner != nil && !node.settings.relaysForMembers) {
        close(leg)
      } else if case .draining(let since) = leg.phase {
        if leg.outgoing.backlog == 0 || deadline.hasPassed(since + Timings.circuitDrain) { close(leg) }
        if leg.countedBytes > 0 { count(leg) }
      } else if let partner = leg.partner {
        let hasMoved = [leg.forward(atMost: partner.outgoing.room), partner.forward(atMost: leg.outgoing.room)]
        if hasMoved.contains(true) { peers.touch(partner.neighbour) }
        count(leg)
        count(partner)
      } else if let link = leg.link {
        guard leg.incoming.received > leg.announcedBytes || (leg.awaitsRoom && leg.outgoing.room > 0) else { continue }
        (leg.announcedBytes, leg.awaitsRoom) = (leg.incoming.received, false)
        node.emit(.circuitChanged(link))
      }
    }
    while heldBytes > Limits.relayedBytes {
      let holdings = routes.neighbours.map { $0.legs.filter { $0.countedBytes > 0 } }
      let totals = holdings.map { $0.reduce(0) { $0 + $1.countedBytes } }
      guard let most = totals.max(), most > 0, let index = totals.firstIndex(of: most) else { break }
      evictOne(of: holdings[index])
    }
  }

  var legs: [CircuitLeg] { routes.neighbours.flatMap(\.legs) }

  /// What we carry for others, by the two neighbours that it runs between.
  var reports: [RelayReport] {
    let pairs = legs.compactMap { leg in leg.partner.map { (one: leg, other: $0) } }
      .filter { $0.one.phase == .open && $0.one.neighbour < $0.other.neighbour }
    return Dictionary(grouping: pairs) { [$0.one.neighbour, $0.other.neighbour] }
      .map { ids, circuits in
        RelayReport(
          one: ids[0], other: ids[1], links: circuits.count,
          bytes: circuits.reduce(0) { $0 + $1.one.forwardedBytes + $1.other.forwardedBytes })
      }
      .sorted { ($0.one, $0.other) < ($1.one, $1.other) }
  }

  // MARK: The ends' side

  /// Nil if that neighbour is too busy.
  func open(to target: RelayAddress, through neighbour: Neighbour, isDetour: Bool, along path: CircuitPath)
    -> CircuitLeg?
  {
    guard neighbour.legs.count(where: \.isOwn) < Limits.circuitsPerNeighbour,
      !neighbour.isBehind,
      let leg = try? addLeg(neighbour.session.makeNumber(), with: neighbour)
    else { return nil }
    let path = CircuitPath(relays: path.relays, window: min(path.window, leg.window))
    neighbour.send(.open(channel: leg.number, target: target, isDetour: isDetour, path))
    return leg
  }

  /// Empty if nothing waits. Throws once the circuit has ended and all is read.
  func read(atMost limit: Int, from leg: CircuitLeg) throws(EarshotError) -> ArraySlice<UInt8> {
    guard leg.incoming.hasUnread || leg.phase == .open else { throw .circuitClosed }
    defer { if leg.incoming.hasCreditToSend { peers.touch(leg.neighbour) } }
    return leg.incoming.popBytes(atMost: limit)
  }

  /// Returns how many bytes were taken: 0 while the window is full.
  func write(_ bytes: ArraySlice<UInt8>, to leg: CircuitLeg) throws(EarshotError) -> Int {
    guard leg.phase == .open, !leg.isMuted else { throw .circuitClosed }
    let taken = bytes.prefix(leg.outgoing.room)
    leg.outgoing.append(taken)
    if taken.count < bytes.count { leg.awaitsRoom = true }
    peers.touch(leg.neighbour)
    return taken.count
  }

  /// Closes the leg once what was written has arrived.
  func drain(_ leg: CircuitLeg) {
    guard leg.phase == .open else { return leg.phase == .opening ? close(leg) : () }
    leg.phase = .draining(since: node.now)
    peers.touch(leg.neighbour)
  }

  func close(_ leg: CircuitLeg) {
    guard let neighbour = peers.records[leg.neighbour]?.neighbour else { return }
    close(leg, on: neighbour, tellsNeighbour: true)
  }

  // MARK: Legs

  private func refresh(_ peer: PeerRecord) {
    guard let ended = routes.refresh(peer) else { return }
    for leg in ended.legs { close(leg, on: ended, tellsNeighbour: true) }
  }

  private func addLeg(_ number: Int, with neighbour: Neighbour) throws(EarshotError) -> CircuitLeg {
    let leg = try CircuitLeg(number, with: neighbour)
    neighbour.legs.append(leg)
    legCount += 1
    peers.touch(neighbour.id)
    return leg
  }

  /// Whether the circuit could be passed on.
  private func extend(_ leg: CircuitLeg, to target: RelayAddress, isDetour: Bool, along path: CircuitPath) -> Bool {
    guard node.settings.relaysForMembers, !path.relays.contains(node.relayAddress.route) else { return false }
    let path = CircuitPath(relays: path.relays + [node.relayAddress.route], window: min(path.window, leg.window))
    var choices = routes.nextHops(to: target.route, within: Limits.relayHops - path.relays.count)
      .filter { $0.id != leg.neighbour && $0.route.map(path.relays.contains) != true }
    if isDetour { choices.shuffle(using: &node.random) }
    guard let next = choices.first else { return false }
    // No neighbour gets more of a hop than it leaves to the others.
    let share = next.legs.filter { $0.isOwn && $0.partner?.neighbour == leg.neighbour }
    if share.count >= Limits.circuitsPerNeighbour - next.legs.count(where: \.isOwn) { evictOne(of: share) }
    guard let onward = open(to: target, through: next, isDetour: isDetour, along: path) else { return false }
    (leg.partner, onward.partner) = (onward, leg)
    return true
  }

  /// At random. Behind an honest neighbour a flood looks like anybody else, and could dodge any fixed rule.
  private func evictOne(of legs: [CircuitLeg]) {
    guard let leg = legs.randomElement(using: &node.random) else { return }
    leg.partner.map(close)
    close(leg)
  }

  private func answer(_ leg: CircuitLeg, with path: CircuitPath) {
    // An answer can be longer than the request, so a stream of them could fill our control channel.
    guard let neighbour = peers.touch(leg.neighbour)?.neighbour, !neighbour.isBehind else { return close(leg) }
    leg.begin(on: path)
    neighbour.send(.ready(channel: leg.number, path))
  }

  private func close(_ leg: CircuitLeg, on neighbour: Neighbour, tellsNeighbour: Bool) {
    guard leg.phase != .closed else { return }
    leg.phase = .closed
    neighbour.legs.removeAll { $0 === leg }
    legCount -= 1
    neighbour.session.close(leg.incoming)
    neighbour.session.close(leg.outgoing, .circuitClosed)
    if tellsNeighbour { neighbour.send(.close(channel: leg.number)) }
    peers.touch(neighbour.id)
    count(leg)
    if let partner = leg.partner {
      // The far end's last words may be among these.
      _ = leg.forward(atMost: .max)
      (leg.partner, partner.partner) = (nil, nil)
      count(partner)
      drain(partner)
    } else {
      if let link = leg.link { node.emit(.circuitChanged(link)) }
      node.needsRelayPlanning = true
    }
  }

  private func count(_ leg: CircuitLeg) {
    let bytes = leg.phase == .closed ? 0 : leg.heldBytes
    heldBytes += bytes - leg.countedBytes
    leg.countedBytes = bytes
  }
}

extension EarshotError {
  static let circuitClosed: EarshotError = EarshotError(.unreachable, "a relay on the way has ended it")
}
