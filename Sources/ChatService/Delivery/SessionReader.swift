import Earshot

/// The one reader of a session's events, which it handles in order. It never waits on a send.
@MainActor
struct SessionReader {
  let sessions: Sessions
  let directory: Directory
  let contacts: Contacts
  let inviter: Inviter
  let inbox: Inbox
  let couriers: Couriers
  let files: FileDesk
  let pipes: PipeDesk
  let roommates: Roommates
  let rooms: RoomDesk
  let hub: EventHub

  func run(on session: Session) async {
    let events = session.events
    while case let batch = await events.nextBatch(), !batch.isEmpty {
      guard (try? await handle(batch, on: session)) != nil else { return }
    }
  }

  private func handle(_ batch: [SessionEvent], on session: Session) async throws {
    var messages: [Message] = []
    for event in batch {
      if case .data(let message) = event {
        messages.append(message)
        continue
      }
      try await inbox.take(messages)
      messages = []
      try await handleChange(event, isOfContacts: session === sessions.contacts)
    }
    try await inbox.take(messages)
  }

  private func handleChange(_ event: SessionEvent, isOfContacts: Bool) async throws {
    switch event {
    case .connected(let peer):
      if isOfContacts { try await inviter.waitUntilStored(peer.id) }
      resume(with: peer.id)
      pipes.noteConnection()
    case .resource(let offer): files.receive(offer)
    case .stream(let stream): pipes.receive(stream)
    case .reconnecting(let peer) where isOfContacts:
      tell(of: peer) { "Lost the link to \($0); messages wait until it is back." }
    case .notConnected(let peer, let reason):
      if isOfContacts {
        try await handleEnd(of: peer, reason)
      } else if reason == .left || reason == .withdrawn {
        if reason == .withdrawn { rooms.noteWithdrawal(by: peer.id) }
        roommates.noteRebuff(by: peer.id)
      }
      resume(with: peer.id)
    default: break
    }
  }

  /// Starts afresh on whichever pipe there is now.
  private func resume(with peer: PeerID) {
    couriers.restart(to: peer)
    files.noteConnection(to: peer)
    roommates.greet(peer)
  }

  private func handleEnd(of peer: Peer, _ reason: DisconnectReason) async throws {
    switch reason {
    case .left, .withdrawn:
      // With a new pipe, a new invitation has overtaken this news.
      guard sessions.contacts.pipe(to: peer.id) == nil else { return }
      if reason == .withdrawn { tell(of: peer) { "\($0) did not confirm the invitation, so you are not contacts." } }
      try await inbox.persistently { try contacts.noteDeparture(of: peer.id) }
    case .stopped: tell(of: peer) { "\($0) has stopped Earshot; messages wait until it runs again." }
    case .lost: tell(of: peer) { "\($0) is out of reach; messages wait until they are back." }
    case .protocolViolation: tell(of: peer) { "\($0) broke the protocol, so the connection starts afresh." }
    default: break
    }
  }

  private func tell(of peer: Peer, _ sentence: (String) -> String) {
    if directory.contact(peer.id) != nil { hub.notice(sentence(directory.ref(peer.id).label)) }
  }
}
