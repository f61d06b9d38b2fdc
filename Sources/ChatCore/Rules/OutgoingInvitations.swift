/// Our own invitations of every kind. One to a peer whose key we know is an item; any other needs the code compared.
struct OutgoingInvitations {
  private struct Attempt {
    let peer: NamedPeer
    let ref: PeerRef
    /// Nil for an invitation to be contacts.
    let room: Room?
    var code: String?
    var isConfirmed: Bool = false
    var hasTimedOut: Bool = false
  }

  /// The command does not wait for a stranger's answer to a room's invitation, which lasts this long.
  private static let roomInvitationTime: Duration = .seconds(600)

  private var attempts: [PeerID: Attempt] = [:]

  mutating func begin(to peer: NamedPeer, room name: String?, note: String, timeout: Duration, in tx: Transaction)
    throws
  {
    let directory = try tx.directory
    let ref = directory.ref(peer.id, calling: try? DisplayName(peer.name))
    let room = try name.map { try directory.room(called: $0, forInviting: 1) }
    if let room {
      let stored = try setInvited(true, peer, to: room, in: tx)
      if try stored.isContact || tx.rooms.roommates().contains(where: { $0.peer.id == peer.id && $0.isMember }) {
        return tx.emit(.reply(.queued(to: ref.id, [try tx.enqueue(.invitation, in: room, for: [stored])])))
      }
      tx.emit(.setTimer(.invitationTimeout(peer.id), after: max(timeout, .seconds(1))))
    } else if let code = directory.contact(peer.id)?.code {
      return tx.emit(.reply(.paired(directory.ref(peer.id), code: code)))
    }
    guard attempts[peer.id] == nil else {
      throw Failure(.failed, "\(ref.label) is being invited already; wait for that invitation to end")
    }
    attempts[peer.id] = Attempt(peer: peer, ref: ref, room: room)
    let context: InvitationContext = room.map { .room($0.id, name: $0.name) } ?? .note(note)
    let limit = room == nil ? max(timeout, .milliseconds(1)) : Self.roomInvitationTime
    tx.emit(.invite(peer.id, room == nil ? .contacts : .rooms, context: context.encoded, timeout: limit))
  }

  mutating func show(_ code: Code, of id: PeerID, in tx: Transaction) throws {
    attempts[id]?.code = code.digits
    guard let attempt = attempts[id] else { return }
    let warning = try tx.directory.warning(about: attempt.ref, earlierTries: code.earlierTries)
    let vouch = warning == nil ? try tx.vouch(for: id) : nil
    tx.emit(.invitationProgress(id, .code(attempt.ref, code: code.digits, warning: warning, vouch: vouch)))
  }

  mutating func confirm(_ id: PeerID, in tx: Transaction) {
    guard let attempt = attempts[id], attempt.code != nil else { return }
    attempts[id]?.isConfirmed = true
    tx.emit(.confirmCode(of: id))
    if attempt.room != nil { tx.emit(.invitationProgress(id, .done)) }
  }

  mutating func timeOut(_ id: PeerID, in tx: Transaction) {
    guard let attempt = attempts[id], attempt.room != nil, attempt.code == nil else { return }
    attempts[id]?.hasTimedOut = true
    tx.emit(.withdrawInvitation(to: id))
  }

  mutating func noteJoin(of id: PeerID, in tx: Transaction) throws {
    if let attempt = attempts[id], attempt.room == nil {
      if attempt.isConfirmed { try end(to: id, .success(attempt.code), in: tx) }
    } else if try tx.directory.contact(id) == nil {
      // News that waited for a full disk can end an invitation here that the peer then accepts.
      tx.emit(.remove(id, from: .contacts))
    }
  }

  mutating func end(to id: PeerID, _ result: Result<String?, EarshotError>, in tx: Transaction) throws {
    guard let attempt = attempts[id] else { return }
    switch (result, attempt.room) {
    case (.success(let code), nil):
      guard let code = try code ?? tx.directory.contact(id)?.code else {
        let failure = Failure(
          .failed, "the last chat with \(attempt.ref.label) is still closing; try again in a moment")
        return try abandon(to: id, failure, in: tx)
      }
      try tx.addContact(id, name: attempt.peer.name, code: code)
      tx.emit(.invitationProgress(id, .paired(try tx.directory.ref(id), code: code)))
    case (.success(nil), let room?):
      // The peer was still in the session from an earlier room, so its key is known.
      let ticket = try tx.enqueue(.invitation, in: room, for: [setInvited(true, attempt.peer, to: room, in: tx)])
      tx.emit(.invitationProgress(id, .queued(to: attempt.ref.id, [ticket])))
    case (.success, _): break
    case (.failure(let error), let room):
      // The library carries on by itself while no code can be known. Another try here would be one that nobody sees.
      if let room, try tx.directory.room(room.id) != nil { try setInvited(false, attempt.peer, to: room, in: tx) }
      return try abandon(to: id, Self.failure(of: attempt, error), cause: error, in: tx)
    }
    attempts[id] = nil
  }

  /// Stores nothing, so it also serves when the disk is full.
  mutating func abandon(to id: PeerID, _ failure: Failure, cause: EarshotError? = nil, in tx: Transaction) throws {
    guard let attempt = attempts.removeValue(forKey: id) else { return }
    if let room = attempt.room?.name, attempt.isConfirmed {
      let reason = cause?.message ?? failure.message
      return tx.emit(.publish(.roomNews(room: room, "\(attempt.ref.label) has not joined +\(room): \(reason).")))
    }
    // The session may have admitted the peer already.
    if attempt.room == nil, try tx.directory.contact(id) == nil { tx.emit(.remove(id, from: .contacts)) }
    tx.emit(.invitationProgress(id, .failure(failure)))
  }

  /// A `join` is taken only from somebody who is marked as invited.
  @discardableResult
  private func setInvited(_ isInvited: Bool, _ peer: NamedPeer, to room: Room, in tx: Transaction) throws -> StoredPeer
  {
    var member = try tx.rooms.member(tx.peers.add(peer.id, name: peer.name), of: room)
    guard !isInvited || !member.isRemoved else {
      let label = try tx.label(peer.id)
      throw Failure(
        .refused, "\(label) was removed from +\(room.name); only after `earshot new-identity` can they come back")
    }
    member.isInvited = isInvited
    try tx.rooms.store(member, in: room)
    return member.peer
  }

  private static func failure(of attempt: Attempt, _ error: EarshotError) -> Failure {
    let name = attempt.ref.label
    if attempt.hasTimedOut { return Failure(.timedOut, "\(name) cannot be reached; `earshot links` says why") }
    if attempt.room != nil { return Failure(Failure(error).kind, "cannot invite \(name): \(error)") }
    return switch error.code {
    case .declined: Failure(.refused, "\(name) declined the invitation")
    case .timedOut:
      Failure(.timedOut, "\(name) did not answer the invitation in time; ask them to open `earshot`, and invite again")
    case .refused: Failure(.refused, "\(name) takes no invitation: \(error)")
    case .notConnected: Failure(.failed, "the link to \(name) was lost during the invitation; invite again")
    case .busy: Failure(.failed, "cannot invite \(name): \(error)")
    default: Failure(.failed, "cannot invite \(name): \(error); try again")
    }
  }
}
