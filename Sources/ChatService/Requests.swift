import ChatCore
import Earshot
import EarshotLinux

/// Answers commands. Those that change anything become inputs of the core; any waiting happens here.
@MainActor
struct Requests {
  /// How long `leave` waits for what is under way to a connected peer.
  private static let leaveTimeout: Duration = .seconds(2)
  /// How long inviting to a room, and joining one, wait for a peer who is around.
  private static let roomTimeout: Duration = .seconds(10)

  let stopRequest: Promise<Void> = Promise()
  let loop: Loop
  let network: NetworkSettings
  let finder: PeerFinder
  let pipes: Pipes
  let direct: DirectNetworks
  let referee: Referee
  let guestDoor: GuestDoor
  let guestLinks: GuestLinks

  private var directory: Directory { loop.core.directory }
  private var inspector: LinkInspector { LinkInspector(node: loop.connections.node, directory: directory) }
  private var invitations: [InvitationSummary] {
    loop.core.rules.incoming.summaries(in: directory) + guestDoor.invitations
  }
  private var rooms: [RoomSummary] { directory.rooms.filter(\.isActive).map(directory.summary) }
  private var hints: [String] { directory.peerList.allSatisfy { $0.state == "away" } ? network.whyNobodyIsFound : [] }
  private var status: ServiceStatus {
    var status = network.status
    status.direct = direct.summary
    return status
  }

  /// Returns the last reply to the request.
  func answer(_ request: Request, on caller: any Caller) async -> Reply {
    do { return try await route(request, on: caller) } catch { return .failure(Failure(error)) }
  }

  private func route(_ request: Request, on caller: any Caller) async throws -> Reply {
    switch request {
    case .status: return .status(status)
    case .stop: stopRequest.fulfil(())
    case .reloadSettings: try await network.reload()
    case .overview:
      let now = Reactor.shared.now
      let files = try loop.core.transfers.overview(of: loop.core.database, in: directory, at: now)
      var overview = Overview(
        status: status, peers: directory.peerList, hints: hints, rooms: rooms, invitations: invitations,
        files: files, fileCount: loop.core.transfers.unfinishedCount)
      (overview.typists, overview.games) = (loop.core.rules.typing.summaries(in: directory, at: now), referee.openGames)
      overview.guests = guestDoor.summaries
      return .overview(overview)
    case .play(let name, let move):
      return .game(try referee.play(move, in: loop.core.database.conversations.resolve(name)))
    case .guest(let request): return try await answer(request)
    case .watch(let since, let isChat):
      let open = invitations.map(Event.invitation) + direct.summary.questions.map(Event.directQuestion)
      // `PowerSaver` waits for this.
      loop.handled.notify()
      try await loop.feed.stream(since: since, opening: [.ready] + open, isChat: isChat, to: caller)
    case .blocked: return .blocked(directory.blocked.map { directory.ref($0.id) })
    case .rooms: return .rooms(rooms)
    case .card(let id):
      let card = try Cards.find(id, in: nil, of: loop.core.database)
      return .card(try loop.feed.summary(of: card.body, by: card.author, in: card.room))

    case .peers(let wait):
      try await finder.search(for: Control.duration(wait))
      return .peers(directory.peerList, hints: hints)
    case .connect(let address): return .peer(try await finder.connect(to: address))
    case .links(let peer):
      return .links(
        transports: network.transports, links: try await inspector.links(to: peer),
        relayed: try inspector.relayed(for: peer), direct: direct.summary)
    case .ping(let peer, let kind): return try await inspector.ping(peer, via: kind)
    case .direct(let request): return .direct(try await direct.answer(request))
    case .openPipe(let peer): try await pipes.open(to: peer, on: caller)
    case .listenForPipe(let peer): try await pipes.listen(for: peer, on: caller)

    case .invite(let name, let note, let timeout):
      return try await invite(name, note: note, by: Reactor.shared.now + Control.duration(timeout), for: caller)
    case .inviteToRoom(let room, let names, let timeout):
      return try await invite(names, to: room, timeout: Control.duration(timeout), for: caller)
    case .confirm: throw Failure(.failed, "the invitation has ended; invite again")
    case .accept(let name, let code):
      if let reply = try guestDoor.answer(name, isYes: true, code: code, among: invitations) { return reply }
      return try await waitingForRoster(after: loop.ask(.request(request)) ?? .done)
    case .decline(let name):
      return try guestDoor.answer(name, isYes: false, code: nil, among: invitations) ?? loop.ask(.request(request))
        ?? .done
    case .leave(let name) where try directory.ownGuest(called: name) != nil:
      return .left(try guestDoor.remove(name)[0].peer, undelivered: 0)
    case .leave(let name), .forget(let name): return try await endChat(with: name, by: request)
    case .awaitDelivery(let items, let timeout, let byAny):
      let wait = DeliveryWait(loop: loop, timeout: Control.duration(timeout))
      return .settled(try await byAny == true ? wait.shortfallOfAny(in: items) : wait.shortfall(in: items))
    case .sendFiles(let recipient, let paths, let name):
      _ = try directory.audience(recipient)
      var (files, hashes): ([SourceFile], [[UInt8]]) = ([], [])
      for path in paths {
        let resource = try await Resource(path: path, name: name)
        files.append(
          SourceFile(path, resource.name, resource.size, resource.entryCount, resource.fingerprint))
        if recipient.hasPrefix("+") { hashes.append(try await resource.contentHash()) }
      }
      return try loop.ask(.sendFiles(files, to: recipient, hashes: hashes)) ?? .done
    default: return try loop.ask(.request(request)) ?? .done
    }
    return .done
  }

  private func answer(_ request: GuestRequest) async throws -> Reply {
    let before = Reply.guests(guestDoor.summaries, links: guestLinks.summaries)
    switch request {
    case .open(let room, let lifetime, let isEncrypted, let withHotspot):
      guard !withHotspot || direct.summary.network == nil else {
        throw Failure(.failed, "the Wi-Fi is on a direct network with a peer; `earshot direct off` frees it")
      }
      return .guestLink(
        try await guestLinks.open(room: room, lifetime: lifetime, isEncrypted: isEncrypted, withHotspot: withHotspot))
    case .remove(let name): return .guests(try guestDoor.remove(name), links: [])
    case .close: try await guestLinks.close { _ in true }
    case .list: break
    }
    return before
  }

  private func invite(_ name: String, note: String, by deadline: Instant, for caller: any Caller) async throws -> Reply
  {
    guard note.utf8.count <= Control.noteBytes else {
      throw Failure(.usage, "a note may have at most \(Control.noteBytes) bytes; shorten it")
    }
    guard let peer = try await finder.find(name, by: deadline) else {
      throw Failure(
        .timedOut, "nobody called \"\(name)\" was found. \(network.whyNobodyIsFound.joined(separator: ". "))")
    }
    let timeout = deadline - Reactor.shared.now
    return try await loop.invitations.run(to: peer, room: nil, note: note, timeout: timeout, for: caller, on: loop)
  }

  /// Returns once all have been asked. Their answers come later.
  private func invite(_ names: [String], to name: String, timeout: Duration, for caller: any Caller) async throws
    -> Reply
  {
    let (room, deadline) = (try directory.room(called: name, forInviting: 0), Reactor.shared.now + timeout)
    var (peers, awaited): ([NamedPeer], [Int64]) = ([], [])
    for typed in names {
      guard let peer = try await finder.find(typed, by: deadline) else {
        throw Failure(
          .timedOut, "nobody called \"\(typed)\" was found, so nobody is invited; `earshot peers` lists who is around")
      }
      if !directory.isMember(peer.id, of: room), !peers.contains(peer) { peers.append(peer) }
    }
    _ = try directory.room(called: name, forInviting: peers.count)
    for peer in peers {
      let reply = try await loop.invitations.run(
        to: peer, room: name, note: "", timeout: deadline - Reactor.shared.now, for: caller, on: loop)
      if case .queued(_, let tickets) = reply, directory.state(of: peer.id) != .away { awaited += tickets.map(\.key) }
    }
    let rest = min(deadline - Reactor.shared.now, Self.roomTimeout)
    _ = try await DeliveryWait(loop: loop, timeout: rest).shortfall(in: awaited.asRanges)
    return .rooms([directory.summary(of: directory.room(room.id) ?? room)])
  }

  private func waitingForRoster(after reply: Reply) async throws -> Reply {
    guard case .rooms(let rooms) = reply, let room = directory.room(RoomID(rooms[0].id)) else { return reply }
    let isInReach = room.inviter.map { directory.state(of: $0) != .away } ?? false
    _ = try await loop.handled.wait(atMost: isInReach ? Self.roomTimeout : .zero, on: Reactor.shared) {
      directory.room(room.id)?.status == .joining ? nil : true
    }
    guard let joined = directory.room(room.id), joined.isActive else {
      throw Failure(.failed, "whoever invited you has left +\(room.name); ask another member for an invitation")
    }
    return .rooms([directory.summary(of: joined)])
  }

  private func endChat(with name: String, by request: Request) async throws -> Reply {
    if !name.hasPrefix("+"), let contact = try? directory.resolveContact(name),
      directory.state(of: contact.id) == .connected
    {
      try await DeliveryWait(loop: loop, timeout: Self.leaveTimeout).untilNothingIsQueued(for: contact)
    }
    let reply = try loop.ask(.request(request)) ?? .done
    if case .forget = request { loop.feed.images.removeAll() }
    return reply
  }
}
