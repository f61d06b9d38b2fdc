/// Everything about one peer. It routes the peer's frames among the parts, and lets each part act in turn.
final class PeerRecord {
  let connection: PeerConnection
  let invitations: Invitations
  let memberships: Memberships
  let streams: Streams
  var links = PeerLinks()
  var observer = PeerObserver()
  /// The kind on which a stranger is still in sight after its idle link was closed.
  var idleOn: LinkKind?
  /// A stranger's link is kept at least until then.
  var neededUntil: Instant
  var deadline: Instant?
  var isDirty: Bool = false
  /// From its latest hello.
  var capabilities: Capabilities?
  /// Set while it is connected, if it knows of relays.
  var neighbour: Neighbour?
  var direct: DirectState = DirectState()

  private let node: LocalNode
  private var unreachableSince: Instant?
  private var peersLink: LinkID?
  private var directMessages: [DirectMessage] = []

  init(id: PeerID, node: LocalNode) {
    self.node = node
    connection = PeerConnection(peer: id, node: node)
    invitations = Invitations(node: node, connection: connection)
    streams = Streams(node: node, connection: connection)
    memberships = Memberships(node: node, connection: connection, streams: streams)
    neededUntil = node.now + Timings.idleStranger
  }

  var id: PeerID { connection.peer }
  /// We want a link to it, and it may call us while we are hidden.
  var isWanted: Bool { !memberships.isEmpty || invitations.round != nil }
  var isKnown: Bool { isWanted || memberships.hasPendingLeave }
  var isStranger: Bool { memberships.isEmpty }
  /// Unfinished frames and control messages, and answers that it has not read.
  var heldBytes: Int {
    links.all.reduce(connection.session.controlIn.unreadCount + connection.session.controlOut.backlog) {
      $0 + $1.unparsedCount
    }
  }
  /// Either side's explicit choice counts, and ours first.
  var preference: Medium? {
    node.settings.preference ?? (memberships.isAdmitted ? connection.profile?.preference : nil)
  }

  var explanation: LinkExplanation {
    LinkExplanation(
      links: links, kinds: node.transports.map(\.kind), preference: preference,
      isOwnPreference: node.settings.preference != nil, now: node.now)
  }

  /// A fault in a frame ends the link alone.
  func handle(_ frame: Frame, on link: LinkRecord) throws(EarshotError) {
    switch frame {
    case .bind(let theirs, let ours): try bind(link, theirs: theirs, ours: ours)
    case .progress(let offset):
      for ping in try link.noteProgress(to: offset, now: node.now) {
        node.emit(.pong(token: ping.token, via: link.kind, roundTrip: ping.roundTrip))
      }
    // An unbound link still carries frames of a peer session that has ended.
    case .data(let number, let offset, let bytes) where link.isBound: try receive(bytes, number, offset, on: link)
    case .acknowledge(let number, let offset) where link.isBound:
      guard let channel = connection.session.outgoing(number), try channel.acknowledge(upTo: offset) else { return }
      if let session = channel.session, !streams.noteRoom(on: number) { node.emit(.sendProgress(session)) }
    case .credit(let number, let limit) where link.isBound: connection.session.outgoing(number)?.allow(upTo: limit)
    case .datagram(let number, let bytes) where link.isBound:
      guard let session = connection.session.incoming(number)?.session, let peer = connection.named else { return }
      node.emit(.datagram(session, Array(bytes), from: peer, via: link.kind))
    case .network(let interface, let speed): link.notePeersNetwork(interface: interface, speed: speed)
    case .hello: throw .violation("a second hello")
    default: break
    }
  }

  /// A fault here has spoiled the control channel, and so ends the peer session.
  func nextControlMessage() throws(EarshotError) -> ControlMessage? {
    guard let body = try connection.session.controlIn.popMessage(endingBy: connection.session.controlIn.received) else {
      return nil
    }
    return try ControlMessage(decoding: body)
  }

  func handle(_ message: ControlMessage) throws(EarshotError) {
    if case .relay = message {} else { node.needsPlanning = true }
    switch message {
    case .relay: break
    case .direct(let message):
      guard memberships.isAdmitted, capabilities?.contains(.directWiFi) == true else { break }
      directMessages.append(message)
    case .profile(let profile): connection.learn(profile)
    case .expectCall(let kind) where memberships.isAdmitted: node.emit(.expectCall(id, kind: kind))
    default:
      try invitations.handle(message, isStranger: !memberships.isAdmitted)
      var unused = Deadline(now: node.now)
      try concludeInvitation(deadline: &unused)
      try memberships.handle(message, isInRound: invitations.round != nil)
      try streams.handle(message) { memberships.connectedPartner(of: $0) != nil }
    }
    guard connection.session.controlOut.backlog <= Limits.controlBacklog else {
      throw .violation("it keeps asking and does not read the answers")
    }
  }

  /// What has come since the last review, which follows each piece of input.
  func takeDirectMessages() -> [DirectMessage] {
    defer { directMessages = [] }
    return directMessages
  }

  /// Lets invitations, memberships and the peer session act on the time and on what has changed.
  func reviewMembership(deadline: inout Deadline) throws(EarshotError) {
    if links.isReachable(at: node.now) {
      unreachableSince = nil
    } else if connection.session.remote != nil {
      let since = unreachableSince ?? node.now
      unreachableSince = since
      if deadline.hasPassed(since + node.settings.reconnectWindow) || (!isKnown && links.all.isEmpty) {
        endSession(.lost)
      }
    }
    try concludeInvitation(deadline: &deadline)
    streams.review()
    memberships.review(isInRound: invitations.round != nil, deadline: &deadline)
    // Without a link nobody reads the profile, and one for each change would pile up.
    if !links.all.isEmpty { connection.disclose(name: isWanted, addresses: memberships.isAdmitted) }
    if isWanted { neededUntil = node.now + Timings.idleStranger }
  }

  func hasOutput(on link: LinkRecord) -> Bool {
    link.hasPendingFrames || (link === links.active && connection.session.hasOutput(for: link.pace, room: link.room))
      || (isHedging(on: link) && link.room > 0 && connection.session.hasHedges)
  }

  /// The session may have ended since the link was chosen.
  func isHedging(on link: LinkRecord) -> Bool { link === links.hedge && link.isBound }

  /// Forgets all channels. The links stay, and are bound to the next peer session.
  func endSession(_ reason: DisconnectReason) {
    connection.replaceSession()
    (unreachableSince, directMessages, direct.hasOpenNetwork, direct.knowsOfOurs) = (nil, [], false, false)
    for link in links.all where link.phase >= .greeting {
      link.needsBind = true
      link.pendingAcknowledgements = []
      if link.isBound { link.enter(.binding, now: node.now) }
    }
    _ = links.choose(preference: preference, now: node.now)
    memberships.restart(reason: reason)
    invitations.restart()
    observer.forgetOutage()
    node.needsPlanning = true
  }

  private func concludeInvitation(deadline: inout Deadline) throws(EarshotError) {
    guard let agreement = invitations.review(deadline: &deadline) else { return }
    try memberships.admit(
      to: agreement.consent.session, partner: agreement.partner,
      by: .invitation(round: agreement.round, remembers: agreement.consent.remembers))
  }

  private func bind(_ link: LinkRecord, theirs: UInt64, ours: UInt64) throws(EarshotError) {
    guard theirs != 0 else { throw .violation("a peer session numbered 0") }
    link.claimedSession = theirs
    if let remote = connection.session.remote, remote != theirs { endSession(.restarted) }
    // If it names a session that we no longer have, it will start afresh on seeing our own `bind`.
    guard ours == 0 || ours == connection.session.local else { return }
    if connection.session.remote == nil {
      connection.session.remote = theirs
      for other in links.all where other.phase >= .greeting { other.needsBind = true }
    }
    if ours == connection.session.local { link.enter(.bound, now: node.now) }
  }

  private func receive(_ bytes: ArraySlice<UInt8>, _ number: Int, _ offset: Int, on link: LinkRecord)
    throws(EarshotError)
  {
    // The peer has moved, so it may know something about our active link that we do not.
    if peersLink != link.id, link !== links.active { links.active?.probe(now: node.now) }
    peersLink = link.id
    guard let channel = connection.session.incoming(number) else { return }
    if !link.pendingAcknowledgements.contains(number) { link.pendingAcknowledgements.append(number) }
    if try channel.accept(bytes, at: offset), channel.session != nil, !streams.noteData(on: number),
      let peer = connection.named
    {
      node.emit(.readable(channel, from: peer, via: link.kind))
    }
  }
}
