/// The protocol, with no I/O, clock or lock of its own.
///
/// A driver sets the time with `advance`, gives inputs to the parts, then calls `settle` for the events that follow.
/// It comes back by `nextDeadline` at the latest.
package final class Engine {
  package let world: World
  package let links: LinkTable
  package let dialler: Dialler
  package let roster: Roster
  package let groups: Groups
  package let streams: StreamDesk
  /// It may be earlier than needed, never later.
  package private(set) var nextDeadline: Instant?

  private let peers: PeerTable
  private var settledRevision: Int = 0
  private var wasAdvertising: Bool = false

  package init(
    key: PeerKey, name: DisplayName, serviceType: ServiceType, now: Instant, random: any RandomNumberGenerator,
    hash: @escaping ([UInt8]) -> [UInt8]
  ) {
    world = World(key: key, name: name, serviceType: serviceType, now: now, random: random, hash: hash)
    peers = PeerTable(world: world)
    dialler = Dialler(world: world, peers: peers)
    groups = Groups(world: world, peers: peers, dialler: dialler)
    streams = StreamDesk(peers: peers)
    links = LinkTable(world: world, peers: peers, dialler: dialler, groups: groups)
    roster = Roster(world: world, peers: peers, links: links, dialler: dialler)
  }

  package var linkReports: [(link: LinkID?, report: LinkReport)] {
    LinkSurvey(world: world, peers: peers, dialler: dialler).rows
  }

  /// Whether `settle` would have nothing to do.
  package var isSettled: Bool {
    !peers.hasDirty && !world.needsPlanning && world.events.isEmpty && settledRevision == world.revision
      && !links.hasHandshakes && nextDeadline.map { $0 > world.now } != false
  }

  package func advance(to now: Instant) { world.now = max(world.now, now) }

  /// Adds a transport, or notes its new state.
  package func update(_ transport: LocalTransport) {
    let name = transport.kind.name
    let old = world.transport(name)
    world.transports = (world.transports.filter { $0.kind.name != name } + [transport]).sorted {
      $0.kind.rank < $1.kind.rank
    }
    if old?.isUp != transport.isUp || old?.addresses != transport.addresses {
      dialler.routes.retryNow(evenIfRefused: false) { address, _ in address.kind == name }
      for link in links.all where link.kind.name == name && link.isBound { link.probe(now: world.now) }
    }
  }

  package func removeTransport(named name: String) {
    world.transports.removeAll { $0.kind.name == name }
    for link in links.all where link.kind.name == name {
      links.close(link, saying: .switchedOff, EarshotError(.closed, "switched off"))
    }
    dialler.routes.removeAll { address, _ in address.kind == name }
  }

  /// Says goodbye on every link, and ends all that is under way.
  package func stop() {
    for link in links.all { links.close(link, saying: .stopping, EarshotError(.closed, "stopping")) }
    for peer in peers.sorted {
      peer.invitations.end(.lost)
      peer.endSession(.stopped)
      peers.touch(peer.id)
    }
    for transport in world.transports { removeTransport(named: transport.kind.name) }
  }

  /// Lets every part act on the inputs and the time, and returns what came of it.
  package func settle() -> [EngineEvent] {
    var deadline = Deadline(now: world.now)
    let isDue = nextDeadline.map { deadline.hasPassed($0) } ?? false
    if isDue || settledRevision != world.revision { touchPeers(deadline: &deadline) }
    links.reviewHandshakes(deadline: &deadline)
    while true {
      while let peer = peers.popDirty() {
        review(peer)
        if let due = peer.deadline { deadline.wake(at: due) }
      }
      guard world.needsPlanning else { break }
      world.needsPlanning = false
      dialler.plan(deadline: &deadline)
    }
    nextDeadline = deadline.earliest
    defer { world.events = [] }
    return world.events
  }

  /// Marks the peers whose time has come; all of them after a change of settings.
  private func touchPeers(deadline: inout Deadline) {
    let isRevised = settledRevision != world.revision
    settledRevision = world.revision
    world.needsPlanning = true
    let isAdvertising = world.discoveryInfo != nil
    // Those who were turned away while we were hidden will not call again soon.
    if isAdvertising, !wasAdvertising { dialler.routes.wakeResting() }
    wasAdvertising = isAdvertising
    for peer in peers.sorted where peer.deadline.map({ deadline.hasPassed($0) }) == true || isRevised {
      peers.touch(peer.id)
    }
  }

  private func review(_ peer: PeerRecord) {
    var deadline = Deadline(now: world.now)
    for closing in peer.links.review(closesDuplicates: world.key.id < peer.id, now: world.now, deadline: &deadline) {
      links.close(closing.link, saying: closing.reason, closing.error)
    }
    do { try peer.reviewMembership(deadline: &deadline) } catch { links.expel(peer, error) }
    groups.greet(peer)
    if !peer.isKnown { closeSpareLinks(ofStranger: peer, deadline: &deadline) }
    if peer.links.choose(preference: peer.preference, now: world.now) { peer.line.session.replayAfterSwitch() }
    for link in peer.links.all where peer.hasOutput(on: link) { world.emit(.wantsToSend(link.id)) }
    peer.observer.observe(peer, in: world)
    peer.deadline = deadline.earliest
    peers.removeIfUnused(peer)
  }

  private func closeSpareLinks(ofStranger peer: PeerRecord, deadline: inout Deadline) {
    let isHidden = world.discoveryInfo == nil
    let isOfUse = !isHidden || (world.isBrowsing && peer.line.profile?.discoveryInfo != nil)
    for link in peer.links.all where link.isBound && peer.line.session.controlOut.backlog == 0 {
      if isHidden, !link.wasDialled {
        links.close(link, saying: .refused, EarshotError(.closed, "you are hidden"))
      } else if !isOfUse || !link.kind.keepsIdleStrangers,
        deadline.hasPassed(peer.neededUntil)
      {
        links.close(link, saying: .idle, CloseReason.idle.error)
      }
    }
  }
}
