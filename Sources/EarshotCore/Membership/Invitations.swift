/// The invitation under way with one peer. There is at most one, whichever side began it.
final class Invitations {
  /// Both sides agreed: admit the peer.
  struct Agreement {
    let consent: InvitationRound.Consent
    let partner: SessionID
    let round: UInt64
  }

  private(set) var round: InvitationRound?
  private let node: LocalNode
  private let connection: PeerConnection

  init(node: LocalNode, connection: PeerConnection) { (self.node, self.connection) = (node, connection) }

  /// Returns the token. If the peer's own invitation is waiting, that one serves for both.
  func invite(
    consent: InvitationRound.Consent, context: [UInt8], timeout: Duration
  ) throws(EarshotError) -> Int {
    guard var waiting = round else {
      let fresh = InvitationRound(
        token: node.makeToken(), isInviter: true, number: node.random.next(), nonce: node.makeNonce(),
        context: context, deadline: node.now + timeout, consent: consent)
      round = fresh
      sendInvitation(fresh)
      return fresh.token
    }
    guard waiting.consent == nil else { throw EarshotError(.busy, "an invitation to this peer is already under way") }
    guard node.mayMerge(consent.session, with: waiting.partner) else {
      throw EarshotError(.busy, "the peer has invited you to something else; answer that invitation first")
    }
    waiting.consent = consent
    waiting.deadline = min(waiting.deadline, node.now + timeout)
    round = waiting
    if let code = waiting.code, let peer = connection.named, let key = connection.key {
      node.emit(.invitationCode(token: waiting.token, peer: peer, key: key, code: code))
    }
    return waiting.token
  }

  func accept(into session: SessionID, remembers: Bool) {
    round?.consent = .init(session: session, remembers: remembers, isConfirmed: true)
  }

  func confirm(token: Int) {
    if round?.token == token { round?.consent?.isConfirmed = true }
  }

  /// Ends the round, and tells the peer.
  func end(_ outcome: InvitationOutcome, wasShown: Bool = true) {
    guard let round else { return }
    let said = outcome == .withdrawn && !round.isInviter ? .declined : outcome
    connection.send(.endRound(round: round.number, said))
    if said == .declined, wasShown { node.unansweredRounds.noteAnswer(to: round.token) }
    finish(outcome)
  }

  /// The peer session was replaced. An invitation that has revealed nothing yet can simply be made again.
  func restart() {
    if let round, round.isInviter, round.code == nil { sendInvitation(round) } else { finish(.lost) }
  }

  func review(deadline: inout Deadline) -> Agreement? {
    guard let round else { return nil }
    if let consent = round.consent, consent.isConfirmed, round.code != nil, let partner = round.partner {
      if !round.isInviter { connection.send(.accept(round: round.number, session: consent.session)) }
      round.budgets?.unfinished.refund()
      node.unansweredRounds.noteAnswer(to: round.token)
      finish(.accepted)
      return Agreement(consent: consent, partner: partner, round: round.number)
    }
    let revealBy = round.code == nil ? round.challengedAt.map { $0 + Timings.reveal } : nil
    if deadline.hasPassed(min(round.deadline, revealBy ?? round.deadline)) {
      end(.timedOut)
    } else if !round.isInviter, round.challengedAt == nil {
      challenge()
      deadline.wake(at: node.now + Timings.challengeRetry)
    }
    return nil
  }

  func handle(_ message: ControlMessage, isStranger: Bool) throws(EarshotError) {
    switch message {
    case .invite(let number, let session, let commitment, let timeout, let context):
      var offer = InvitationRound(
        token: node.makeToken(), isInviter: false, number: number, nonce: node.makeNonce(), context: context,
        deadline: node.now + min(timeout, Timings.longestInvitation), partner: session, commitment: commitment)
      offer.budgets = isStranger ? node.strangersRounds : node.membersRounds
      try consider(offer)
    case .challenge(round?.number, let nonce):
      guard let round, round.isInviter, round.code == nil else { throw .violation("a challenge out of turn") }
      connection.send(.reveal(round: round.number, nonce: round.nonce))
      try deriveCode(peerNonce: nonce)
    case .reveal(round?.number, let nonce):
      guard let round, round.isUnrevealed,
        InvitationRound.commitment(to: nonce, hash: node.hash) == round.commitment
      else { throw .violation("it revealed a nonce that it had not committed to") }
      try deriveCode(peerNonce: nonce)
      round.budgets?.unrevealed.refund()
      round.budgets?.awaitedReveals -= 1
    case .accept(round?.number, let session):
      guard let round, round.isInviter, round.code != nil else { throw .violation("an acceptance out of turn") }
      // An earlier release merges crossed invitations whatever they are to.
      if round.wasCrossed, let own = round.consent?.session, session != own, node.sessions[session] != nil {
        return end(.busy)
      }
      self.round?.partner = session
    case .endRound(round?.number, let outcome): finish(outcome)
    default: break  // It crossed with the end of its round.
    }
  }

  private func consider(_ incoming: InvitationRound) throws(EarshotError) {
    var offer = incoming
    if let own = round {
      guard own.isInviter, own.code == nil else { throw .violation("a second invitation beside the first") }
      // Crossed invitations: the lower ID's stands, and the other side takes it as the answer to its own if it can.
      if node.key.id < connection.peer {
        round?.wasCrossed = true
        return
      }
      if let consent = own.consent, node.mayMerge(consent.session, with: offer.partner) {
        (offer.token, offer.deadline, offer.consent) = (own.token, own.deadline, consent)
      } else {
        finish(.busy)
      }
    }
    round = offer
    if offer.consent == nil, node.settings.discoveryInfo == nil { return end(.refused) }
    if offer.budgets?.unfinished.take(now: node.now) == false { return end(.busy) }
    challenge()
  }

  /// Our nonce lets the inviter work out the code. Few may have one at a time, so the others wait their turn.
  private func challenge() {
    guard let offer = round, let budgets = offer.budgets else { return }
    guard budgets.unrevealed.take(now: node.now) else {
      guard budgets.awaitedReveals == 0 else { return }
      budgets.unfinished.refund()
      return end(.busy)
    }
    budgets.awaitedReveals += 1
    round?.challengedAt = node.now
    round?.earlierTries = node.unansweredRounds.add(offer.token, now: node.now)
    connection.send(.challenge(round: offer.number, nonce: offer.nonce))
  }

  private func deriveCode(peerNonce: [UInt8]) throws(EarshotError) {
    guard let key = connection.key, let peer = connection.named else {
      throw .violation("an invitation without a name")
    }
    round?.deriveCode(ownKey: node.key, peerKey: key, peerNonce: peerNonce, hash: node.hash)
    guard let round, let code = round.code else { return }
    if round.consent == nil {
      node.emit(.invitation(token: round.token, peer: peer, key: key, context: round.context, code: code))
    } else {
      node.emit(.invitationCode(token: round.token, peer: peer, key: key, code: code))
    }
  }

  private func sendInvitation(_ round: InvitationRound) {
    guard let consent = round.consent else { return }
    connection.send(
      .invite(
        round: round.number, session: consent.session,
        commitment: InvitationRound.commitment(to: round.nonce, hash: node.hash), timeout: round.deadline - node.now,
        context: round.context))
  }

  private func finish(_ outcome: InvitationOutcome) {
    guard let ended = round else { return }
    round = nil
    if ended.isUnrevealed {
      ended.budgets?.awaitedReveals -= 1
      node.emit(.brokenOffRound(connection.peer))
    }
    node.emit(.invitationEnded(token: ended.token, outcome))
  }
}
