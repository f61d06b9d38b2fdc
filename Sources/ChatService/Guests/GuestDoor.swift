import ChatCore
import Earshot
import EarshotLinux

/// Who waits to be let in as a guest, and who is in and has the page open.
@MainActor
final class GuestDoor {
  private struct Knock {
    let id: PeerID
    let name: String
    let link: GuestLink
    let code: String
    let lapse: Instant
    var isDeclined: Bool = false
  }

  private static let patience: Duration = .seconds(600)
  /// A page asks for news at least every 20 s.
  private static let silence: Duration = .seconds(30)

  private let loop: Loop
  private var knocks: [Knock] = []
  private var allowance: TokenBucket = TokenBucket(size: Guest.most, refill: .seconds(10))
  private var lastSeen: [PeerID: Instant] = [:]
  private var present: [Guest]

  init(loop: Loop) { (self.loop, present) = (loop, loop.core.directory.guests) }

  var invitations: [InvitationSummary] { waiting.map(invitation) }

  var summaries: [GuestSummary] {
    directory.guests.map { guest in
      let isThere = lastSeen[guest.peer.id].map { Reactor.shared.now - $0 < Self.silence } == true
      return GuestSummary(
        peer: directory.ref(guest.peer.id), room: directory.room(guest.room)?.name, state: isThere ? .connected : .away)
    } + invitations.map { GuestSummary(peer: $0.from, room: $0.room, state: .waiting) }
  }

  private var directory: Directory { loop.core.directory }
  private var waiting: [Knock] { knocks.filter { !$0.isDeclined && $0.lapse > Reactor.shared.now } }

  func standing(of id: PeerID) -> (standing: GuestNews.Standing, code: String?) {
    if directory.guest(id) != nil { return (.admitted, nil) }
    if directory.stored(id) != nil { return (.ended, nil) }
    guard let knock = knocks.first(where: { $0.id == id && $0.lapse > Reactor.shared.now }) else { return (.new, nil) }
    return knock.isDeclined ? (.declined, nil) : (.waiting, knock.code)
  }

  func noteVisit(of guest: Guest) { lastSeen[guest.peer.id] = Reactor.shared.now }

  func knock(as id: PeerID, name typed: String, on link: GuestLink) throws {
    guard standing(of: id).standing == .new else { return }
    let name = try Guest.checkedName(typed)
    guard directory.guests.count + waiting.count < Guest.most else {
      throw GuestRefusal(409, "This chat is full: it takes \(Guest.most) guests.")
    }
    guard allowance.take(now: Reactor.shared.now) else {
      throw GuestRefusal(429, "Too many have asked to join. Try again in a minute.")
    }
    knocks.removeAll { $0.lapse <= Reactor.shared.now }
    // Former guests count too, so that a name in the history means one person.
    let taken = Set((directory.storedNames + knocks.map { $0.name + Guest.suffix }).map(\.appearance))
    let free = (1...).lazy.map { $0 == 1 ? name : "\(name) \($0)" }.first {
      !taken.contains(($0 + Guest.suffix).appearance)
    }
    let knock = Knock(
      id: id, name: free ?? name, link: link, code: String(Int.random(in: 100_000...999_999)),
      lapse: Reactor.shared.now + Self.patience)
    knocks.append(knock)
    loop.feed.publish(.invitation(invitation(for: knock)))
    announceChange()
  }

  /// Nil unless that names somebody who waits.
  func answer(_ typed: String, isYes: Bool, code: String?, among others: [InvitationSummary]) throws -> Reply? {
    guard !waiting.isEmpty, !typed.hasPrefix("+") else { return nil }
    let askers = (others.filter { $0.isGuest != true } + invitations).compactMap { asker in
      PeerID(asker.from.id).map { NamedPeer(id: $0, name: asker.from.name, isContact: false) }
    }
    let id = try PeerQuery(typed).match(among: askers)?.id
    guard let knock = waiting.first(where: { $0.id == id }) else { return nil }
    defer { announceChange() }
    guard isYes else {
      for index in knocks.indices where knocks[index].id == id { knocks[index].isDeclined = true }
      return .peer(invitation(for: knock).from)
    }
    guard code ?? knock.code == knock.code else {
      throw Failure(.failed, "their page shows another code, so somebody else may be using that name; decline them")
    }
    let room = knock.link.room.flatMap { RoomID($0) }
    guard room == nil || directory.room(room)?.status == .member else {
      throw Failure(.failed, "you are no longer in that room; `earshot guest close` ends its link")
    }
    try loop.ask(
      .guest(
        .admit(knock.id, name: knock.name, link: knock.link.id, room: room, isEncrypted: knock.link.certificate != nil))
    )
    knocks.removeAll { $0.id == id }
    lastSeen[knock.id] = Reactor.shared.now
    return .guests(summaries.filter { $0.peer.id == knock.id.description }, links: [])
  }

  func remove(_ typed: String) throws -> [GuestSummary] {
    let before = summaries
    let all = before.compactMap { each in
      PeerID(each.peer.id).map { NamedPeer(id: $0, name: each.peer.name, isContact: false) }
    }
    guard let id = try PeerQuery(typed).match(among: all)?.id else {
      throw Failure(.usage, "no guest is called \"\(typed)\"; `earshot guest list` shows who is in")
    }
    if let guest = directory.guest(id) {
      try end([guest])
    } else {
      _ = try answer("\(id)", isYes: false, code: nil, among: [])
    }
    return before.filter { $0.peer.id == id.description }
  }

  func close(links: [String]) throws {
    try end(directory.guests.filter { links.contains($0.link) })
    knocks.removeAll { links.contains($0.link.id) }
    announceChange()
  }

  func end(_ guests: [Guest]) throws {
    guard !guests.isEmpty else { return }
    try loop.ask(.guest(.end(guests)))
  }

  /// Clears up after those who have gone, which a block or the end of a room brings about too.
  func noteChange() {
    guard present != directory.guests else { return }
    for guest in present where directory.guest(guest.peer.id) == nil {
      lastSeen[guest.peer.id] = nil
      GuestFiles(loop: loop, guest: guest).discardParts()
    }
    present = directory.guests
  }

  private func invitation(for knock: Knock) -> InvitationSummary {
    let name = knock.name + Guest.suffix
    var invitation = InvitationSummary(
      from: PeerRef(id: knock.id.description, name: name, label: name), code: knock.code, note: "",
      room: directory.room(knock.link.room.flatMap { RoomID($0) })?.name, warning: nil)
    invitation.isGuest = true
    return invitation
  }

  private func announceChange() {
    loop.feed.noteChange()
    loop.handled.notify()
  }
}
