import ChatControl
import ChatStore
import Earshot

/// Other people's invitations, from their arrival to their end.
@MainActor
final class InvitationDesk {
  private let advertiser: Advertiser
  private let sessions: Sessions
  private let directory: Directory
  private let contacts: Contacts
  private let rooms: RoomDesk
  private let network: NetworkSettings
  private let presence: Presence
  private let hub: EventHub
  /// Oldest first. The library bounds how many there can be.
  private var waiting: [Invitation] = []

  init(
    advertiser: Advertiser, sessions: Sessions, directory: Directory, contacts: Contacts, rooms: RoomDesk,
    network: NetworkSettings,
    presence: Presence, hub: EventHub
  ) {
    self.advertiser = advertiser
    self.sessions = sessions
    self.rooms = rooms
    self.directory = directory
    self.contacts = contacts
    self.network = network
    self.presence = presence
    self.hub = hub
  }

  var unanswered: [InvitationSummary] { waiting.map(summary) + rooms.invitations }

  func run() async {
    for await invitation in advertiser.invitations { receive(invitation) }
  }

  func accept(_ name: String, code: String?) async throws -> Reply {
    guard let invitation = try find(name) else { return .rooms([try await rooms.accept(name)]) }
    guard code == nil || code == invitation.code else {
      throw Failure(
        .failed, "that is not the code of this invitation; check the digits, and decline if the two screens differ")
    }
    guard let room = try accept(invitation) else { return .paired(ref(of: invitation), code: invitation.code) }
    return .rooms([try await rooms.accept(room.name)])
  }

  func decline(_ name: String) throws -> Reply {
    guard let invitation = try find(name) else { return .rooms([try rooms.decline(name)]) }
    remove(invitation)
    invitation.decline()
    return .peer(ref(of: invitation))
  }

  private func receive(_ invitation: Invitation) {
    let peer = invitation.peer
    let acceptance = network.settings.acceptance
    let isWelcome = acceptance == .contacts && room(of: invitation) != nil && directory.contact(peer.id) != nil
    guard acceptance == .ask || acceptance == .all || isWelcome else { return invitation.decline() }
    waiting.removeAll { $0.peer.id == peer.id }
    waiting.append(invitation)
    hub.publish(.invitation(summary(of: invitation)))
    Task { noteEnd(of: invitation, await invitation.outcome()) }
    // Accepted unseen, a namesake would make a contact's name ambiguous.
    guard acceptance == .all, !directory.isTakenByContact(peer.name.text, otherThan: peer.id) else { return }
    do {
      try accept(invitation)
      hub.notice("Accepted the invitation from \(ref(of: invitation).label), as the setting `accept` is `all`.")
    } catch {
      hub.notice("Could not accept an invitation: \(error).", .error)
    }
  }

  /// The contact is stored first: a member whom we forgot in a crash would be told that we had left.
  @discardableResult
  private func accept(_ invitation: Invitation) throws -> Room? {
    let peer = invitation.peer
    let ended = Failure(.failed, "the invitation from \(ref(of: invitation).label) has ended; ask for a new one")
    if let (id, name) = room(of: invitation) {
      remove(invitation)
      guard (try? invitation.accept(into: sessions.rooms, remember: true)) != nil else { throw ended }
      return try rooms.join(id, named: name, invitedBy: peer)
    }
    let wasContact = directory.contact(peer.id) != nil
    try contacts.add(peer.id, name: peer.name.text, code: invitation.code)
    remove(invitation)
    do {
      try invitation.accept(into: sessions.contacts, remember: true)
    } catch {
      if !wasContact { try contacts.undoAdd(peer.id) }
      throw ended
    }
    presence.noteNewContact(peer.id)
    return nil
  }

  private func remove(_ invitation: Invitation) {
    waiting.removeAll { $0 === invitation }
    hub.noteChange()
  }

  private func room(of invitation: Invitation) -> (id: RoomID, name: String)? {
    RoomInviter.room(inContext: invitation.context)
  }

  private func noteEnd(of invitation: Invitation, _ outcome: Invitation.Outcome) {
    guard waiting.contains(where: { $0 === invitation }) else { return }
    remove(invitation)
    let name = ref(of: invitation).label
    switch outcome {
    case .timedOut: hub.notice("The invitation from \(name) timed out.")
    case .withdrawn: hub.notice("\(name) withdrew the invitation.")
    case .lost: hub.notice("Lost the link to \(name), which ends the invitation.")
    default: break
    }
  }

  /// Nil for a room that no stranger's invitation names.
  private func find(_ name: String) throws -> Invitation? {
    if name.hasPrefix("+") {
      let matches = waiting.filter { room(of: $0)?.name.folded == name.dropFirst().folded }
      let isStored = rooms.invitations.contains { $0.address.folded == name.folded }
      guard isStored || matches.count > 1 else { return matches.first }
      if isStored { return nil }
      let choices = matches.map { ref(of: $0).label }.joined(separator: ", ")
      throw Failure(.usage, "several people invite you to a room of that name; answer one of them: \(choices)")
    }
    let query = try PeerQuery(name)
    let strangers = waiting.map(\.peer).filter { directory.contact($0.id) == nil }
    let inviters = strangers.map { NamedPeer(id: $0.id, name: $0.name.text, isContact: false) }
    let peer = try query.match(among: directory.contacts.map(\.named) + inviters) ?? directory.resolve(name)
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

  private func ref(of invitation: Invitation) -> PeerRef {
    directory.ref(invitation.peer.id, calling: invitation.peer.name)
  }

  private func summary(of invitation: Invitation) -> InvitationSummary {
    let name = room(of: invitation)?.name
    let note = name == nil ? String(decoding: invitation.context.prefix(Control.noteBytes), as: UTF8.self) : ""
    return InvitationSummary(from: ref(of: invitation), code: invitation.code, note: note, room: name)
  }
}
