/// The conversation with one peer below any membership: the current peer session, and both sides' profiles.
final class PeerConnection {
  let peer: PeerID
  /// Nil until a link has proved it.
  var key: PeerKey?
  /// The latest name that it gave, or that it was remembered under.
  var name: DisplayName?
  private(set) var session: PeerSession
  /// It outlives the peer session, since a stranger stays listed after its idle link is closed.
  private(set) var profile: Profile?
  /// Where it may be dialled: what it announces, and a few addresses that it had before.
  private(set) var addresses: [LinkAddress] = []

  private struct Disclosure: Equatable {
    let revision: Int
    let name: Bool
    let addresses: Bool
  }

  private let node: LocalNode
  private var told: (disclosure: Disclosure, profile: Profile)?
  private var disclosesName: Bool = false
  private var disclosesAddresses: Bool = false

  init(peer: PeerID, node: LocalNode) {
    (self.peer, self.node) = (peer, node)
    session = PeerSession(local: max(1, node.random.next()), peer: peer, hasLowerID: node.key.id < peer)
  }

  var named: Peer? { name.map { Peer(id: peer, name: $0) } }

  /// Our profile goes first, so that the peer knows who is speaking.
  func send(_ message: ControlMessage) {
    switch message {
    case .invite, .challenge, .join: disclose(name: true, addresses: disclosesAddresses)
    default: break
    }
    session.send(message)
  }

  /// Tells the peer of any change to what it may know.
  func disclose(name: Bool, addresses: Bool) {
    (disclosesName, disclosesAddresses) = (name, addresses)
    let disclosure = Disclosure(revision: node.revision, name: name, addresses: addresses)
    guard disclosure != told?.disclosure else { return }
    let profile = node.profile(withName: name, withAddresses: addresses)
    if profile != told?.profile { session.send(.profile(profile)) }
    told = (disclosure, profile)
  }

  func replaceSession() {
    session = PeerSession(local: max(1, node.random.next()), peer: peer, hasLowerID: node.key.id < peer)
    told = nil
  }

  func learn(_ fresh: Profile) {
    let announcesAnew = !fresh.addresses.isEmpty && fresh.addresses != profile?.addresses
    profile = fresh
    name = fresh.name ?? name
    if announcesAnew {
      addresses = fresh.addresses + addresses.filter { !fresh.addresses.contains($0) }.prefix(Limits.formerAddresses)
    }
  }

  func remember(_ known: [LinkAddress]) {
    let announced = profile?.addresses ?? []
    let fresh = known.filter { !addresses.contains($0) }
    addresses = addresses.filter(announced.contains) + fresh + addresses.filter { !announced.contains($0) }
    addresses = Array(addresses.prefix(Limits.addressesPerPeer + Limits.formerAddresses))
  }

  func forget(_ address: LinkAddress) { addresses.removeAll { $0 == address } }
}
