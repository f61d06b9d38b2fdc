/// A conversation that can be written to, and who gets what is written.
package struct Audience {
  let conversation: Conversation
  let recipients: [StoredPeer]
}

/// Who is who at one moment: stored peers under their pinned names, and strangers under the names that they give.
package struct Directory {
  let book: AddressBook
  let shared: SharedState

  private var reports: [PeerID: PeerReport] { shared.reports }
  private var peers: [PeerID: StoredPeer] { book.peers }

  package var rooms: [Room] { book.rooms }

  package var own: PeerRef {
    PeerRef(id: shared.ownID.description, name: shared.settings.name, label: shared.settings.name.printable)
  }

  var contacts: [StoredPeer] { peers.values.filter(\.isContact) }

  package var blocked: [StoredPeer] { peers.values.filter(\.isBlocked).sorted { $0.name < $1.name } }

  package var storedNames: [String] { peers.values.map(\.name) }

  package func stored(_ id: PeerID) -> StoredPeer? { peers[id] }

  package func contact(_ id: PeerID) -> StoredPeer? { peers[id].flatMap { $0.isContact ? $0 : nil } }

  package func state(of id: PeerID) -> PeerState { reports[id]?.state ?? .away }

  /// Contacts, and strangers who are around.
  package var everyone: [NamedPeer] {
    let strangers = reports.values.filter { contact($0.id) == nil && $0.state != .away }
    return contacts.map(\.named) + strangers.map { named($0.id, calling: $0.name) }
  }

  package func resolve(_ typed: String) throws -> NamedPeer { try PeerQuery(typed).resolve(among: everyone) }

  package func resolveContact(_ typed: String) throws -> StoredPeer {
    if let contact = PeerID(typed).flatMap(contact) { return contact }
    let query = try PeerQuery(typed)
    let known = try query.match(among: everyone) ?? query.match(among: peers.values.map(\.named))
    if known?.isContact != true, let room = book.room(called: typed), room.isActive {
      throw Failure(.usage, "no contact is called \"\(typed)\"; did you mean the room +\(room.name)?")
    }
    let peer = try known ?? query.resolve(among: [])
    guard let contact = contact(peer.id) else {
      if reports[peer.id] == nil, peer.name.hasSuffix(Guest.suffix) {
        throw Failure(
          .usage, "\(ref(peer.id).label) has no chat with you now; `earshot guest list` shows who is in, and where")
      }
      throw Failure(
        .usage, "\(ref(peer.id, calling: try? DisplayName(peer.name)).label) is not a contact; invite them first")
    }
    return contact
  }

  /// A contact, a former one, a roommate or somebody who is blocked.
  func resolveStored(_ typed: String) throws -> StoredPeer {
    guard let peer = try PeerQuery(typed).match(among: peers.values.map(\.named)).flatMap({ peers[$0.id] }) else {
      throw Failure(
        .usage, "no contact or member of a room is called \"\(typed)\"; `earshot peers` lists your contacts")
    }
    return peer
  }

  package func room(_ id: RoomID?) -> Room? { id.flatMap(book.room(_:)) }

  func resolveRoom(_ typed: String) throws -> Room {
    guard let room = book.room(called: typed) else {
      throw Failure(.usage, "there is no room +\(typed.trimmingPrefix("+")); `earshot room list` shows your rooms")
    }
    return room
  }

  /// None of a room that we are not in.
  func members(of room: Room) -> [Member] { book.members[room.id] ?? [] }

  func recipients(in room: Room) -> [StoredPeer] {
    members(of: room).filter { $0.isIn && !$0.peer.isBlocked }.map(\.peer)
  }

  package func isMember(_ peer: PeerID, of room: Room) -> Bool {
    members(of: room).contains { $0.peer.id == peer && $0.isIn }
  }

  /// The first, if there are several.
  package func room(sharedWith peer: PeerID) -> Room? { rooms.first { isMember(peer, of: $0) } }

  /// Whether files may pass between us, in that room or else as contacts.
  func isPartner(_ peer: PeerID, in id: RoomID?) -> Bool {
    if let guest = guest(peer) { return guest.room == id }
    guard id != nil else { return contact(peer) != nil }
    return room(id).map { isMember(peer, of: $0) } == true && peers[peer]?.isBlocked == false
  }

  package func audience(_ typed: String) throws -> Audience {
    guard typed.hasPrefix("+") else {
      let peer = try ownGuest(called: typed)?.peer ?? resolveContact(typed)
      return Audience(conversation: .direct(peer), recipients: [peer])
    }
    let room = try resolveRoom(typed)
    // A phone that sleeps must not hold up what members have. With no members, a tick would otherwise mean nothing.
    let members = recipients(in: room)
    let recipients = members.isEmpty ? guests.filter { $0.room == room.id }.map(\.peer) : members
    switch room.status {
    case .member where !recipients.isEmpty: return Audience(conversation: .room(room), recipients: recipients)
    case .member: throw Failure(.usage, "nobody else is in +\(room.name) yet; invite somebody to it first")
    case .joining:
      throw Failure(.failed, "you are in +\(room.name) once whoever invited you is in reach; try again then")
    case .invited: throw Failure(.usage, "you are only invited to +\(room.name); accept the invitation first")
    case .left: throw Failure(.usage, "you are not in +\(room.name); ask a member for an invitation")
    }
  }

  package func summary(of room: Room) -> RoomSummary {
    func refs(_ test: (Member) -> Bool) -> [PeerRef] {
      members(of: room).filter(test).map { ref($0.peer.id) }.sorted {
        ($0.name.folded, $0.id) < ($1.name.folded, $1.id)
      }
    }
    var summary = RoomSummary(
      id: room.id.description, name: room.name, status: room.status.rawValue,
      members: (room.isActive ? [own] : []) + refs(\.isIn), invited: refs { $0.isInvited && !$0.isIn })
    (summary.sharesHistory, summary.acceptsFiles) = (authority(of: room).sharesHistory, room.acceptsFiles)
    return summary
  }

  /// The room, if we may invite that many more to it.
  package func room(called typed: String, forInviting count: Int) throws -> Room {
    let room = try resolveRoom(typed)
    guard room.status == .member else {
      throw Failure(.usage, "you are not in +\(room.name), so you cannot invite to it")
    }
    guard count == 0 || members(of: room).count(where: \.isIn) + count < Room.mostMembers else {
      throw Failure(.failed, "a room has at most \(Room.mostMembers) members; start another")
    }
    return room
  }

  /// What other members are told of a room: each one's own name, and never our alias for them.
  func roster(of room: Room) -> [RosterEntry] {
    members(of: room).filter { $0.epoch > 0 }.map { member in
      let report = member.isIn ? reports[member.peer.id] : nil
      // One who was removed is listed as having left, so that a newcomer can put a name to what it wrote.
      return RosterEntry(
        id: member.peer.id, name: report?.name?.text ?? member.peer.name,
        epoch: member.isRemoved ? member.epoch + member.epoch % 2 : member.epoch, addresses: report?.addresses ?? [],
        inviter: member.inviter)
    } + [RosterEntry(id: shared.ownID, name: shared.settings.name, epoch: room.epoch, inviter: room.inviter)]
  }

  /// Contacts, then strangers who are around, each by name.
  package var peerList: [PeerSummary] {
    everyone.sorted { ($0.isContact ? 0 : 1, $0.name.folded, $0.id) < ($1.isContact ? 0 : 1, $1.name.folded, $1.id) }
      .map { summary(of: $0.id) }
  }

  func isTakenByContact(_ name: String, otherThan id: PeerID) -> Bool {
    contacts.contains { $0.id != id && $0.name.appearance == name.appearance }
  }

  /// What a person should know before they compare a code with this peer. Safe to print.
  func warning(about peer: PeerRef, earlierTries: Int) -> String? {
    var warnings: [String] = []
    let namesake = contacts.first { $0.name.appearance == peer.name.appearance }
    if PeerID(peer.id).flatMap(contact) == nil, let namesake {
      warnings.append("This is not your contact \(ref(namesake.id).label), although the name looks the same.")
    } else if PeerID(peer.id).flatMap(contact) == nil, peer.name.mixesAlphabets {
      warnings.append("The name mixes alphabets, as one does that is made to pass for another.")
    }
    if earlierTries > 0 {
      let others = earlierTries == 1 ? "1 other invitation" : "\(earlierTries) other invitations"
      warnings.append("\(others) went unanswered in the last hour; if you know of none, somebody may be trying codes.")
    }
    return warnings.isEmpty ? nil : warnings.joined(separator: " ")
  }

  /// `name` is what the peer calls itself just now, which counts only for a stranger.
  package func ref(_ id: PeerID, calling name: DisplayName? = nil) -> PeerRef {
    if let ref = book.refs[id], name == nil || contact(id) != nil { return ref }
    let peer = named(id, calling: name ?? reports[id]?.name)
    return PeerRef(id: id.description, name: peer.name, label: peer.label(among: everyone))
  }

  func summary(of id: PeerID) -> PeerSummary {
    var summary = PeerSummary(
      peer: ref(id, calling: reports[id]?.name), state: state(of: id).rawValue, isContact: contact(id) != nil,
      via: reports[id]?.via.map(KindRef.init))
    if peers[id]?.isContact == false { summary.room = room(sharedWith: id)?.name }
    return summary
  }

  package func summary(of link: LinkReport) -> LinkSummary { LinkSummary(link) { ref($0) } }

  /// As it is stored.
  package func summary(of transfer: Transfer) -> FileSummary {
    let other = ref(transfer.peer)
    var summary = FileSummary(
      id: transfer.id, from: transfer.isOutgoing ? own : other, to: transfer.isOutgoing ? other : own,
      isOutgoing: transfer.isOutgoing, name: transfer.name, size: transfer.size, status: transfer.status)
    (summary.doneBytes, summary.reason, summary.room) = (
      transfer.doneBytes, transfer.reason?.text, room(transfer.room)?.name
    )
    summary.entries = transfer.entries
    if transfer.isOutgoing || transfer.status == .done { summary.path = transfer.path }
    return summary
  }

  private func named(_ id: PeerID, calling name: DisplayName?) -> NamedPeer {
    // A roommate is a member of a session, and keeps its name as a contact does.
    contact(id)?.named
      ?? (book.members.values.joined().contains { $0.peer.id == id && $0.isIn } ? peers[id]?.named : nil)
      ?? NamedPeer(id: id, name: name?.text ?? peers[id]?.name ?? String(id.description.prefix(8)), isContact: false)
  }
}
