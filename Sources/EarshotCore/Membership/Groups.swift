/// Makes a group whole: each member introduces any two members that do not know each other.
///
/// Two members that connect tell each other whom they have admitted. Whichever of two strangers connects to a common
/// member last is then found to lack the other, so no order of joining leaves a pair out.
final class Groups {
  private let node: LocalNode
  private let peers: PeerTable
  private let dialler: Dialler

  init(node: LocalNode, peers: PeerTable, dialler: Dialler) {
    (self.node, self.peers, self.dialler) = (node, peers, dialler)
  }

  /// Makes the session a group, or an ordinary session again.
  func setOpen(_ isOpen: Bool, _ session: SessionID) {
    node.groups[session] = isOpen ? node.groups[session] ?? [] : nil
  }

  func setHoldsEarlyJoins(_ holdsEarlyJoins: Bool, _ session: SessionID) {
    if holdsEarlyJoins { node.sessionsHoldingJoins.insert(session) } else { node.sessionsHoldingJoins.remove(session) }
  }

  /// Admits a peer that a member has introduced, once the app has approved it.
  func admit(_ introduction: Introduction, as id: PeerID, to session: SessionID) throws(EarshotError) {
    guard mayAdmit(id, to: session) else { return }
    let peer = peers.touchOrCreate(id)
    peer.connection.name = peer.connection.name ?? introduction.name
    peer.connection.remember(introduction.addresses)
    dialler.retryNow(peer)
    try peer.memberships.admit(to: session, partner: introduction.session, by: .introduction)
  }

  func handle(_ message: ControlMessage, from sender: PeerRecord) {
    switch message {
    case .members(let session, let known) where isGroup(session, with: sender):
      let known = Set(known + [sender.id])
      for other in peers.sorted where !known.contains(other.id) && isGroup(session, with: other) {
        introduce(other, to: sender, in: session)
        introduce(sender, to: other, in: session)
      }
    case .introduce(let session, let introduction) where isGroup(session, with: sender):
      let id = PeerID(digest: node.hash(introduction.key))
      if mayAdmit(id, to: session) { node.emit(.introduced(session, introduction, as: id)) }
    default: break
    }
  }

  /// Tells each group's list to a peer that has just connected to it.
  func greet(_ peer: PeerRecord) {
    for session in peer.memberships.takeNewlyConnected() where isGroup(session, with: peer) {
      guard let partner = peer.memberships.connectedPartner(of: session) else { continue }
      peer.connection.send(.members(to: partner, Array(members(of: session).prefix(Limits.groupMembers))))
    }
  }

  private func members(of session: SessionID) -> [PeerID] {
    peers.records.values.filter { $0.memberships.sessions.contains(session) }.map(\.id).sorted()
  }

  private func isGroup(_ session: SessionID, with peer: PeerRecord) -> Bool {
    node.groups[session] != nil && peer.memberships.connectedPartner(of: session) != nil
  }

  private func mayAdmit(_ id: PeerID, to session: SessionID) -> Bool {
    guard let removed = node.groups[session], !removed.contains(id), id != node.key.id, !peers.blocked.contains(id),
      peers.records[id]?.memberships.sessions.contains(session) != true
    else { return false }
    return members(of: session).count < Limits.groupMembers
  }

  private func introduce(_ subject: PeerRecord, to listener: PeerRecord, in session: SessionID) {
    // A member that keeps sending its list must not fill the others' control channels.
    guard let key = subject.connection.key, let name = subject.connection.name,
      let own = subject.memberships.connectedPartner(of: session),
      let target = listener.memberships.connectedPartner(of: session),
      listener.connection.session.controlOut.backlog < Limits.controlBacklog / 2
    else { return }
    let introduction = Introduction(key: key.bytes, name: name, session: own, addresses: subject.connection.addresses)
    peers.touch(listener.id)?.connection.send(.introduce(to: target, introduction))
  }
}
