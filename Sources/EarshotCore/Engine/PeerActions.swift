/// What an app does with peers: invite, admit, send, read and leave.
final class PeerActions {
  private let node: LocalNode
  private let peers: PeerTable
  private let links: LinkTable
  private let dialler: Dialler

  init(node: LocalNode, peers: PeerTable, links: LinkTable, dialler: Dialler) {
    (self.node, self.peers, self.links, self.dialler) = (node, peers, links, dialler)
  }

  var reports: [PeerReport] { peers.sorted.compactMap { PeerObserver.report(on: $0, now: node.now) } }

  /// The name that a peer has given, whether or not it is listed.
  func named(_ id: PeerID) -> Peer? { peers.records[id]?.connection.named }

  /// Whether the peer has introduced itself in the current peer session.
  func hasSpoken(_ id: PeerID) -> Bool { (peers.records[id]?.connection.session.controlIn.received ?? 0) > 0 }

  /// Returns the invitation's token; nil if the peer is in the session already.
  func invite(
    _ id: PeerID, to session: SessionID, context: [UInt8], timeout: Duration, remembers: Bool
  ) throws(EarshotError) -> Int? {
    guard id != node.key.id else { throw EarshotError(.invalidArgument, "a peer cannot invite itself") }
    guard !peers.blocked.contains(id) else { throw EarshotError(.refused, "this peer is blocked; unblock it first") }
    guard context.count <= Limits.contextBytes else {
      throw EarshotError(.invalidArgument, "an invitation's context may have at most \(Limits.contextBytes) bytes")
    }
    let peer = peers.touchOrCreate(id)
    guard !peer.memberships.sessions.contains(session) else { return nil }
    // The goodbye must reach the peer before the new invitation does.
    peer.memberships.finishLeaving(session)
    dialler.retryNow(peer)
    return try peer.invitations.invite(
      consent: .init(session: session, remembers: remembers, isConfirmed: false), context: context,
      timeout: min(timeout, Timings.longestInvitation))
  }

  /// Whether the invitation was still open.
  func accept(token: Int, from id: PeerID, into session: SessionID, remembers: Bool) -> Bool {
    guard let peer = peers.touch(id), peer.invitations.round?.token == token else { return false }
    peer.memberships.finishLeaving(session)
    peer.invitations.accept(into: session, remembers: remembers)
    return true
  }

  func confirm(token: Int, with id: PeerID) { peers.touch(id)?.invitations.confirm(token: token) }

  func endInvitation(token: Int, with id: PeerID, _ outcome: InvitationOutcome, wasShown: Bool) {
    if let invitations = peers.touch(id)?.invitations, invitations.round?.token == token {
      invitations.end(outcome, wasShown: wasShown)
    }
  }

  func remember(_ known: Peer, in session: SessionID, addresses: [LinkAddress]) {
    guard known.id != node.key.id, !peers.blocked.contains(known.id) else { return }
    let peer = peers.touchOrCreate(known.id)
    peer.connection.name = peer.connection.name ?? known.name
    peer.connection.remember(addresses)
    node.needsPlanning = true
    do {
      try peer.memberships.admit(to: session, partner: session, by: .memory)
    } catch {
      links.dropForViolation(peer, error)
    }
  }

  func remove(_ id: PeerID, from session: SessionID) {
    guard isMember(id, of: session) else { return }
    node.groups[session]?.insert(id)
    peers.touch(id)?.memberships.leave(session)
  }

  func isMember(_ id: PeerID, of session: SessionID) -> Bool {
    peers.records[id]?.memberships.sessions.contains(session) ?? false
  }

  func members(of session: SessionID) -> [PeerID] {
    peers.sorted.filter { $0.memberships.sessions.contains(session) }.map(\.id)
  }

  func connectedPeers(of session: SessionID) -> [Peer] {
    peers.sorted.filter { $0.memberships.channel(of: session) != nil }.compactMap(\.connection.named)
  }

  /// Whether some peer has yet to get all that was sent before a leave.
  func isDraining(_ session: SessionID) -> Bool {
    peers.records.values.contains { $0.memberships.isLeaving(session) }
  }

  /// Whether some peer in reach has yet to acknowledge a control message, such as a goodbye.
  var hasUnacknowledgedControl: Bool {
    peers.records.values.contains {
      $0.connection.session.controlOut.backlog > 0 && $0.links.active?.health.isSuspect == false
    }
  }

  func channel(to id: PeerID, in session: SessionID) -> OutgoingChannel? {
    peers.records[id]?.memberships.channel(of: session)
  }

  /// Returns the offset at which the message ends; nil if the window is full.
  func send(_ message: [UInt8], on channel: OutgoingChannel) throws(EarshotError) -> Int? {
    guard message.count <= Limits.messageBytes else {
      throw EarshotError(
        .invalidArgument, "a message may have at most \(Limits.messageBytes) bytes, and this one has \(message.count)")
    }
    if let failure = channel.failure { throw failure }
    guard channel.hasRoom(for: message.count) else { return nil }
    let mayWait = channel.mayGather(at: node.now) && message.count < Limits.gatheredMessageBytes
    channel.append(message: message)
    guard !mayWait, let peer = peers.records[channel.peer] else { return channel.end }
    // The peer is reviewed after the write anyway, and a review before it would only delay the message.
    if let link = peer.links.active, peer.hasOutput(on: link) {
      node.emit(.wantsToSend(link.id))
    } else {
      peers.touch(peer.id)
    }
    return channel.end
  }

  /// Takes the next whole message that ends by `offset`, which gives its sender credit.
  func read(_ channel: IncomingChannel, endingBy offset: Int) -> [UInt8]? {
    do {
      defer { if channel.hasCreditToSend { peers.touch(channel.peer) } }
      return try channel.popMessage(endingBy: offset)
    } catch {
      if let peer = peers.touch(channel.peer), peer.connection.session.incoming(channel.number) === channel {
        links.dropForViolation(peer, error)
      }
      return nil
    }
  }

  func release(_ channel: IncomingChannel) {
    channel.setHeld(false)
    peers.touch(channel.peer)
  }

  /// Returns the token of the `pong` to come.
  func ping(_ id: PeerID, via kind: String?) throws(EarshotError) -> Int {
    let own = peers.touch(id)?.links
    let links = [own?.active].compactMap(\.self) + (kind == nil ? [] : own?.all.filter(\.isBound) ?? [])
    guard let link = links.first(where: { kind == nil || $0.kind.name == kind }) else {
      throw EarshotError(.notConnected, "there is no \(kind.map { "\($0.printable) " } ?? "")link to this peer")
    }
    let token = node.makeToken()
    link.ping(token: token, now: node.now)
    return token
  }

  func cancelPing(token: Int, to id: PeerID) {
    for link in peers.records[id]?.links.all ?? [] { link.cancelPing(token: token) }
  }

  func readyForCall(from id: PeerID, kind: String) { peers.touch(id)?.connection.send(.readyForCall(kind: kind)) }

  func dropConnection(to id: PeerID) {
    guard let peer = peers.touch(id) else { return }
    for link in peer.links.all {
      links.close(link, saying: nil, EarshotError(.closed, "it was dropped from this side"))
    }
    peer.endSession(.lost)
  }

  func block(_ id: PeerID) {
    peers.blocked.insert(id)
    guard let peer = peers.touch(id) else { return }
    peer.invitations.end(.withdrawn)
    peer.memberships.dropAll()
    for link in peer.links.all { links.close(link, saying: .refused, EarshotError(.refused, "you blocked it")) }
    dialler.routes.removeAll { $1.owner == id && $1.isIdle }
  }

  func unblock(_ id: PeerID) {
    peers.blocked.remove(id)
    dialler.routes.retryNow(evenIfRefused: true) { $1.seems(toBe: id) }
  }
}
