/// What the core asks of the service. Effects are performed in order, and all that led to them is on disk by then.
package enum Effect: Sendable {
  /// The answer to the input.
  case reply(Reply)
  /// The input could not be stored. Give it again in a second, and until then nothing newer from the same source.
  case retryInput
  /// Replaces an earlier setting of the same timer.
  case setTimer(Timer, after: Duration)

  /// Something was erased, and the database's write-ahead log still holds it.
  case purge

  // For people.
  /// Stored events may have been added, and what a chat shows may have changed.
  case changed
  case publish(Event)
  case notice(String, LogLevel)
  case log(String, LogLevel)

  // Connections. For one peer, each of the first two waits for the input that the last has led to.
  /// Take whichever pipe leads to the peer now, and keep to it. Leads to `opened`.
  case open(PeerID)
  /// Leads to `sent`.
  case send([[UInt8]], to: PeerID)
  case dropConnection(PeerID)
  case remember(Peer, SessionName, addresses: [LinkAddress])
  case remove(PeerID, from: SessionName)
  case block(PeerID)
  case unblock(PeerID)

  // Invitations.
  /// Leads to `code` and `ownInvitationEnded`.
  case invite(PeerID, SessionName, context: [UInt8], timeout: Duration)
  case confirmCode(of: PeerID)
  case withdrawInvitation(to: PeerID)
  /// A reply for the command that is inviting this peer.
  case invitationProgress(PeerID, Reply)
  /// Leads to `acceptFailed` if the invitation has ended meanwhile.
  case accept(PendingInvitation, into: SessionName)
  case decline(PeerID, wasShown: Bool)

  // Files. The first three lead to `transfer` inputs.
  case upload(Transfer)
  /// Send this message, which calls the transfer off, and wait until it has arrived.
  case withdraw(Transfer, message: [UInt8])
  case download(Transfer, offer: Int, into: String)
  /// Stop its upload or download, and remove what a download has left.
  case cancel(Transfer)
  case answerOffer(Int, OfferAnswer)
  /// Remove these, and the copies of piped input that are no source of a transfer. Leads to `hiddenFoldersRemoved`.
  case cleanUp([HiddenFolder], sourcesInUse: [String])
}

/// What the sender of a file is told in place of a download.
package enum OfferAnswer: Sendable {
  case alreadySaved
  case declined
  case failed(String)
}

/// What a transaction tells the part of the core that sends. It is passed on only if the transaction commits.
enum SenderCommand {
  /// The peer's outbox has grown. With `isCarried`, only by what other members can bring it too.
  case queued(PeerID, isCarried: Bool)
  case queuedFile(PeerID)
  /// Offer it again, or withdraw it, ahead of the others.
  case fileDue(String, to: PeerID)
  /// Start again from the head of the outbox, on whichever pipe there is now.
  case restart(PeerID)
  case retryLater(PeerID)
  case answer(Record, to: PeerID)
  /// The peer has stored the item, or refused it for good.
  case answered(ItemRef, by: PeerID)
  case cannotStore(PeerID, reason: String)
  case capabilities(PeerID, kinds: Set<UInt8>)
  /// By the user, or by their expiry.
  case cancelled([Delivery])
  case roster(RosterUpdate, RoomID, to: PeerID)
  case roomChanged(RoomID)
  case carry(CarryCommand)
}

/// What a member has yet to be told about a room.
enum RosterUpdate: Hashable {
  case digest, wholeRoster
  case entry(PeerID)
  /// Another member says that it has left.
  case reportedGone
}
