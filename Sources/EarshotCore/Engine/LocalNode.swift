/// A transport, as far as the engine knows it.
package struct LocalTransport {
  package let kind: LinkKind
  package var isUp: Bool
  package var addresses: [String]
  /// Whether a link to a peer leaves other networks on which to try it.
  package var hasSeveralNetworks: Bool = false
  package var objection: (String, DialDemand) -> String?

  package init(
    kind: LinkKind, isUp: Bool, addresses: [String],
    objection: @escaping (String, DialDemand) -> String? = { _, _ in nil }
  ) {
    (self.kind, self.isUp, self.addresses, self.objection) = (kind, isUp, addresses, objection)
  }
}

/// What the app has chosen for the local peer.
package struct NodeSettings {
  package var name: DisplayName
  /// Nil while hidden.
  package var discoveryInfo: [String: String]?
  package var preference: Medium?
  package var isBrowsing: Bool = false
  package var reconnectWindow: Duration = Timings.reconnectWindow
  package var capabilities: Capabilities = []
  package var relaysForMembers: Bool = true
  package var directWiFi: DirectWiFiPolicy = .never
}

/// What the app has chosen for one of its sessions.
package struct SessionPolicy {
  package var mergesCrossedInvitations: Bool = true
  package var trustsAddresses: Bool = true

  package init() {}
}

/// What all parts of one engine share: the local peer, the time, random numbers, and the events on their way out.
final class LocalNode {
  let key: PeerKey
  let relayAddress: RelayAddress
  let serviceType: ServiceType
  let hash: ([UInt8]) -> [UInt8]
  var random: any RandomNumberGenerator
  var now: Instant
  /// Apart, so that strangers cannot use up the members' rounds.
  let (strangersRounds, membersRounds): (RoundBudgets, RoundBudgets) = (RoundBudgets(), RoundBudgets())
  var unansweredRounds: UnansweredRounds = UnansweredRounds()
  var sessions: [SessionID: SessionPolicy] = [:]
  var events: [EngineEvent] = []
  /// The sessions that take introductions, each with the peers that the app has removed from it.
  var groups: [SessionID: Set<PeerID>] = [:]
  /// The sessions that hold a join from somebody whom they may be about to admit.
  var sessionsHoldingJoins: Set<SessionID> = []
  /// Set by whatever may change who should be dialled.
  var needsPlanning: Bool = false
  /// The same for what concerns only relays.
  var needsRelayPlanning: Bool = false
  var isStopping: Bool = false
  /// Counts changes to the settings below, so that each peer can tell whether it has been told.
  private(set) var revision: Int = 0

  var settings: NodeSettings { didSet { revise() } }
  /// Best rank first.
  var transports: [LocalTransport] = [] { didSet { revise() } }

  /// Tells this engine from another that has the same key.
  private(set) lazy var instance: UInt64 = max(1, random.next())
  private var lastToken: Int = 0
  private var interfaceNumbers: [String: Int] = [:]

  init(
    key: PeerKey, relayAddress: RelayAddress, name: DisplayName, serviceType: ServiceType, now: Instant,
    random: any RandomNumberGenerator, hash: @escaping ([UInt8]) -> [UInt8]
  ) {
    self.relayAddress = relayAddress
    (self.key, settings, self.serviceType) = (key, NodeSettings(name: name), serviceType)
    (self.now, self.random, self.hash) = (now, random, hash)
  }

  func emit(_ event: EngineEvent) { events.append(event) }

  func transport(_ kind: String) -> LocalTransport? { transports.first { $0.kind.name == kind } }

  /// Whether the peer's invitation to its session `partner` can stand for ours. Named sessions have one number for all.
  func mayMerge(_ own: SessionID, with partner: SessionID?) -> Bool {
    sessions[own]?.mergesCrossedInvitations != false && (partner == own || partner.flatMap { sessions[$0] } == nil)
  }

  func makeToken() -> Int {
    lastToken += 1
    return lastToken
  }

  /// Lets a peer tell our interfaces apart, without learning their names.
  func number(ofInterface name: String) -> Int {
    if interfaceNumbers[name] == nil { interfaceNumbers[name] = interfaceNumbers.count }
    return interfaceNumbers[name] ?? 0
  }

  func randomBytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in random.next() } }

  func makeNonce() -> [UInt8] { randomBytes(ControlMessage.nonceBytes) }

  /// A stranger learns no address, and no name while we are hidden.
  func profile(withName: Bool, withAddresses: Bool) -> Profile {
    var profile = Profile()
    let working = transports.filter(\.isUp).prefix(Limits.addressesPerPeer)
    profile.name = withName || settings.discoveryInfo != nil ? settings.name : nil
    profile.discoveryInfo = settings.discoveryInfo
    profile.kinds = working.map(\.kind.name)
    guard withAddresses else { return profile }
    profile.preference = settings.preference
    let share = min(8, (Limits.addressesPerPeer - 1) / max(1, working.count))
    profile.addresses = working.flatMap { transport in
      transport.addresses.prefix(max(share, 1))
        .map { LinkAddress(kind: transport.kind.name, text: $0) }
    }
    profile.addresses.append(relayAddress.linkAddress)
    return profile
  }

  private func revise() {
    revision += 1
    needsPlanning = true
  }
}
