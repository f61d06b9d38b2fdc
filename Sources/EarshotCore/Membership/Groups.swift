/// Makes a group whole: each member introduces any two members that do not know each other.
///
/// Two members that connect tell each other whom they have admitted. Whichever of two strangers connects to a common
/// member last is then found to lack the other, so no order of joining leaves a pair out.
package final class Groups {
  private let world: World
  private let peers: PeerTable
  private let dialler: Dialler

  init(world: World, peers: PeerTable, dialler: Dialler) {
    (self.world, self.peers, self.dialler) = (world, peers, dialler)
  }

  /// Makes the session a group, or an ordinary session again.
  package func setOpen(_ isOpen: Bool, _ session: SessionID) {
    world.groups[session] = isOpen ? world.groups[session] ?? [] : nil
  }

  package func setPatient(_ isPatient: Bool, _ session: SessionID) {
    if isPatient { world.patientSessions.insert(session) } else { world.patientSessions.remove(session) }
  }

  /// Admits a peer that a member has introduced, once the app has approved it.
  package func admit(_ introduction: Introduction, as id: PeerID, to session: SessionID) throws(EarshotError) {
    guard mayAdmit(id, to: session) else { return }
    let peer = peers.touchOrCreate(id)
    peer.line.name = peer.line.name ?? introduction.name
    peer.line.remember(introduction.addresses)
    dialler.hurry(peer)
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
      let id = PeerID(digest: world.hash(introduction.key))
      if mayAdmit(id, to: session) { world.emit(.introduced(session, introduction, as: id)) }
    default: break
    }
  }

  /// Tells each group's list to a peer that has just connected to it.
  func greet(_ peer: PeerRecord) {
    for session in peer.memberships.takeNewlyConnected() where isGroup(session, with: peer) {
      guard let partner = peer.memberships.connectedPartner(of: session) else { continue }
      peer.line.send(.members(to: partner, Array(members(of: session).prefix(Limits.groupMembers))))
    }
  }

  private func members(of session: SessionID) -> [PeerID] {
    peers.records.values.filter { $0.memberships.sessions.contains(session) }.map(\.id).sorted()
  }

  private func isGroup(_ session: SessionID, with peer: PeerRecord) -> Bool {
    world.groups[session] != nil && peer.memberships.connectedPartner(of: session) != nil
  }

  private func mayAdmit(_ id: PeerID, to session: SessionID) -> Bool {
    guard let removed = world.groups[session], !removed.contains(id), id != world.key.id, !peers.blocked.contains(id),
      peers.records[id]?.memberships.sessions.contains(session) != true
    else { return false }
    return members(of: session).count < Limits.groupMembers
  }

  private func introduce(_ subject: PeerRecord, to listener: PeerRecord, in session: SessionID) {
    // A member that keeps sending its list must not fill the others' control channels.
    guard let key = subject.line.key, let name = subject.line.name,
      let own = subject.memberships.connectedPartner(of: session),
      let target = listener.memberships.connectedPartner(of: session),
      listener.line.session.controlOut.backlog < Limits.controlBacklog / 2
    else { return }
    let introduction = Introduction(key: key.bytes, name: name, session: own, addresses: subject.line.addresses)
    peers.touch(listener.id)?.line.send(.introduce(to: target, introduction))
  }
}
