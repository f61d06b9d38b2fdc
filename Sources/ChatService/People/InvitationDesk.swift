import ChatControl
import ChatStore
import Earshot

/// Other people's invitations, from their arrival to their end.
@MainActor
final class InvitationDesk {
  private let advertiser: Advertiser
  private let session: Session
  private let directory: Directory
  private let contacts: Contacts
  private let network: NetworkSettings
  private let presence: Presence
  private let hub: EventHub
  /// Oldest first. The library bounds how many there can be.
  private var waiting: [Invitation] = []

  init(
    advertiser: Advertiser, session: Session, directory: Directory, contacts: Contacts, network: NetworkSettings,
    presence: Presence, hub: EventHub
  ) {
    self.advertiser = advertiser
    self.session = session
    self.directory = directory
    self.contacts = contacts
    self.network = network
    self.presence = presence
    self.hub = hub
  }

  var unanswered: [Event] { waiting.map(event) }

  func run() async {
    for await invitation in advertiser.invitations { receive(invitation) }
  }

  func accept(_ name: String, code: String?) throws -> Reply {
    let invitation = try find(name)
    guard code == nil || code == invitation.code else {
      throw Failure(
        .failed, "that is not the code of this invitation; check the digits, and decline if the two screens differ")
    }
    try accept(invitation)
    return .paired(ref(of: invitation), code: invitation.code)
  }

  func decline(_ name: String) throws -> PeerRef {
    let invitation = try find(name)
    waiting.removeAll { $0 === invitation }
    invitation.decline()
    return ref(of: invitation)
  }

  private func receive(_ invitation: Invitation) {
    let peer = invitation.peer
    let acceptance = network.settings.acceptance
    guard acceptance == .ask || acceptance == .all else { return invitation.decline() }
    waiting.removeAll { $0.peer.id == peer.id }
    waiting.append(invitation)
    hub.publish(event(for: invitation))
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
  private func accept(_ invitation: Invitation) throws {
    let peer = invitation.peer
    let wasContact = directory.contact(peer.id) != nil
    try contacts.add(peer.id, name: peer.name.text, code: invitation.code)
    waiting.removeAll { $0 === invitation }
    do {
      try invitation.accept(into: session, remember: true)
    } catch {
      if !wasContact { try contacts.undoAdd(peer.id) }
      throw Failure(.failed, "the invitation from \(ref(of: invitation).label) has ended; ask for a new one")
    }
    presence.noteNewContact(peer.id)
  }

  private func noteEnd(of invitation: Invitation, _ outcome: Invitation.Outcome) {
    guard waiting.contains(where: { $0 === invitation }) else { return }
    waiting.removeAll { $0 === invitation }
    let name = ref(of: invitation).label
    switch outcome {
    case .timedOut: hub.notice("The invitation from \(name) timed out.")
    case .withdrawn: hub.notice("\(name) withdrew the invitation.")
    case .lost: hub.notice("Lost the link to \(name), which ends the invitation.")
    default: break
    }
  }

  private func find(_ name: String) throws -> Invitation {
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

  private func event(for invitation: Invitation) -> Event {
    let note = String(decoding: invitation.context.prefix(Control.noteBytes), as: UTF8.self)
    return .invitation(from: ref(of: invitation), code: invitation.code, note: note)
  }
}
