/// The protocol, with no I/O, clock or lock of its own. This class is its only way in: inputs go in, outputs are polled.
///
/// A driver sets the time with `advance`, gives inputs, then calls `pollEvents` for what follows from them. It comes
/// back by `nextDeadline` at the latest. Each call is explained in the part that it is passed to.
package final class Engine {
  private let node: LocalNode
  private let peers: PeerTable
  private let links: LinkTable
  private let dialler: Dialler
  private let groups: Groups
  private let actions: PeerActions
  private let streams: StreamActions
  private let circuits: Circuits
  private let relayDialler: RelayDialler
  private let direct: DirectPlanner
  private let reviewer: Reviewer

  package init(
    key: PeerKey, relayAddress: RelayAddress, name: DisplayName, serviceType: ServiceType, now: Instant,
    random: any RandomNumberGenerator, hash: @escaping ([UInt8]) -> [UInt8]
  ) {
    node = LocalNode(
      key: key, relayAddress: relayAddress, name: name, serviceType: serviceType, now: now, random: random, hash: hash)
    peers = PeerTable(node: node)
    dialler = Dialler(node: node, peers: peers)
    groups = Groups(node: node, peers: peers, dialler: dialler)
    streams = StreamActions(peers: peers)
    let routes = RelayRoutes(node: node, peers: peers)
    circuits = Circuits(node: node, peers: peers, routes: routes)
    links = LinkTable(node: node, peers: peers, dialler: dialler, groups: groups, circuits: circuits)
    relayDialler = RelayDialler(node: node, peers: peers, links: links, routes: routes, circuits: circuits)
    actions = PeerActions(node: node, peers: peers, links: links, dialler: dialler)
    direct = DirectPlanner(node: node, peers: peers, links: links, dialler: dialler)
    reviewer = Reviewer(
      node: node, peers: peers, links: links, dialler: dialler, groups: groups, circuits: circuits,
      relayDialler: relayDialler, direct: direct)
  }

  // MARK: Time and outputs

  package func advance(to now: Instant) { node.now = max(node.now, now) }
  package func pollEvents() -> [EngineEvent] { reviewer.run() }
  package var isIdle: Bool { reviewer.isIdle }
  package var nextDeadline: Instant? { reviewer.nextDeadline }
  package func pollOutput(for link: LinkID, frames: Int = 1, into output: inout ByteWriter) {
    links.pollOutput(for: link, frames: frames, into: &output)
  }

  // MARK: The local node

  package var settings: NodeSettings {
    get { node.settings }
    set { node.settings = newValue }
  }
  /// Says goodbye through the relays, while the links that carry that are still there. Then see `hasCircuitEnds`.
  package func beginStopping() { links.stopRelayed() }
  package func stop() { links.stop() }

  // MARK: From transports and discovery

  package func update(_ transport: LocalTransport) { links.update(transport) }
  package func removeTransport(named name: String) { links.removeTransport(named: name) }
  package func sighted(_ sighting: Sighting, kind: String) { dialler.routes.sighted(sighting, kind: kind) }
  package func lostSight(of address: LinkAddress) { dialler.routes.lost(address) }
  package func dialFailed(_ address: LinkAddress, _ error: EarshotError) { dialler.routes.dialFailed(address, error) }
  package func readyForCall(from peer: PeerID, kind: String) { actions.readyForCall(from: peer, kind: kind) }
  package func linkOpened(
    kind: LinkKind, address: String, interface: String?, wasDialled: Bool, nominalSpeed: Int? = nil
  ) -> LinkID {
    links.opened(kind: kind, address: address, interface: interface, wasDialled: wasDialled, nominalSpeed: nominalSpeed)
  }
  package func linkSecured(_ link: LinkID, key: PeerKey) { links.secured(link, key: key) }
  package func receive(_ bytes: [UInt8], on link: LinkID) { links.receive(bytes, on: link) }
  package func linkEnded(_ link: LinkID, _ error: EarshotError) { links.ended(link, error) }

  // MARK: From the links that run in circuits

  package func read(atMost limit: Int, from leg: CircuitLeg) throws(EarshotError) -> ArraySlice<UInt8> {
    try circuits.read(atMost: limit, from: leg)
  }
  package func write(_ bytes: ArraySlice<UInt8>, to leg: CircuitLeg) throws(EarshotError) -> Int {
    try circuits.write(bytes, to: leg)
  }
  package func close(_ leg: CircuitLeg, discarding: Bool) { discarding ? circuits.close(leg) : circuits.drain(leg) }

  // MARK: Direct Wi-Fi

  package func radioSurveyed(_ result: Result<WiFiRadioState, DirectFault>) { direct.noteSurvey(result) }
  package func radioIsUp(token: Int) { direct.noteUp(token: token) }
  package func radioFailed(token: Int, _ fault: DirectFault) { direct.noteFailure(token: token, fault) }
  package func requestDirectWiFi(with peer: PeerID) throws(EarshotError) { try direct.request(peer) }
  package func answerDirectWiFi(with peer: PeerID, isYes: Bool) -> Bool { direct.answer(peer, isYes: isYes) }
  package func endDirectWiFi(with peer: PeerID?) { direct.cancel(peer) }
  package func directWiFiOutcome(with peer: PeerID) -> Result<Void, EarshotError>? { direct.outcome(for: peer) }
  package var directWiFiStatus: DirectWiFiStatus { direct.status }

  // MARK: From the app: reaching peers

  package func seek(_ names: [String]) { dialler.soughtNames = names.map(Sighting.hash) }
  package func retryDialsNow() { dialler.retryNow() }
  package func requestDial(_ address: LinkAddress) { dialler.request(address) }
  package func cancelDial(_ address: LinkAddress) { dialler.cancelRequest(address) }
  package func ping(_ peer: PeerID, via kind: String?) throws(EarshotError) -> Int { try actions.ping(peer, via: kind) }
  package func cancelPing(token: Int, to peer: PeerID) { actions.cancelPing(token: token, to: peer) }
  package func dropConnection(to peer: PeerID) { actions.dropConnection(to: peer) }
  package func block(_ peer: PeerID) { actions.block(peer) }
  package func unblock(_ peer: PeerID) { actions.unblock(peer) }

  // MARK: From the app: membership

  package func invite(
    _ peer: PeerID, to session: SessionID, context: [UInt8], timeout: Duration, remembers: Bool
  ) throws(EarshotError) -> Int? {
    try actions.invite(peer, to: session, context: context, timeout: timeout, remembers: remembers)
  }
  package func accept(token: Int, from peer: PeerID, into session: SessionID, remembers: Bool) -> Bool {
    actions.accept(token: token, from: peer, into: session, remembers: remembers)
  }
  package func confirm(token: Int, with peer: PeerID) { actions.confirm(token: token, with: peer) }
  package func endInvitation(token: Int, with peer: PeerID, _ outcome: InvitationOutcome, wasShown: Bool = true) {
    actions.endInvitation(token: token, with: peer, outcome, wasShown: wasShown)
  }
  package func remember(_ peer: Peer, in session: SessionID, addresses: [LinkAddress]) {
    actions.remember(peer, in: session, addresses: addresses)
  }
  package func remove(_ peer: PeerID, from session: SessionID) { actions.remove(peer, from: session) }
  package subscript(policyOf session: SessionID) -> SessionPolicy {
    get { node.sessions[session] ?? SessionPolicy() }
    set { node.sessions[session] = newValue }
  }
  package func removePolicy(of session: SessionID) { node.sessions[session] = nil }
  package func setGroup(_ isGroup: Bool, _ session: SessionID) { groups.setOpen(isGroup, session) }
  package func setHoldsEarlyJoins(_ holds: Bool, _ session: SessionID) { groups.setHoldsEarlyJoins(holds, session) }
  package func admit(_ introduction: Introduction, as peer: PeerID, to session: SessionID) throws(EarshotError) {
    try groups.admit(introduction, as: peer, to: session)
  }

  // MARK: From the app: messages and streams

  package func send(_ message: [UInt8], on channel: OutgoingChannel) throws(EarshotError) -> Int? {
    try actions.send(message, on: channel)
  }
  package func read(_ channel: IncomingChannel, endingBy offset: Int) -> [UInt8]? {
    actions.read(channel, endingBy: offset)
  }
  package func release(_ channel: IncomingChannel) { actions.release(channel) }
  package func sendUnreliably(_ bytes: [UInt8], to peer: PeerID, in session: SessionID) -> Bool {
    streams.sendUnreliably(bytes, to: peer, in: session)
  }
  package func openStream(
    _ label: StreamLabel, to peer: PeerID, in session: SessionID
  ) throws(EarshotError) -> StreamChannel {
    try streams.open(label, to: peer, in: session)
  }
  package func write(_ bytes: ArraySlice<UInt8>, to stream: StreamChannel) throws(EarshotError) -> Int {
    try streams.write(bytes, to: stream)
  }
  package func read(
    atMost limit: Int, awaiting awaited: Int = 1, from stream: StreamChannel
  ) throws(EarshotError) -> ArraySlice<UInt8>? {
    try streams.read(atMost: limit, awaiting: awaited, from: stream)
  }
  package func finish(_ stream: StreamChannel) { streams.finish(stream) }
  package func reset(_ stream: StreamChannel, isRefusal: Bool, reason: String) {
    streams.reset(stream, isRefusal: isRefusal, reason: reason)
  }
  package func abandon(_ stream: StreamChannel) { streams.abandon(stream) }

  // MARK: Questions, which change nothing

  package var peerReports: [PeerReport] { actions.reports }
  package var linkReports: [(link: LinkID?, report: LinkReport)] {
    LinkReporter(node: node, peers: peers, dialler: dialler, relayDialler: relayDialler, direct: direct).rows
  }
  package var relayReports: [RelayReport] { circuits.reports }
  package var hasCircuitEnds: Bool { circuits.legs.contains { $0.link != nil } }
  package var identityClashes: [LinkAddress] { dialler.routes.identityClashes }

  package func peer(_ id: PeerID) -> Peer? { actions.named(id) }
  package func isOnSlowLink(_ peer: PeerID) -> Bool { peers.records[peer]?.links.slowSpeed != nil }
  package func key(of peer: PeerID) -> PeerKey? { peers.records[peer]?.connection.key }
  package func discoveryInfo(of peer: PeerID) -> [String: String]? {
    peers.records[peer].flatMap {
      PeerObserver.isListed($0, now: node.now) ? $0.connection.profile?.discoveryInfo : nil
    }
  }
  package func capabilities(of peer: PeerID) -> Capabilities? {
    peers.records[peer]?.capabilities?.subtracting(.library)
  }
  package func earlierTries(beforeCodeOf peer: PeerID) -> Int {
    peers.records[peer]?.invitations.round?.earlierTries ?? 0
  }
  package func hasSpoken(_ peer: PeerID) -> Bool { actions.hasSpoken(peer) }
  package func isMember(_ peer: PeerID, of session: SessionID) -> Bool { actions.isMember(peer, of: session) }
  package func members(of session: SessionID) -> [PeerID] { actions.members(of: session) }
  package func connectedPeers(of session: SessionID) -> [Peer] { actions.connectedPeers(of: session) }
  package func channel(to peer: PeerID, in session: SessionID) -> OutgoingChannel? {
    actions.channel(to: peer, in: session)
  }
  package func isDraining(_ session: SessionID) -> Bool { actions.isDraining(session) }
  package var hasUnacknowledgedControl: Bool { actions.hasUnacknowledgedControl }
}
