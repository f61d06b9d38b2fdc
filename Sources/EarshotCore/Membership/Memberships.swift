/// The local sessions that one peer is admitted to.
///
/// Each side admits the other by itself and says so with `join`. They are connected once both have.
final class Memberships {
  private struct Member {
    let session: SessionID
    var partner: SessionID
    var isRemembered: Bool
    /// The invitation that admitted the peer, which can still be withdrawn until the peer joins.
    var round: UInt64?
    var outgoing: OutgoingChannel
    var incoming: IncomingChannel?
    /// Set once we are leaving, and only waiting for what was sent to arrive.
    var drain: (acknowledged: Int, since: Instant)?
  }

  private struct Join {
    let to: SessionID
    let from: SessionID
    let channel: Int
  }

  private let world: World
  private let line: PeerLine
  private var members: [Member] = []
  /// A join that came while the local user had yet to confirm the code.
  private var heldJoin: Join?
  /// Leaves that the peer has not acknowledged. They are said again to its next peer session.
  private var farewells: [ControlMessage] = []

  init(world: World, line: PeerLine) { (self.world, self.line) = (world, line) }

  var isEmpty: Bool { members.isEmpty }
  var isAdmitted: Bool { members.contains { $0.drain == nil } }
  var isConnected: Bool { members.contains { $0.incoming != nil } }
  var owesFarewell: Bool { !farewells.isEmpty }
  var sessions: [SessionID] { members.filter { $0.drain == nil }.map(\.session) }
  var connectedSessions: [SessionID] { members.filter { $0.incoming != nil }.map(\.session) }

  func isLeaving(_ session: SessionID) -> Bool { members.contains { $0.session == session && $0.drain != nil } }

  /// The channel that the session's messages leave on, while the peer is connected.
  func channel(of session: SessionID) -> OutgoingChannel? {
    members.first { $0.session == session && $0.incoming != nil }?.outgoing
  }

  func admit(to session: SessionID, partner: SessionID, remembers: Bool, round: UInt64?) throws(EarshotError) {
    if let index = index(of: session) {
      if members[index].drain == nil, members[index].partner == partner {
        members[index].isRemembered = members[index].isRemembered || remembers
        return
      }
      drop(at: index, reason: .left, tellsPeer: true)
    }
    farewells.removeAll { $0 == .leave(to: partner, from: session) }
    let channel = sendJoin(session: session, partner: partner)
    members.append(Member(session: session, partner: partner, isRemembered: remembers, round: round, outgoing: channel))
    if round != nil, let peer = line.named { world.emit(.membership(session, .connecting(peer))) }
    if let join = heldJoin, join.to == session {
      heldJoin = nil
      try handleJoin(join, mayHold: false)
    }
  }

  /// Stops listening at once, and says goodbye when what was sent has arrived.
  func leave(_ session: SessionID) {
    guard let index = index(of: session), members[index].drain == nil else { return }
    if let incoming = members[index].incoming { line.session.close(incoming) }
    members[index].incoming = nil
    members[index].drain = (members[index].outgoing.acknowledged, world.now)
  }

  func finishLeaving(_ session: SessionID) {
    if isLeaving(session), let index = index(of: session) { drop(at: index, reason: .left, tellsPeer: true) }
  }

  func dropAll() {
    while !members.isEmpty { drop(at: 0, reason: .left, tellsPeer: false) }
    (heldJoin, farewells) = (nil, [])
  }

  func handle(_ message: ControlMessage, isInRound: Bool) throws(EarshotError) {
    switch message {
    case .join(let to, let from, let channel):
      try handleJoin(Join(to: to, from: from, channel: channel), mayHold: isInRound)
    case .leave(let to, let from):
      if heldJoin?.to == to { heldJoin = nil }
      guard let index = index(of: to), members[index].partner == from else { return }
      drop(at: index, reason: .left, tellsPeer: false)
    case .endRound(let round, _):
      guard let index = members.firstIndex(where: { $0.round == round }) else { return }
      drop(at: index, reason: .withdrawn, tellsPeer: true)
    default: break
    }
  }

  func review(isInRound: Bool, deadline: inout Deadline) {
    if !isInRound, let join = heldJoin {
      heldJoin = nil
      line.send(.leave(to: join.from, from: join.to))
    }
    if owesFarewell, line.session.controlOut.backlog == 0 { farewells = [] }
    for index in members.indices.reversed() {
      guard let drain = members[index].drain else { continue }
      let channel = members[index].outgoing
      let since = channel.acknowledged > drain.acknowledged ? world.now : drain.since
      members[index].drain = (channel.acknowledged, since)
      if channel.backlog == 0 || deadline.hasPassed(since + Timings.drain) {
        drop(at: index, reason: .left, tellsPeer: true)
      }
    }
  }

  /// The peer session was replaced. Remembered peers are asked to join again; the others are out.
  func restart(reason: DisconnectReason) {
    heldJoin = nil
    let ended = members
    members = []
    for farewell in farewells { line.send(farewell) }
    for var member in ended {
      let stays = member.isRemembered && member.drain == nil
      endPipe(of: member, reason: reason, isReported: member.incoming != nil || !stays)
      if member.drain != nil, member.isRemembered { sayFarewell(member) }
      guard stays else { continue }
      member.outgoing = sendJoin(session: member.session, partner: member.partner)
      (member.incoming, member.round) = (nil, nil)
      members.append(member)
    }
  }

  private func index(of session: SessionID) -> Int? { members.firstIndex { $0.session == session } }

  private func sendJoin(session: SessionID, partner: SessionID) -> OutgoingChannel {
    let channel = line.session.openOutgoing(for: session, window: Limits.messageWindow)
    line.send(.join(to: partner, from: session, channel: channel.number))
    return channel
  }

  private func handleJoin(_ join: Join, mayHold: Bool) throws(EarshotError) {
    guard let index = index(of: join.to), members[index].partner == join.from else {
      if mayHold, heldJoin == nil { heldJoin = join } else { line.send(.leave(to: join.from, from: join.to)) }
      return
    }
    guard members[index].drain == nil else { return }
    guard members[index].incoming == nil, let peer = line.named else { throw .violation("a join out of turn") }
    let incoming = try line.session.openIncoming(join.channel, for: join.to, window: Limits.messageWindow)
    (members[index].incoming, members[index].round) = (incoming, nil)
    world.emit(.membership(join.to, .connected(peer, incoming)))
  }

  private func drop(at index: Int, reason: DisconnectReason, tellsPeer: Bool) {
    let member = members.remove(at: index)
    if let incoming = member.incoming { line.session.close(incoming) }
    endPipe(of: member, reason: reason, isReported: true)
    if tellsPeer { sayFarewell(member) }
  }

  private func sayFarewell(_ member: Member) {
    let farewell = ControlMessage.leave(to: member.partner, from: member.session)
    line.send(farewell)
    if member.isRemembered { farewells.append(farewell) }
  }

  private func endPipe(of member: Member, reason: DisconnectReason, isReported: Bool) {
    line.session.close(member.outgoing, EarshotError(.notConnected, "the connection to the peer ended (\(reason))"))
    world.emit(.sendProgress(member.session))
    if isReported, member.drain == nil, let peer = line.named {
      world.emit(.membership(member.session, .notConnected(peer, reason)))
    }
  }
}
