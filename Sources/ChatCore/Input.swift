/// The moment at which an input is handled.
package struct Time: Sendable {
  package let instant: Instant
  /// Milliseconds since 1970. It may jump, so it is only shown and used for expiry.
  package let date: Int64

  package init(instant: Instant, date: Int64) { (self.instant, self.date) = (instant, date) }
}

/// The library's two sessions. Either carries any record: the database says what a peer may send.
package enum SessionName: String, CaseIterable, Sendable {
  case contacts, rooms
}

/// Everything that can happen to a chat service.
package enum Input: Sendable {
  /// Comes first.
  case start
  case settings(Settings)
  /// The database is from another identity, whose contacts and rooms are not ours. Nobody is told.
  case identityReplaced
  case timer(Timer)

  // From commands. Each gets a `reply`, except that an invitation with a code gets `invitationProgress` later.
  case request(Request)
  case invite(NamedPeer, room: String?, note: String, timeout: Duration)
  case confirmCode(of: PeerID)
  case withdrawInvitation(to: PeerID)
  /// To a room, each file has its `Resource.contentHash`.
  case sendFiles([SourceFile], to: String, hashes: [[UInt8]] = [])
  case reached(PeerID, atTypedAddress: String)

  // From the guest page. It gets a `reply` only if it fails.
  case guest(GuestInput)

  // From the library.
  case peer(PeerReport)
  case connected(PeerID, SessionName)
  case reconnecting(PeerID, SessionName)
  case disconnected(PeerID, SessionName, DisconnectReason)
  case received([Incoming])
  case invitation(from: Peer, Code, context: [UInt8])
  case invitationEnded(from: PeerID, InvitationOutcome)
  case offer(Offer)
  case offerEnded(Offer, EarshotError?)

  // What has come of an effect.
  /// Nil if the peer is not connected.
  case opened(PeerID, Capabilities?)
  case sent(to: PeerID, succeeded: Bool)
  case code(Code, of: PeerID)
  /// With no code, the peer was in the session already.
  case ownInvitationEnded(to: PeerID, Result<String?, EarshotError>)
  case acceptFailed(PendingInvitation)
  case transfer(String, TransferStep)
  case hiddenFoldersRemoved(ofTransfers: [String])
}

/// An invitation's six digits, and how many codes peers could try unanswered before them.
package typealias Code = (digits: String, earlierTries: Int)

/// A record that has arrived.
package struct Incoming: Sendable {
  let sender: PeerID
  let session: SessionName
  let via: String
  let record: Record

  /// Cuts a session's messages into the batches that are each one transaction.
  package static func batches(
    of messages: [(sender: PeerID, via: String, bytes: [UInt8])], in session: SessionName
  ) -> some Sequence<[Incoming]> {
    let records = messages.lazy.flatMap { message in
      Record.unpack(message.bytes).lazy.map {
        Incoming(sender: message.sender, session: session, via: message.via, record: $0)
      }
    }
    return sequence(state: records.makeIterator()) { rest in
      var batch: [Incoming] = []
      while batch.count < Record.window, let next = rest.next() { batch.append(next) }
      return batch.isEmpty ? nil : batch
    }
  }
}

/// A file or folder that the user wants to send, as it is now.
package typealias SourceFile = (path: String, name: String, size: Int, entries: Int, fingerprint: String)

/// A peer's offer of a file or folder.
package struct Offer: Sendable {
  /// Chosen by the service. A transfer is offered again after each outage, and this tells the offers apart.
  package let number: Int
  package let id: String
  let peer: PeerID
  let room: RoomID?
  let roomFile: RoomFile?
  let name: String
  let nameBytes: Int
  let size: Int
  package var entries: Int = 1
  /// Whether its sender has `Capabilities.offersAgain`.
  package var canBePutOff: Bool = false

  package init(number: Int, id: String, peer: PeerID, context: [UInt8], name: String, nameBytes: Int, size: Int) {
    (self.number, self.id, self.peer) = (number, id, peer)
    roomFile = RoomFile(decoding: context.dropFirst(RoomID.byteCount))
    room = RoomID(bytes: roomFile == nil ? context : Array(context.prefix(RoomID.byteCount)))
    (self.name, self.nameBytes, self.size) = (name, nameBytes, size)
  }
}

/// How far an `upload`, a `withdraw` or a `download` has come.
package enum TransferStep: Sendable {
  case offered
  case progress(bytes: Int)
  /// The download is whole, and may take this path unless the reply is a failure.
  case naming(path: String)
  /// It has its path, and the sender may be told unless the reply is a failure.
  case named
  /// The file system has refused names, and these words say what they have become.
  case renamed(String)
  case uploadEnded(EarshotError?)
  case withdrawalEnded(EarshotError?)
  case downloadEnded(EarshotError?)
}

/// What the core can ask to be woken for.
package enum Timer: Hashable, Sendable {
  case expireMessages, expireTransfers, reviewSessions, cleanUp, announceLogs, fetchLogs, findFiles, claimOldRooms
  /// Nil for every author.
  case signReceipts(PeerID?)
  case deliverUncarried(PeerID)
  case storeAddresses(PeerID)
  case acceptUnasked(String)
  case invitationTimeout(PeerID)
  case resend(PeerID)
  case retryUpload(String)
  case sendDigest(RoomID)
  case rejoin(PeerID)
}
