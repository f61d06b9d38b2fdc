/// What the guest page brings about.
package enum GuestInput: Sendable {
  case admit(PeerID, name: String, link: String, room: RoomID?, isEncrypted: Bool)
  case end([Guest])
  case post(by: Guest, id: String, text: String)
  /// Comes before a move in a game.
  case play(by: Guest)
  /// Their page has these items.
  case acknowledge(by: Guest, ids: [String])
  /// The file is on disk. In a room, `hash` is its `Resource.contentHash`.
  case upload(by: Guest, id: String, SourceFile, hash: [UInt8]?)
  /// Nil if their browser has all of it.
  case downloadEnded(transfer: String, failure: String?)
}

/// Lets guests in and out, and stores what they write. In a room it is passed on under our own signature.
struct Guests {
  /// Each message and move may bring about a new card of a game.
  private static let cardBytes: Int = 3 << 10

  let tx: Transaction

  func apply(_ input: GuestInput) throws {
    switch input {
    case .admit(let id, let name, let link, let room, let isEncrypted):
      try admit(id, name: name, link: link, room: tx.directory.room(room), isEncrypted: isEncrypted)
    case .end(let guests): for guest in guests { try end(guest) }
    case .post(let guest, let id, let text): try post(Item(id: id, text: text), by: guest)
    case .play(let guest): try charge(0, to: guest)
    case .acknowledge(let guest, let ids):
      let conversation = try tx.directory.conversation(of: guest)
      for id in ids { try tx.outbox.markDelivered(id: id, in: conversation, to: guest.peer) }
    case .upload(let guest, let id, let file, let hash): try store(file, id: id, hash: hash, from: guest)
    case .downloadEnded(let id, let failure):
      try tx.changeTransfer(id) {
        ($0.status, $0.reason) = (failure == nil ? .done : .failed, failure.map { .error($0) })
      }
    }
  }

  /// Ends those who are blocked, and those of a room that we are no longer in.
  func review() throws {
    for guest in try tx.directory.guests {
      let isRoomGone = try guest.room != nil && tx.directory.room(guest.room)?.status != .member
      if guest.peer.isBlocked || isRoomGone { try end(guest) }
    }
  }

  func noteAge(_ age: Int64, ofTransfer id: String, in roomID: RoomID) throws {
    guard try tx.directory.guests.contains(where: { $0.room == roomID }), let room = try tx.directory.room(roomID),
      let transfer = try tx.database.transfers.transfer(id)
    else { return }
    try tx.database.guests.date(transfer, written: max(tx.now.date - age, 0), in: room)
  }

  func end(_ guest: Guest) throws {
    try announce("has left", about: guest)
    try tx.database.guests.remove(guest)
    try tx.outbox.failAll(for: guest.peer, in: nil, reason: .guestGone)
    if guest.room == nil { try tx.noteDeparture(of: guest.peer, from: nil) }
  }

  private func admit(_ id: PeerID, name: String, link: String, room: Room?, isEncrypted: Bool) throws {
    let peer = try tx.peers.add(id, name: name + Guest.suffix)
    try tx.database.guests.add(peer, link: link, to: room.map(Conversation.room) ?? .direct(peer), time: tx.now.date)
    let risk = isEncrypted ? "" : ". The page is not encrypted, so others on their network can read this room"
    try tx.directory.guest(id).map { try announce("has joined from a browser\(risk)", about: $0) }
  }

  /// As a message, so that members on any release are told.
  private func announce(_ words: String, about guest: Guest) throws {
    guard let room = try tx.directory.room(guest.room), room.status == .member else { return }
    try passOn(
      Item(id: guest.idPrefix + tx.shared.ids.short() + GuestPost.noticeSuffix, text: "(\(words))"), for: guest,
      in: room)
  }

  private func post(_ item: Item, by guest: Guest) throws {
    let conversation = try tx.directory.conversation(of: guest)
    let name = MessageName(author: conversation.room == nil ? guest.peer.id : nil, id: item.id)
    guard try tx.database.messages.message(name, in: conversation) == nil else { return }
    // In a chat of two, `ItemWriter` charges for the item itself.
    try charge(conversation.room == nil ? 0 : item.storedBytes, to: guest)
    if let room = conversation.room { return try passOn(item, for: guest, in: room) }
    var writer = ItemWriter(tx: tx)
    guard try writer.store(item, in: conversation, by: guest.peer, via: Guest.via) == nil else { throw full }
    try writer.finish()
  }

  private var full: Failure { Failure(.refused, "\(tx.shared.settings.name) keeps no more messages from you.") }

  /// Members count what we pass on against our own quota there, so all guests together must stay under that.
  private func charge(_ bytes: Int, to guest: Guest) throws {
    guard try tx.database.usage.bytes(of: guest.peer) < Guest.storedBytes else { throw full }
    try tx.database.usage.add(bytes + Self.cardBytes, to: guest.peer)
  }

  private func passOn(_ written: Item, for guest: Guest, in room: Room) throws {
    let item = Item(
      id: written.id, text: GuestPost(name: guest.name, text: written.text).wholeText, body: GuestPost.mark)
    let key = try tx.enqueue([item], for: members(of: room))[0]
    try tx.database.guests.markAsGuests(key)
    try tx.database.conversations.addUnread(1, to: .room(room))
    try tx.events.append(.message, peer: nil, in: room, item: key)
  }

  private func store(_ file: SourceFile, id: String, hash: [UInt8]?, from guest: Guest) throws {
    var transfer = Transfer(
      id: id, peer: guest.peer.id, isOutgoing: false, name: file.name, size: file.size, status: .done, time: tx.now.date
    )
    (transfer.room, transfer.entries, transfer.path, transfer.doneBytes) = (guest.room, 1, file.path, file.size)
    try tx.database.transfers.store(transfer)
    let conversation = try tx.directory.conversation(of: guest)
    try tx.database.happenings.add([transfer], from: guest.peer, in: conversation)
    try tx.events.append(.file, peer: guest.peer, in: conversation.room, transfer: transfer)
    guard let room = conversation.room, let hash, case let members = try members(of: room), !members.recipients.isEmpty
    else { return }
    // An offer has no place for a mark, so the name says whose it is.
    let name = "\(guest.peer.name) - \(file.name)".clipped(toBytes: 255)
    let marked = SourceFile(file.path, name, file.size, file.entries, file.fingerprint)
    _ = try Uploads(tx: tx).enqueue([marked], hashes: [hash], for: members, isListed: false)
  }

  private func members(of room: Room) throws -> Audience {
    Audience(conversation: .room(room), recipients: try tx.directory.recipients(in: room))
  }
}

extension Directory {
  package var guests: [Guest] { book.guests }

  package func guest(_ id: PeerID) -> Guest? { guests.first { $0.peer.id == id } }

  package func conversation(of guest: Guest) -> Conversation {
    room(guest.room).map(Conversation.room) ?? .direct(guest.peer)
  }

  /// What a guest is told that somebody is called: as in a roster, their own name, and not our alias for them.
  package func nameForGuests(_ id: PeerID) -> String {
    let peer = NamedPeer(id: id, name: shared.reports[id]?.name?.text ?? stored(id)?.name ?? "?", isContact: false)
    let others = shared.reports.values.filter { stored($0.id) != nil }.compactMap { report in
      report.name.map { NamedPeer(id: report.id, name: $0.text, isContact: false) }
    }
    return peer.label(among: others + [NamedPeer(id: shared.ownID, name: own.name, isContact: true)])
  }

  /// One who chats with the user, unless a contact is meant.
  package func ownGuest(called typed: String) throws -> Guest? {
    let own = guests.filter { $0.room == nil }
    guard !own.isEmpty else { return nil }
    return try PeerQuery(typed).match(among: (contacts + own.map(\.peer)).map(\.named)).flatMap { guest($0.id) }
  }
}
