/// Runs after the inputs: looks at each peer that has changed or whose timer is due, and then plans the dials.
final class Reviewer {
  /// It may be earlier than needed, never later.
  private(set) var nextDeadline: Instant?

  private let node: LocalNode
  private let peers: PeerTable
  private let links: LinkTable
  private let dialler: Dialler
  private let groups: Groups
  private let circuits: Circuits
  private let relayDialler: RelayDialler
  private let direct: DirectPlanner
  private var dialPlans: PlanSchedule = PlanSchedule()
  private var relayDeadline: Instant?
  private var reviewedRevision: Int = 0
  private var wasAdvertising: Bool = false

  init(
    node: LocalNode, peers: PeerTable, links: LinkTable, dialler: Dialler, groups: Groups, circuits: Circuits,
    relayDialler: RelayDialler, direct: DirectPlanner
  ) {
    (self.circuits, self.relayDialler, self.direct) = (circuits, relayDialler, direct)
    (self.node, self.peers, self.links, self.dialler, self.groups) = (node, peers, links, dialler, groups)
  }

  /// Whether `run` would have nothing to do.
  var isIdle: Bool {
    !peers.hasDirty && !node.needsPlanning && !node.needsRelayPlanning && node.events.isEmpty
      && reviewedRevision == node.revision
      && !links.hasHandshakes && nextDeadline.map { $0 > node.now } != false
  }

  /// Lets every part act on the inputs and the time, and returns what came of it.
  func run() -> [EngineEvent] {
    var deadline = Deadline(now: node.now)
    let isDue = nextDeadline.map { deadline.hasPassed($0) } ?? false
    if isDue || reviewedRevision != node.revision { touchPeers(deadline: &deadline) }
    links.reviewHandshakes(deadline: &deadline)
    while true {
      while let peer = peers.popDirty() {
        review(peer)
        if let due = peer.deadline { deadline.wake(at: due) }
      }
      guard plan() else { break }
      links.reviewHandshakes(deadline: &deadline)
    }
    for case let due? in [dialPlans.due, relayDeadline] { deadline.wake(at: due) }
    nextDeadline = deadline.earliest
    defer { node.events = [] }
    return node.events
  }

  /// Whether anything was planned.
  private func plan() -> Bool {
    if node.needsPlanning { dialPlans.request() }
    node.needsPlanning = false
    if dialPlans.isDue(at: node.now) {
      var deadline = Deadline(now: node.now)
      dialler.plan(deadline: &deadline)
      dialPlans.notePlan(of: dialler.routes.routes.count, at: node.now, next: deadline.earliest)
    } else if !node.needsRelayPlanning, relayDeadline.map({ $0 > node.now }) != false {
      return false
    }
    var deadline = Deadline(now: node.now)
    node.needsRelayPlanning = false
    relayDialler.plan(deadline: &deadline)
    relayDeadline = deadline.earliest
    return true
  }

  /// Marks the peers whose time has come; all of them after a change of settings.
  private func touchPeers(deadline: inout Deadline) {
    let isRevised = reviewedRevision != node.revision
    reviewedRevision = node.revision
    let isAdvertising = node.settings.discoveryInfo != nil
    // Those who were turned away while we were hidden will not call again soon.
    if isAdvertising, !wasAdvertising { dialler.routes.redialIdle() }
    wasAdvertising = isAdvertising
    let due = peers.records.values.filter { $0.deadline.map { deadline.hasPassed($0) } == true || isRevised }
    for peer in due.sorted(by: { $0.id < $1.id }) { peers.touch(peer.id) }
    // A stranger's heartbeat changes no plan, and in a crowd most timers are those.
    if isRevised || due.contains(where: { $0.isKnown || $0.links.all.contains(where: \.health.isSuspect) }) {
      node.needsPlanning = true
    }
  }

  private func review(_ peer: PeerRecord) {
    var deadline = Deadline(now: node.now)
    let closings = peer.links.review(
      closesDuplicates: node.key.id < peer.id, isMember: !peer.isStranger, now: node.now, deadline: &deadline)
    for closing in closings {
      links.close(closing.link, saying: closing.reason, closing.error)
    }
    do { try peer.reviewMembership(deadline: &deadline) } catch { links.dropForViolation(peer, error) }
    groups.greet(peer)
    if !peer.isKnown { closeSpareLinks(ofStranger: peer, deadline: &deadline) }
    direct.review(peer, deadline: &deadline)
    if peer.links.choose(preference: peer.preference, now: node.now) { peer.connection.session.replayAfterSwitch() }
    if peer.links.chooseHedge(for: peer.connection.session, now: node.now, deadline: &deadline) {
      peer.connection.session.rewindHedges()
    }
    relayDialler.closeSpareLinks(of: peer, deadline: &deadline)
    circuits.review(peer, deadline: &deadline)
    for link in peer.links.all where peer.hasOutput(on: link) { node.emit(.wantsToSend(link.id)) }
    peer.observer.observe(peer, in: node)
    peer.deadline = deadline.earliest
    peers.removeIfUnused(peer)
  }

  private func closeSpareLinks(ofStranger peer: PeerRecord, deadline: inout Deadline) {
    let isHidden = node.settings.discoveryInfo == nil
    let isOfUse = !isHidden || (node.settings.isBrowsing && peer.connection.profile?.discoveryInfo != nil)
    for link in peer.links.all where link.isBound && peer.connection.session.controlOut.backlog == 0 {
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
