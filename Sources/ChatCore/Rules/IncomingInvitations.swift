/// An invitation that waits for the user's answer, to be contacts or to a room.
package struct PendingInvitation: Sendable {
  package let peer: Peer
  /// Nil where the inviter's key is known. Such an invitation has come as an item, and is in the database.
  let code: String?
  let context: InvitationContext
  var earlierTries: Int = 0
  var vouch: String?
  var makesNewContact: Bool = false

  init(from peer: Peer, code: String?, _ context: InvitationContext) {
    (self.peer, self.code, self.context) = (peer, code, context)
  }

  var room: (id: RoomID, name: String)? { if case .room(let id, let name) = context { (id, name) } else { nil } }

  func summary(in directory: Directory) -> InvitationSummary {
    let note = if case .note(let text) = context { text } else { "" }
    let from = directory.ref(peer.id, calling: code == nil ? nil : peer.name)
    let warning = directory.warning(about: from, earlierTries: earlierTries)
    var summary = InvitationSummary(from: from, code: code, note: note, room: room?.name, warning: warning)
    summary.vouch = warning == nil ? vouch : nil
    return summary
  }
}

/// Other people's invitations of every kind, from their arrival to their answer.
package struct IncomingInvitations {
  /// Those with a code, oldest first. The library bounds how many there can be.
  private var waiting: [PendingInvitation] = []

  package func summaries(in directory: Directory) -> [InvitationSummary] {
    (waiting + directory.rooms.compactMap { stored(to: $0, in: directory) }).map { $0.summary(in: directory) }
  }

  mutating func receive(_ invitation: PendingInvitation, in tx: Transaction) throws {
    let (peer, directory, policy) = (invitation.peer, try tx.directory, tx.shared.settings.acceptance)
    if invitation.code != nil { waiting = waiting.filter { $0.peer.id != peer.id } + [invitation] }
    let isContactsRoom = invitation.room != nil && directory.contact(peer.id) != nil
    guard policy == .ask || policy == .all || (policy == .contacts && isContactsRoom) else {
      _ = try decline(invitation, wasShown: false, in: tx)
      return
    }
    let summary = invitation.summary(in: directory)
    tx.emit(.publish(.invitation(summary)))
    // Accepted unseen, a namesake would make a contact's name ambiguous.
    if policy == .all, invitation.code == nil || !directory.isTakenByContact(peer.name.text, otherThan: peer.id) {
      tx.emit(.setTimer(.acceptUnasked(summary.address), after: .zero))
    }
  }

  /// For one that has just been stored.
  mutating func receive(_ id: RoomID, from inviter: PeerID, in tx: Transaction) throws {
    guard let room = try tx.directory.room(id) else { return }
    if room.status == .member { try Rooms(tx: tx).confirmMembership(of: room, to: inviter) }
    if let invitation = try stored(to: room, in: tx.directory) { try receive(invitation, in: tx) }
  }

  mutating func noteEnd(from id: PeerID, _ outcome: InvitationOutcome, in tx: Transaction) throws {
    guard let invitation = waiting.first(where: { $0.peer.id == id }) else { return }
    remove(invitation, in: tx)
    let name = try invitation.summary(in: tx.directory).from.label
    switch outcome {
    case .timedOut: tx.notice("The invitation from \(name) timed out.")
    case .withdrawn: tx.notice("\(name) withdrew the invitation.")
    case .lost: tx.notice("Lost the link to \(name), which ends the invitation.")
    default: break
    }
  }

  mutating func accept(_ name: String, code: String?, in tx: Transaction) throws -> Reply {
    let directory = try tx.directory
    // Saying yes twice is harmless, also where the setting has said it first.
    guard let invitation = try find(name, in: directory, unlessJoined: true) else {
      return .rooms([directory.summary(of: try directory.resolveRoom(name))])
    }
    guard code == nil || invitation.code == nil || code == invitation.code else {
      throw Failure(
        .failed, "that is not the code of this invitation; check the digits, and decline if the two screens differ")
    }
    return try accept(invitation, in: tx)
  }

  mutating func acceptUnasked(_ address: String, in tx: Transaction) throws {
    guard let invitation = try? find(address, in: tx.directory), case let directory = try tx.directory else { return }
    _ = try accept(invitation, in: tx)
    guard invitation.code != nil else { return }
    tx.notice(
      "Accepted the invitation from \(invitation.summary(in: directory).from.label), as the setting `accept` is `all`.")
  }

  mutating func decline(_ name: String, in tx: Transaction) throws -> Reply {
    try find(name, in: tx.directory).map { try decline($0, wasShown: true, in: tx) } ?? .done
  }

  /// It is stored before the peer hears yes: a member whom we forgot in a crash would be told that we had left.
  private mutating func accept(_ pending: PendingInvitation, in tx: Transaction) throws -> Reply {
    var invitation = pending
    let (peer, rooms) = (invitation.peer, Rooms(tx: tx))
    invitation.makesNewContact = try invitation.room == nil && tx.directory.contact(peer.id) == nil
    if invitation.code != nil {
      remove(invitation, in: tx)
      tx.emit(.accept(invitation, into: invitation.room == nil ? .contacts : .rooms))
    }
    guard let (id, name) = invitation.room else {
      try tx.addContact(peer.id, name: peer.name.text, code: invitation.code ?? "")
      return .paired(try tx.directory.ref(peer.id), code: invitation.code ?? "")
    }
    guard let room = try rooms.storeInvitation(to: id, named: name, from: tx.peers.add(peer.id, name: peer.name.text))
    else { throw Failure(.failed, "you have too many rooms or invitations to them; leave or decline some first") }
    if room.status == .member { try rooms.confirmMembership(of: room, to: peer.id) }
    if !room.isActive { try rooms.answerInvitation(to: room, accepting: true) }
    return try .rooms([tx.directory.summary(of: tx.directory.room(id) ?? room)])
  }

  private mutating func decline(_ invitation: PendingInvitation, wasShown: Bool, in tx: Transaction) throws -> Reply {
    let directory = try tx.directory
    if invitation.code == nil, let room = directory.room(invitation.room?.id) {
      try Rooms(tx: tx).answerInvitation(to: room, accepting: false)
      return .rooms([directory.summary(of: room)])
    }
    remove(invitation, in: tx)
    tx.emit(.decline(invitation.peer.id, wasShown: wasShown))
    return .peer(invitation.summary(in: directory).from)
  }

  private mutating func remove(_ invitation: PendingInvitation, in tx: Transaction) {
    waiting.removeAll { $0.peer.id == invitation.peer.id }
    tx.emit(.changed)
  }

  private func stored(to room: Room, in directory: Directory) -> PendingInvitation? {
    guard room.status == .invited, let inviter = room.inviter.flatMap(directory.stored),
      let name = try? DisplayName(inviter.name)
    else { return nil }
    return PendingInvitation(from: Peer(id: inviter.id, name: name), code: nil, .room(room.id, name: room.name))
  }

  /// Takes a `+room` or an inviter's name. Nil only with `unlessJoined`, for a room that we are in.
  private func find(_ name: String, in directory: Directory, unlessJoined: Bool = false) throws -> PendingInvitation? {
    guard name.hasPrefix("+") else { return try find(inviter: name, in: directory) }
    if let room = try? directory.resolveRoom(name), let invitation = stored(to: room, in: directory) {
      return invitation
    }
    let matches = waiting.filter { $0.room?.name.folded == name.dropFirst().folded }
    guard matches.count <= 1 else {
      let choices = matches.map { $0.summary(in: directory).from.label }.joined(separator: ", ")
      throw Failure(.usage, "several people invite you to a room of that name; answer one of them: \(choices)")
    }
    if let match = matches.first { return match }
    let room = try directory.resolveRoom(name)
    if unlessJoined, room.isActive { return nil }
    throw Failure(.failed, "there is no invitation to +\(room.name); ask a member for one")
  }

  private func find(inviter name: String, in directory: Directory) throws -> PendingInvitation {
    let strangers = waiting.map(\.peer).filter { directory.contact($0.id) == nil }
    let inviters = strangers.map { NamedPeer(id: $0.id, name: $0.name.text, isContact: false) }
    let peer = try PeerQuery(name).match(among: directory.contacts.map(\.named) + inviters) ?? directory.resolve(name)
    if let invitation = waiting.first(where: { $0.peer.id == peer.id }) { return invitation }
    let label = directory.ref(peer.id).label
    if peer.isContact, let namesake = inviters.first(where: { $0.name.folded == peer.name.folded }) {
      throw Failure(
        .usage,
        "the invitation is not from your contact \(label); to answer the stranger, name \(namesake.qualifiedName)")
    }
    let advice = peer.isContact ? "you are contacts already" : "it may have timed out, so ask for a new one"
    throw Failure(.failed, "there is no invitation from \(label); \(advice)")
  }
}
