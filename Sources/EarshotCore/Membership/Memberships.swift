/// The local sessions that one peer is admitted to.
///
/// Each side admits the other by itself and says so with `join`. They are connected once both have.
final class Memberships {
  /// Why a peer is admitted.
  enum Basis: Equatable {
    case invitation(round: UInt64, remembers: Bool)
    case memory
    case introduction
  }

  private struct Member {
    let session: SessionID
    var partner: SessionID
    var isRemembered: Bool
    /// The invitation that admitted the peer, which can still be withdrawn until the peer joins.
    var round: UInt64?
    var outgoing: OutgoingChannel
    var incoming: IncomingChannel?
    /// When an introduced peer that has not joined is given up.
    var expiry: Instant?
    /// Set once we are leaving, and only waiting for what was sent to arrive.
    var drain: (backlog: Int, since: Instant)?
  }

  private struct Join {
    let to: SessionID
    let from: SessionID
    let channel: Int
    let arrival: Instant
  }

  private let node: LocalNode
  private let connection: PeerConnection
  private let streams: Streams
  private var members: [Member] = []
  /// Joins that came before the local user confirmed the code, or before the introduction.
  private var heldJoins: [Join] = []
  private var newlyConnected: [SessionID] = []
  /// Leaves that the peer has not acknowledged. They are said again to its next peer session.
  private var pendingLeaves: [ControlMessage] = []

  init(node: LocalNode, connection: PeerConnection, streams: Streams) {
    (self.node, self.connection, self.streams) = (node, connection, streams)
  }

  var isEmpty: Bool { members.isEmpty }
  var isAdmitted: Bool { members.contains { $0.drain == nil } }
  var isConnected: Bool { members.contains { $0.incoming != nil } }
  var hasPendingLeave: Bool { !pendingLeaves.isEmpty }
  var sessions: [SessionID] { members.filter { $0.drain == nil }.map(\.session) }
  var connectedSessions: [SessionID] { members.filter { $0.incoming != nil }.map(\.session) }

  func isLeaving(_ session: SessionID) -> Bool { members.contains { $0.session == session && $0.drain != nil } }

  /// The channel that the session's messages leave on, while the peer is connected.
  func channel(of session: SessionID) -> OutgoingChannel? {
    members.first { $0.session == session && $0.incoming != nil }?.outgoing
  }

  func connectedPartner(of session: SessionID) -> SessionID? {
    members.first { $0.session == session && $0.incoming != nil }?.partner
  }

  func takeNewlyConnected() -> [SessionID] {
    defer { newlyConnected = [] }
    return newlyConnected
  }

  func admit(to session: SessionID, partner: SessionID, by basis: Basis) throws(EarshotError) {
    let (round, remembers): (UInt64?, Bool) =
      if case .invitation(let round, let remembers) = basis { (round, remembers) } else { (nil, basis == .memory) }
    if let index = index(of: session) {
      if members[index].drain == nil, members[index].partner == partner {
        members[index].isRemembered = members[index].isRemembered || remembers
        return
      }
      drop(at: index, reason: .left, tellsPeer: true)
    }
    pendingLeaves.removeAll { $0 == .leave(to: partner, from: session) }
    let channel = sendJoin(session: session, partner: partner)
    let expiry = basis == .introduction ? node.now + Timings.introduction : nil
    members.append(
      Member(
        session: session, partner: partner, isRemembered: remembers, round: round, outgoing: channel, expiry: expiry))
    if basis != .memory, let peer = connection.named { node.emit(.membership(session, .connecting(peer))) }
    if let index = heldJoins.firstIndex(where: { $0.to == session }) {
      try handleJoin(heldJoins.remove(at: index), mayHold: false)
    }
  }

  /// Stops listening at once, and says goodbye when what was sent has arrived.
  func leave(_ session: SessionID) {
    guard let index = index(of: session), members[index].drain == nil else { return }
    if let incoming = members[index].incoming { connection.session.close(incoming) }
    members[index].incoming = nil
    members[index].drain = (connection.session.backlog(of: session), node.now)
  }

  func finishLeaving(_ session: SessionID) {
    if isLeaving(session), let index = index(of: session) { drop(at: index, reason: .left, tellsPeer: true) }
  }

  func dropAll() {
    while !members.isEmpty { drop(at: 0, reason: .left, tellsPeer: false) }
    (heldJoins, pendingLeaves) = ([], [])
  }

  func handle(_ message: ControlMessage, isInRound: Bool) throws(EarshotError) {
    switch message {
    case .join(let to, let from, let channel):
      guard !connection.session.isOwn(channel) else { throw .violation("it joined under one of our channel numbers") }
      heldJoins.removeAll { $0.to == to }
      try handleJoin(
        Join(to: to, from: from, channel: channel, arrival: node.now), mayHold: isInRound || holdsEarlyJoins(to))
    case .leave(let to, let from):
      heldJoins.removeAll { $0.to == to }
      guard let index = index(of: to), members[index].partner == from else { return }
      drop(at: index, reason: .left, tellsPeer: false)
    case .endRound(let round, _):
      guard let index = members.firstIndex(where: { $0.round == round }) else { return }
      drop(at: index, reason: .withdrawn, tellsPeer: true)
    default: break
    }
  }

  func review(isInRound: Bool, deadline: inout Deadline) {
    for index in heldJoins.indices.reversed() where !isInRound {
      let join = heldJoins[index]
      guard !holdsEarlyJoins(join.to) || deadline.hasPassed(join.arrival + Timings.introduction) else { continue }
      heldJoins.remove(at: index)
      connection.send(.leave(to: join.from, from: join.to))
    }
    if hasPendingLeave, connection.session.controlOut.backlog == 0 { pendingLeaves = [] }
    for index in members.indices.reversed() {
      if let expiry = members[index].expiry, deadline.hasPassed(expiry) {
        drop(at: index, reason: .lost, tellsPeer: true)
        continue
      }
      guard let drain = members[index].drain else { continue }
      let backlog = connection.session.backlog(of: members[index].session)
      let since = backlog < drain.backlog ? node.now : drain.since
      members[index].drain = (backlog, since)
      let isDrained = backlog == 0 && !streams.isDelivering(in: members[index].session)
      if isDrained || deadline.hasPassed(since + Timings.drain) {
        drop(at: index, reason: .left, tellsPeer: true)
      }
    }
  }

  /// The peer session was replaced. Remembered peers are asked to join again; the others are out.
  func restart(reason: DisconnectReason) {
    heldJoins = []
    let ended = members
    members = []
    for leave in pendingLeaves { connection.send(leave) }
    for var member in ended {
      // An introduced peer that has not joined yet has lost nothing.
      let stays = (member.isRemembered || member.expiry != nil) && member.drain == nil
      endPipe(of: member, reason: reason, isReported: member.incoming != nil || !stays)
      if member.drain != nil, member.isRemembered { sendLeave(member) }
      guard stays else { continue }
      member.outgoing = sendJoin(session: member.session, partner: member.partner)
      (member.incoming, member.round) = (nil, nil)
      members.append(member)
    }
  }

  private func holdsEarlyJoins(_ session: SessionID) -> Bool {
    node.groups[session] != nil || node.sessionsHoldingJoins.contains(session)
  }

  private func index(of session: SessionID) -> Int? { members.firstIndex { $0.session == session } }

  private func sendJoin(session: SessionID, partner: SessionID) -> OutgoingChannel {
    let channel = connection.session.openOutgoing(
      connection.session.makeNumber(), for: session, window: Limits.messageWindow)
    connection.send(.join(to: partner, from: session, channel: channel.number))
    return channel
  }

  private func handleJoin(_ join: Join, mayHold: Bool) throws(EarshotError) {
    guard let index = index(of: join.to), members[index].partner == join.from else {
      if mayHold, heldJoins.count < Limits.heldJoins {
        heldJoins.append(join)
      } else {
        connection.send(.leave(to: join.from, from: join.to))
      }
      return
    }
    guard members[index].drain == nil else { return }
    guard members[index].incoming == nil, let peer = connection.named else { throw .violation("a join out of turn") }
    let incoming = try connection.session.openIncoming(join.channel, for: join.to, window: Limits.messageWindow)
    (members[index].incoming, members[index].round, members[index].expiry) = (incoming, nil, nil)
    newlyConnected.append(join.to)
    node.emit(.membership(join.to, .connected(peer, incoming)))
  }

  private func drop(at index: Int, reason: DisconnectReason, tellsPeer: Bool) {
    let member = members.remove(at: index)
    if let incoming = member.incoming { connection.session.close(incoming) }
    endPipe(of: member, reason: reason, isReported: true)
    if tellsPeer { sendLeave(member) }
  }

  private func sendLeave(_ member: Member) {
    let leave = ControlMessage.leave(to: member.partner, from: member.session)
    connection.send(leave)
    if member.isRemembered { pendingLeaves.append(leave) }
  }

  private func endPipe(of member: Member, reason: DisconnectReason, isReported: Bool) {
    let error = EarshotError(.notConnected, "the connection ended: \(reason.explanation)")
    connection.session.close(member.outgoing, error)
    streams.endAll(in: member.session, error)
    node.emit(.sendProgress(member.session))
    if isReported, member.drain == nil, let peer = connection.named {
      node.emit(.membership(member.session, .notConnected(peer, reason)))
    }
  }
}
