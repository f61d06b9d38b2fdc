/// Agrees on a direct Wi-Fi network with members for whom much waits on a slow link, and gives the radio back afterwards.
///
/// Each side tells the other where it stands, and both apply the same rules to that. So crossed offers need no care, and
/// the networks of a group merge into the one with the lowest ID.
final class DirectPlanner {
  private let node: LocalNode
  private let peers: PeerTable
  private let links: LinkTable
  private let dialler: Dialler
  private let radio: DirectRadio
  /// Those with whom there is an agreement, by ID.
  private var partners: [PeerRecord] = []
  private(set) var status: DirectWiFiStatus = DirectWiFiStatus()

  init(node: LocalNode, peers: PeerTable, links: LinkTable, dialler: Dialler) {
    (self.node, self.peers, self.links, self.dialler, radio) = (node, peers, links, dialler, DirectRadio(node: node))
  }

  private var policy: DirectWiFiPolicy { node.settings.directWiFi }
  private var agreements: [DirectAgreement] { partners.compactMap(\.direct.agreement) }
  /// An agreement that waits for an answer keeps no network alive.
  private var userCount: Int { agreements.count { $0.stage != .asking } }

  // MARK: From the app

  func request(_ id: PeerID) throws(EarshotError) {
    guard let peer = peers.touch(id), peer.memberships.isConnected, peer.links.isReachable(at: node.now) else {
      throw EarshotError(.notConnected, "the other side is not in reach")
    }
    let agreement = peer.direct.agreement ?? begin(with: peer)
    (agreement.isByHand, agreement.hasConsent) = (true, true)
  }

  /// Nil while it is on its way.
  func outcome(for id: PeerID) -> Result<Void, EarshotError>? {
    guard let agreement = peers.records[id]?.direct.agreement else {
      return .failure(peers.records[id]?.direct.failure?.error ?? EarshotError(.cancelled, "it has been called off"))
    }
    return agreement.stage == .linked ? .success(()) : nil
  }

  /// Whether there was such a question.
  func answer(_ id: PeerID, isYes: Bool) -> Bool {
    guard let peer = peers.touch(id), let agreement = peer.direct.agreement, agreement.isAsking else { return false }
    if isYes { agreement.hasConsent = true } else { end(with: peer, .declined) }
    return true
  }

  /// With no `id`, with everybody.
  func cancel(_ id: PeerID?) { for peer in partners where id ?? peer.id == peer.id { end(with: peer, .endedByHand) } }

  // MARK: From the radio

  func noteSurvey(_ result: Result<WiFiRadioState, DirectFault>) {
    radio.noteSurvey(partners.isEmpty ? nil : try? result.get())
    if case .failure(let fault) = result { for peer in partners { end(with: peer, fault) } }
    touchPartners()
  }

  func noteUp(token: Int) {
    guard radio.membership?.order.token == token else { return }
    radio.membership?.isUp = true
    for peer in peers.sorted { peers.touch(peer.id) }
  }

  func noteFailure(token: Int, _ fault: DirectFault) {
    guard let membership = radio.membership, membership.order.token == token else { return }
    let affected: [PeerRecord]
    switch fault {
    case .inUse:
      (radio.state, affected) = (nil, [])
      // The yes was to losing another network, or none.
      for agreement in agreements { agreement.hasConsent = agreement.isByHand }
    // Some adapters only claim that they can. The other side may do better.
    case .startFailed:
      radio.state?.canHost = false
      affected = []
    case .joinFailed, .joinTimedOut: affected = partners.filter { $0.id == membership.sponsor }
    default: affected = partners
    }
    for peer in affected { end(with: peer, fault) }
    leave(isFinal: fault != .inUse)
  }

  // MARK: Each peer's turn

  func review(_ peer: PeerRecord, deadline: inout Deadline) {
    for message in peer.takeDirectMessages() { handle(message, from: peer) }
    announceNetwork(to: peer)
    closeLinks(of: peer, where: radio.isFading)
    let speed = policy == .never || peer.preference != nil && peer.preference != .wifi ? nil : peer.links.slowSpeed
    guard speed != nil || peer.direct.demand.isWatching || peer.direct.agreement != nil else { return }
    let isNeeded = peer.direct.demand.review(
      pending: peer.connection.session.pendingBytes, speed: speed, deadline: &deadline)
    if peer.direct.agreement == nil, isNeeded, !peer.direct.demand.isSpent, peer.memberships.isConnected,
      peer.direct.failure.map({ deadline.hasPassed($0.pauseEnd) }) != false
    {
      begin(with: peer)
    }
    guard let agreement = peer.direct.agreement else { return }
    do {
      try check(agreement, with: peer)
      try advance(agreement, with: peer, isNeeded: isNeeded, deadline: &deadline)
      try checkTime(of: agreement, with: peer, deadline: &deadline)
    } catch {
      // If the other side is the one to answer, it is its silence.
      end(with: peer, error, isOwn: error != .unanswered || agreement.isAsking)
    }
    publish()
  }

  func report(on peer: PeerRecord) -> LinkReport? {
    func row(_ state: LinkState, _ cause: LinkReason) -> LinkReport {
      LinkReport(peer: peer.id, kind: .directWiFi, state: state, cause: cause, address: "")
    }
    if let agreement = peer.direct.agreement {
      return agreement.stage == .linked ? nil : row(.connecting, agreement.reason)
    }
    guard let failure = peer.direct.failure,
      peer.direct.demand.isSpent || node.now - failure.at < Timings.directReasonKept
    else { return nil }
    return row(.failed, .failed(failure.error))
  }

  private func handle(_ message: DirectMessage, from peer: PeerRecord) {
    switch (message, peer.direct.agreement) {
    case (.offer(let offer, _), let agreement?): agreement.theirs = offer
    case (.offer(let offer, isOpening: true), nil):
      let refusal = peer.direct.failure.flatMap { $0.isOwn && $0.fault.isRefusal && node.now < $0.pauseEnd ? $0 : nil }
      if let refusal, !offer.isByHand { return peer.connection.send(.direct(.end(refusal.fault))) }
      guard peer.direct.allowance.take(now: node.now) else { return peer.connection.send(.direct(.end(.tooOften))) }
      let agreement = begin(with: peer)
      (agreement.theirs, agreement.followsRefusal) = (offer, refusal != nil)
    case (.offer, nil): peer.connection.send(.direct(.end(.notNeeded)))
    case (.end(let fault), let agreement?):
      end(with: peer, fault, isOwn: fault == .unanswered && agreement.isAsking, tells: false)
    case (.openNetwork(let isOpen), _): peer.direct.hasOpenNetwork = isOpen
    case (.inUse, let agreement?): agreement.lastUse = node.now
    case (.end, nil), (.inUse, nil): break
    }
  }

  @discardableResult
  private func begin(with peer: PeerRecord) -> DirectAgreement {
    let agreement = DirectAgreement(session: peer.connection.session.local, now: node.now)
    (peer.direct.agreement, peer.direct.failure) = (agreement, nil)
    partners = (partners + [peer]).sorted { $0.id < $1.id }
    return agreement
  }

  private func check(_ agreement: DirectAgreement, with peer: PeerRecord) throws(DirectFault) {
    guard agreement.session == peer.connection.session.local, peer.memberships.isAdmitted else { throw .peerLost }
    guard policy != .never else { throw .disabled }
    guard peer.capabilities?.contains(.directWiFi) == true else { throw .tooOld }
    guard let state = radio.state, agreement.own == nil else { return }
    // A link over the radio's present network would end before the key had crossed it.
    guard peer.links.all.contains(where: { !$0.isRelayed && ($0.interface != state.interface || radio.carries($0)) })
    else { throw .noOtherLink }
  }

  private func advance(_ agreement: DirectAgreement, with peer: PeerRecord, isNeeded: Bool, deadline: inout Deadline)
    throws(DirectFault)
  {
    guard radio.state != nil else { return radio.survey() }
    if let theirs = agreement.theirs {
      let own = offer(in: agreement, isNeeded: isNeeded)
      if agreement.stage == .asking, !own.isWanted, !theirs.isWanted { throw .notNeeded }
      if own.networkID == nil, theirs.networkID == nil, !own.canHost, !theirs.canHost { throw .cannotHost }
      // The usual network may be about to give a link, and the question would be for nothing.
      agreement.isAsking =
        !own.isWilling
        && (agreement.isKeptByHand || agreement.isAsking
          || deadline.hasPassed(agreement.stageSince + Timings.directQuestionDelay))
      if agreement.isAsking { agreement.wasAskedAsByHand = agreement.wasAskedAsByHand ?? agreement.isKeptByHand }
      followSponsor(peer, theirs)
      if own.isWilling, theirs.isWilling { try chooseNetwork(for: agreement, with: peer, own, theirs) }
    }
    let own = offer(in: agreement, isNeeded: isNeeded)
    if own != agreement.own {
      peer.connection.send(.direct(.offer(own, isOpening: agreement.own == nil && own.isWanted)))
    }
    agreement.own = own
    guard agreement.enter(stage(of: agreement, with: peer), now: node.now) else { return }
    if agreement.stage == .dialling { dialler.retryNow(peer) }
    if let report = report(on: peer) { node.emit(.link(report)) }
  }

  private func offer(in agreement: DirectAgreement, isNeeded: Bool) -> DirectOffer {
    var offer = DirectOffer()
    (offer.isWanted, offer.isByHand) = (isNeeded || agreement.isByHand || agreement.isForOthers, agreement.isByHand)
    offer.isWilling = agreement.hasConsent || radio.isFree && !agreement.followsRefusal
    (offer.canHost, offer.networkID) = (radio.state?.canHost == true, radio.networkID)
    guard let membership = radio.membership else { return offer }
    offer.isHost = membership.order.isHost
    if membership.isUp, offer.isWilling, agreement.theirs?.isWilling == true {
      offer.network = membership.order.network
    }
    return offer
  }

  /// A guest goes where its sponsor goes, and makes the host its sponsor if it can.
  private func followSponsor(_ peer: PeerRecord, _ theirs: DirectOffer) {
    guard let membership = radio.membership, !membership.order.isHost else { return }
    if theirs.networkID == radio.networkID {
      if theirs.isHost { radio.membership?.sponsor = peer.id }
    } else if membership.sponsor == peer.id {
      leave()
    }
  }

  private func chooseNetwork(
    for agreement: DirectAgreement, with peer: PeerRecord, _ own: DirectOffer, _ theirs: DirectOffer
  ) throws(DirectFault) {
    let network = theirs.network.flatMap {
      $0.id != agreement.staleID && radio.networkID.map($0.id.lexicographicallyPrecedes) != false ? $0 : nil
    }
    if network == nil {
      guard radio.networkID == nil, theirs.networkID == nil else { return }
      if agreement.isForOthers { throw .notNeeded }
      guard DirectAgreement.hosts(own, ratherThan: theirs, hasLowerID: node.key.id < peer.id),
        !seekOpenNetwork(for: agreement)
      else { return }
    }
    guard agreement.isByHand && network == nil || peer.direct.allowance.take(now: node.now) else { throw .tooOften }
    leave()
    if let network { radio.enter(network, through: peer.id) } else { radio.host() }
    touchPartners()
  }

  private func announceNetwork(to peer: PeerRecord) {
    let isOpen = radio.membership?.isUp == true && radio.isFree && peer.memberships.isConnected
    guard isOpen != peer.direct.knowsOfOurs, peer.capabilities?.contains(.directWiFi) == true else { return }
    peer.direct.knowsOfOurs = isOpen
    peer.connection.send(.direct(.openNetwork(isOpen)))
  }

  /// Asks a member who is on a network for its key. Returns whether that is under way, so that no other is started.
  private func seekOpenNetwork(for cause: DirectAgreement) -> Bool {
    if agreements.contains(where: \.isForOthers) { return true }
    let member = peers.sorted.first {
      $0.direct.hasOpenNetwork && $0.direct.agreement == nil
        && $0.direct.failure.map { $0.pauseEnd <= node.now } != false
        && $0.links.isDirectlyReachable(at: node.now)
    }
    guard let member else { return false }
    let agreement = begin(with: member)
    // One try for each announcement.
    member.direct.hasOpenNetwork = false
    (agreement.isForOthers, agreement.hasConsent, agreement.wasAskedAsByHand) = (true, cause.hasConsent, false)
    peers.touch(member.id)
    return true
  }

  private func stage(of agreement: DirectAgreement, with peer: PeerRecord) -> DirectAgreement.Stage {
    guard let own = agreement.own, let theirs = agreement.theirs, own.isWilling, theirs.isWilling else {
      return .asking
    }
    guard own.network != nil, own.network == theirs.network else { return .starting }
    guard let link = peer.links.all.first(where: { $0.isBound && !$0.isStalled(at: node.now) && radio.carries($0) })
    else { return .dialling }
    let history = peer.links.history[link.historyKey] ?? KindHistory()
    agreement.noteTraffic(history.sentBytes + history.receivedBytes, now: node.now)
    return .linked
  }

  private func checkTime(of agreement: DirectAgreement, with peer: PeerRecord, deadline: inout Deadline)
    throws(DirectFault)
  {
    if let limit = agreement.stage.limit, deadline.hasPassed(agreement.stageSince + limit) {
      guard peer.links.isReachable(at: node.now) else { throw .peerLost }
      throw [.asking: .unanswered, .starting: .joinTimedOut][agreement.stage] ?? .noLink
    }
    if agreement.stage == .asking, agreement.holdsBackBluetooth,
      deadline.hasPassed(agreement.stageSince + Timings.directAnswerPatience)
    {
      (agreement.holdsBackBluetooth, node.needsPlanning) = (false, true)
    }
    guard agreement.stage == .linked else { return }
    if let membership = radio.membership, membership.sponsor == peer.id, userCount > 1 {
      // The host does not see what its guests send each other.
      agreement.lastUse = node.now
      if membership.nextKeepAlive <= node.now {
        peer.connection.send(.direct(.inUse))
        radio.membership?.nextKeepAlive = node.now + Timings.directIdle / 3
      }
      deadline.wake(at: radio.membership?.nextKeepAlive ?? node.now)
    }
    if !agreement.isKeptByHand, deadline.hasPassed(agreement.lastUse + Timings.directIdle) { throw .notNeeded }
  }

  private func end(with peer: PeerRecord, _ fault: DirectFault, isOwn: Bool = true, tells: Bool = true) {
    guard let agreement = peer.direct.agreement else { return }
    if tells, agreement.session == peer.connection.session.local, agreement.own != nil || agreement.theirs != nil {
      peer.connection.send(.direct(.end(fault)))
    }
    (peer.direct.agreement, peer.direct.demand.isSpent) = (nil, fault != .notNeeded || agreement.stage == .linked)
    peer.direct.failure = fault == .notNeeded ? nil : DirectFailure(fault: fault, isOwn: isOwn, at: node.now)
    partners.removeAll { $0 === peer }
    if let report = report(on: peer) { node.emit(.link(report)) }
    if radio.membership?.sponsor == peer.id {
      // The network goes on without a guest, and any other member on it can keep us there.
      let other = partners.first { $0.direct.agreement?.stage == .linked }
      if let other, agreement.theirs?.isHost != true { radio.membership?.sponsor = other.id } else { leave() }
    }
    if userCount == 0 { leave() }
    touchPartners()
    if partners.isEmpty { radio.state = nil }
    // A faster kind of Bluetooth link has been held back meanwhile.
    node.needsPlanning = true
    peers.touch(peer.id)
    publish()
  }

  /// With `isFinal`, the present partners cannot bring us back to this network.
  private func leave(isFinal: Bool = true) {
    guard let id = radio.networkID else { return }
    for peer in peers.sorted {
      peers.touch(peer.id)
      closeLinks(of: peer, where: radio.carries)
    }
    dialler.pause(.wifi, for: Timings.directFading)
    for agreement in agreements where isFinal { agreement.staleID = id }
    radio.leave()
  }

  /// In good order, so that both sides change links at once instead of waiting for a silence.
  private func closeLinks(of peer: PeerRecord, where isDoomed: (LinkRecord) -> Bool) {
    for link in peer.links.all where isDoomed(link) {
      links.close(link, saying: .switchedOff, EarshotError(.closed, "the direct Wi-Fi network has ended"))
    }
  }

  private func touchPartners() { for peer in partners { peers.touch(peer.id) } }

  private func publish() {
    var next = DirectWiFiStatus(network: radio.status)
    for peer in partners {
      guard let agreement = peer.direct.agreement else { continue }
      if agreement.stage == .linked { next.peers.append(peer.id) }
      guard agreement.isAsking else { continue }
      next.questions.append(
        .init(peer: peer.id, displaced: radio.state?.connection, isByHand: agreement.wasAskedAsByHand == true))
    }
    guard next != status else { return }
    status = next
    node.emit(.direct(.status(next)))
  }
}
