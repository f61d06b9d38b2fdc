/// Hands each input to the rule whose job it is. The rules that remember something between inputs are held here.
package struct Rules {
  package private(set) var incoming: IncomingInvitations = IncomingInvitations()
  package private(set) var typing: Typing = Typing()
  private var outgoing: OutgoingInvitations = OutgoingInvitations()
  private var inbox: Inbox = Inbox()
  private var presence: PeerPresence = PeerPresence()
  private var downloads: Downloads = Downloads()
  private var fileCarrier: FileCarrier = FileCarrier()
  private var connectedRoommates: Set<PeerID> = []

  mutating func apply(_ input: Input, in tx: Transaction) throws {
    var membership = RoomMembership(tx: tx)
    switch input {
    case .start:
      // The last run may have ended between a deletion and its purge.
      tx.emit(.purge)
      for timer in [Timer.expireMessages, .expireTransfers, .cleanUp, .claimOldRooms, .signReceipts(nil)] {
        tx.emit(.setTimer(timer, after: .zero))
      }
    case .settings(let settings):
      tx.shared.settings = settings
      tx.emit(.changed)
      tx.emit(.setTimer(.expireTransfers, after: .zero))
    case .identityReplaced:
      for peer in try tx.directory.book.peers.values {
        try Contacts(tx: tx).end(peer.id)
        try tx.outbox.failAll(for: peer, in: nil, reason: .chatEnded)
      }
      for room in try tx.directory.rooms where room.status != .left { try Rooms(tx: tx).markLeft(room) }
    case .timer(let timer): try fire(timer, in: tx)
    case .request(let request): tx.emit(.reply(try answer(request, in: tx)))
    case .guest(let input): try Guests(tx: tx).apply(input)
    case .reached(let peer, let address): try tx.peers.addTypedAddress(address, of: peer)
    case .peer(let report):
      let isBack = report.state == .connected && tx.shared.reports[report.id]?.state == .reconnecting
      if isBack, connectedRoommates.contains(report.id) { downloads.search.wake(in: tx) }
      try presence.note(report, in: tx)

    case .connected(let peer, let session):
      // The session can tell of a new member, and pass on its first messages, before the invitation returns.
      if session == .contacts { try outgoing.noteJoin(of: peer, in: tx) } else { connectedRoommates.insert(peer) }
      if session == .rooms { downloads.search.wake(in: tx) }
      tx.tellSender(.restart(peer))
    case .reconnecting(let peer, let session):
      guard session == .contacts, try tx.directory.contact(peer) != nil else { break }
      tx.notice("Lost the link to \(try tx.label(peer)); messages wait until it is back.")
    case .disconnected(let peer, let session, let reason):
      if session == .contacts { try Contacts(tx: tx).noteDisconnection(of: peer, reason) }
      if session == .rooms {
        try membership.noteDisconnection(of: peer, reason, wasConnected: connectedRoommates.remove(peer) != nil)
      }
      tx.tellSender(.restart(peer))
    case .received(let batch):
      try typing.note(batch, in: tx)
      for news in try inbox.store(batch, membership: &membership, in: tx) { try note(news, in: tx) }

    case .invite(let peer, let room, let note, let timeout):
      try outgoing.begin(to: peer, room: room, note: note, timeout: timeout, in: tx)
    case .code(let code, let peer): try outgoing.show(code, of: peer, in: tx)
    case .confirmCode(let peer): outgoing.confirm(peer, in: tx)
    case .withdrawInvitation(let peer): tx.emit(.withdrawInvitation(to: peer))
    case .ownInvitationEnded(let peer, let result): try outgoing.end(to: peer, result, in: tx)
    case .invitation(let peer, let code, let context):
      var invitation = PendingInvitation(from: peer, code: code.digits, InvitationContext(decoding: context))
      (invitation.earlierTries, invitation.vouch) = (code.earlierTries, try tx.vouch(for: peer.id))
      try incoming.receive(invitation, in: tx)
    case .invitationEnded(let peer, let outcome): try incoming.noteEnd(from: peer, outcome, in: tx)
    case .acceptFailed(let invitation):
      if let room = invitation.room, let peer = try tx.directory.stored(invitation.peer.id) {
        try membership.noteRejection(by: peer, in: room.id)
      }
      if invitation.makesNewContact { try Contacts(tx: tx).end(invitation.peer.id) }
      let label = try tx.directory.ref(invitation.peer.id, calling: invitation.peer.name).label
      tx.emit(.reply(.failure(Failure(.failed, "the invitation from \(label) has ended; ask for a new one"))))

    case .sendFiles(let files, let name, let hashes):
      tx.emit(.reply(.files(try Uploads(tx: tx).enqueue(files, hashes: hashes, for: tx.directory.audience(name)))))
    case .offer(let offer): try downloads.receive(offer, in: tx)
    case .offerEnded(let offer, let error): try downloads.noteEnd(of: offer, error, in: tx)
    case .transfer(let id, .progress(let bytes)): try tx.noteProgress(of: id, bytes: bytes)
    case .transfer(let id, let step):
      try Uploads(tx: tx).note(step, of: id)
      try downloads.note(step, of: id, in: tx)
      fileCarrier.note(step, of: id, in: tx)
    case .hiddenFoldersRemoved(let ids): for id in ids { try tx.database.transfers.removeHiddenFolder(of: id) }
    case .opened, .sent: break  // These are for `Sender`.
    }
    for (room, inviter) in try membership.announceChanges() { try incoming.receive(room, from: inviter, in: tx) }
  }

  /// Runs in place of an input that has failed, and stores nothing.
  mutating func recover(from error: any Error, of input: Input, in tx: Transaction) throws {
    let cause = (error as? StorageError)?.cause ?? "the database is damaged"
    switch input {
    case .received(let batch):
      let senders = batch.filter(\.record.wantsAnswer).map(\.sender)
      for peer in Set(senders).sorted() { tx.tellSender(.answer(.cannotStore(reason: cause), to: peer)) }
    case .offer(let offer):
      tx.emit(.answerOffer(offer.number, .failed("the receiver cannot keep a record of it: \(cause)")))
    case .ownInvitationEnded(let peer, _): try outgoing.abandon(to: peer, Failure(error), in: tx)
    case .timer(.acceptUnasked): tx.notice("Could not accept an invitation: \(error).", .error)
    case .timer(.storeAddresses): tx.emit(.log("\(error)", .error))
    case .timer(let timer):
      tx.notice("What is due cannot be recorded, and is tried again in a minute: \(error).", .error)
      tx.emit(.setTimer(timer, after: .seconds(60)))
    default: tx.emit(.reply(.failure(Failure(error))))
    }
  }

  /// Runs after any change of contacts or rooms.
  mutating func reviewPartners(in tx: Transaction) throws {
    try Guests(tx: tx).review()
    for transfer in try tx.database.transfers.unfinished()
    where try !tx.directory.isPartner(transfer.peer, in: transfer.room) {
      try downloads.end(transfer, as: .failed, .chatEnded, in: tx)
    }
    try fileCarrier.cancelForFormerMembers(in: tx)
  }

  private mutating func note(_ news: FileNews, in tx: Transaction) throws {
    switch news {
    case .withdrawn(let id, let sender): try downloads.noteWithdrawal(of: id, by: sender, in: tx)
    case .note(.offer(let file, let name, let size, let entries), let author, let room, let age):
      let id = RoomFile.transferID(of: file.id, from: author, to: tx.shared.ownID, by: tx.shared.cryptography)
      var offer = Offer(
        number: 0, id: id, peer: author, context: room.bytes + file.encoded, name: name,
        nameBytes: name.unicodeScalars.count, size: size)
      offer.entries = entries
      try downloads.noteCarried(offer, in: tx)
      try Guests(tx: tx).noteAge(age, ofTransfer: id, in: room)
    case .note(.end(let id, let outcome), let peer, _, _):
      guard let transfer = try tx.unfinishedTransfer(id), transfer.peer == peer else { return }
      if transfer.isOutgoing { try Uploads(tx: tx).noteEnd(of: transfer, outcome) }
      try downloads.noteWithdrawal(of: id, by: peer, in: tx)
    case .query(let file, let author, let wantsOffer, let peer, let room):
      try fileCarrier.answer(
        file, by: author, in: room, to: peer, wantsOffer: wantsOffer, in: tx, hopsAway: downloads.hopsAway)
    case .state(let id, let hops, let peer):
      try downloads.search.noteState(of: id, hops: hops, from: peer, tx.directory)
    }
  }

  private mutating func fire(_ timer: Timer, in tx: Transaction) throws {
    switch timer {
    case .expireMessages: try Messages(tx: tx).expire()
    case .expireTransfers: try downloads.expire(in: tx)
    case .cleanUp:
      let table = tx.database.transfers
      tx.emit(.cleanUp(try table.unwantedHiddenFolders(at: tx.now.date), sourcesInUse: try table.sourcePaths()))
    case .storeAddresses(let peer): try presence.storeAddresses(of: peer, in: tx)
    case .acceptUnasked(let address): try incoming.acceptUnasked(address, in: tx)
    case .invitationTimeout(let peer): outgoing.timeOut(peer, in: tx)
    case .findFiles: try downloads.findSources(in: tx)
    case .claimOldRooms: try RoomAdmin(tx: tx).claimOldRooms()
    case .signReceipts(let author): try CarriedReceipts(tx: tx).signDue(for: author)
    case .announceLogs, .fetchLogs, .deliverUncarried, .reviewSessions, .resend, .retryUpload, .sendDigest, .rejoin:
      break  // For `Sender` and `SessionMembers`.
    }
  }

  private mutating func answer(_ request: Request, in tx: Transaction) throws -> Reply {
    let (contacts, rooms, messages) = (Contacts(tx: tx), Rooms(tx: tx), Messages(tx: tx))
    switch request {
    case .accept(let name, let code): return try incoming.accept(name, code: code, in: tx)
    case .decline(let name): return try incoming.decline(name, in: tx)
    case .leave(let name) where name.hasPrefix("+"): return try rooms.leave(tx.directory.resolveRoom(name))
    case .leave(let name): return try contacts.leave(tx.directory.resolveContact(name))
    case .forget(let name):
      let conversation: Conversation =
        try name.hasPrefix("+") ? .room(tx.directory.resolveRoom(name)) : .direct(tx.directory.resolveStored(name))
      let reply = try conversation.room.map(rooms.forget) ?? contacts.leave(tx.directory.resolveStored(name))
      if case .direct(let peer) = conversation { try tx.directory.guest(peer.id).map(Guests(tx: tx).end) }
      // Ending a transfer stores it, so that comes before the erasing.
      try reviewPartners(in: tx)
      try tx.database.conversations.erase(conversation)
      try tx.database.usage.recount()
      tx.hasErased = true
      if case .direct(let peer) = conversation { try tx.peers.removeIfUnused(peer) }
      return reply
    case .alias(let peer, let name): return .peer(try contacts.rename(peer, to: name))
    case .block(let peer): return .peer(try contacts.block(peer))
    case .unblock(let peer): return .peer(try contacts.unblock(peer))
    case .createRoom(let name): return .rooms([try rooms.create(name, sharesHistory: false)])
    case .room(let name, let request): return try RoomRequests(tx: tx).answer(request, about: name)
    case .send(let name, let drafts, let lifetime): return try messages.send(drafts, to: name, lifetime: lifetime)
    case .reply(let name, let query, let drafts, let lifetime):
      return try messages.send(drafts, to: name, lifetime: lifetime, about: query)
    case .correct(let query, let correction): return try OwnCorrections(tx: tx).send(correction, of: query)
    case .mute(let name, let isMuted):
      try tx.database.conversations.setMuted(isMuted, tx.database.conversations.resolve(name))
      return .done
    case .typing(let name, let isTyping):
      try typing.send(isTyping, in: name, tx)
      return .done
    case .sendCard(let name, let card): return try Cards.send(card, to: name, in: tx)
    case .cancel(let id): return .outbox(try messages.cancel(id))
    case .markRead(let name, let item): return try messages.markRead(name, through: item)
    case .files: return .files(try tx.shared.transfers.list(in: tx))
    case .answerFile(let id, let answer): return .files([try downloads.answer(answer, to: id, in: tx)])
    case .answerFiles(let answer, let all):
      return .files(try tx.transferIDs(taking: answer, all: all).map { try downloads.answer(answer, to: $0, in: tx) })
    default: throw Failure.unexpectedReply
    }
  }
}
