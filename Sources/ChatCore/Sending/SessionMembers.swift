struct SessionMember: Hashable {
  let peer: PeerID
  let session: SessionName
}

/// Keeps the library's two sessions, and its list of blocked peers, in line with the database.
struct SessionMembers {
  /// How long a removal waits for our last answers to leave, such as the receipt for a `leave`.
  private static let removalDelay: Duration = .seconds(2)

  private var reviewed: AddressBook?
  private var blocked: Set<PeerID> = []
  private var members: Set<SessionMember> = []
  /// Those who share no room with us any more, and stay only until they have answered what is queued for them.
  private var formerRoommates: Set<PeerID> = []
  private var removalDeadlines: [SessionMember: Instant] = [:]

  mutating func review(
    after input: Input, _ commands: [SenderCommand], sender: Sender, _ context: SendContext, effects: inout [Effect]
  ) {
    var isDue = reviewed !== context.directory.book || !removalDeadlines.isEmpty
    switch input {
    case .disconnected(let peer, .rooms, .left), .disconnected(let peer, .rooms, .withdrawn):
      // The library has dropped the peer. If we still want it, it is asked again after a pause.
      effects.append(.setTimer(.rejoin(peer), after: .seconds(1)))
    case .timer(.rejoin(let peer)):
      members.remove(SessionMember(peer: peer, session: .rooms))
      isDue = true
    case .timer(.reviewSessions): isDue = true
    default: break
    }
    for command in commands where !formerRoommates.isEmpty {
      if case .answered(_, let peer) = command, formerRoommates.contains(peer) { isDue = true }
      if case .cancelled = command { isDue = true }
    }
    guard isDue else { return }
    do {
      try reconcile(sender, context, effects: &effects)
      reviewed = context.directory.book
    } catch {
      effects += [.log("\(error)", .error), .setTimer(.reviewSessions, after: .seconds(5))]
    }
  }

  private mutating func reconcile(_ sender: Sender, _ context: SendContext, effects: inout [Effect]) throws {
    let nowBlocked = Set(context.directory.blocked.map(\.id))
    effects +=
      nowBlocked.subtracting(blocked).sorted().map(Effect.block)
      + blocked.subtracting(nowBlocked).sorted().map(Effect.unblock)
    blocked = nowBlocked

    let roommates = try context.database.rooms.roommates()
    formerRoommates = Set(roommates.filter { !$0.isMember }.map(\.peer.id))
    let contacts = context.directory.contacts.sorted { $0.key < $1.key }
    var unwanted = members
    for (peer, session) in contacts.map({ ($0, SessionName.contacts) }) + roommates.map({ ($0.peer, .rooms) }) {
      let member = SessionMember(peer: peer.id, session: session)
      removalDeadlines[member] = nil
      guard unwanted.remove(member) == nil else { continue }
      let addresses = try context.database.peers.addresses(of: peer)
      effects.append(.remember(Peer(id: peer.id, name: try DisplayName(peer.name)), session, addresses: addresses))
      members.insert(member)
    }
    removalDeadlines = removalDeadlines.filter { unwanted.contains($0.key) }
    for member in unwanted.sorted(by: { ($0.peer, $0.session.rawValue) < ($1.peer, $1.session.rawValue) }) {
      let deadline = removalDeadlines.removeValue(forKey: member) ?? context.now.instant + Self.removalDelay
      if sender.connections[member.peer]?.hasUnsentAnswers == true, context.now.instant < deadline {
        removalDeadlines[member] = deadline
        effects.append(.setTimer(.reviewSessions, after: deadline - context.now.instant))
        continue
      }
      members.remove(member)
      effects.append(.remove(member.peer, from: member.session))
      // The library reports no end of a connection that we have ended ourselves.
      sender.restart(member.peer)
    }
  }
}
