import ChatControl
import EarshotTransport

/// Hands each request to the part whose job it is.
@MainActor
struct RequestRouter {
  let stopRequest: Promise<Void> = Promise()
  let directory: Directory
  let network: NetworkSettings
  let presence: Presence
  let links: LinkInspector
  let inviter: Inviter
  let invitations: InvitationDesk
  let contacts: Contacts
  let conversations: Conversations
  let rooms: RoomDesk
  let roomInviter: RoomInviter
  let outbox: Outbox
  let deliveries: DeliveryWatch
  let cards: CardDesk
  let files: FileDesk
  let pipes: PipeDesk
  let hub: EventHub

  /// Returns the last reply to the request.
  func answer(_ request: Request, on caller: any Caller) async -> Reply {
    do {
      return try await route(request, on: caller)
    } catch {
      return .failure(Failure(error))
    }
  }

  private func route(_ request: Request, on caller: any Caller) async throws -> Reply {
    switch request {
    case .status: return .status(network.status())
    case .stop: stopRequest.fulfil(())
    case .reloadSettings:
      try await network.reload()
      files.review()
    case .overview: return .overview(overview)
    case .watch(let since, let isChat):
      let opening = [.ready] + invitations.unanswered.map(Event.invitation)
      try await hub.stream(since: since, opening: opening, isChat: isChat, to: caller)

    case .peers(let wait):
      let peers = try await presence.peers(afterSearching: duration(wait))
      return .peers(peers, hints: hints(for: peers))
    case .invite(let peer, let note, let timeout):
      return try await inviter.invite(peer, note: note, timeout: duration(timeout), for: caller) {
        network.whyNobodyIsFound.joined(separator: ". ")
      }
    case .confirm: throw Failure(.failed, "the invitation has ended; invite again")
    case .accept(let name, let code): return try await invitations.accept(name, code: code)
    case .decline(let name): return try invitations.decline(name)
    case .leave(let name): return try await conversations.leave(name)
    case .forget(let name): return try await conversations.forget(name)
    case .alias(let peer, let name): return .peer(try contacts.rename(peer, to: name))
    case .block(let peer): return .peer(try contacts.block(peer))
    case .unblock(let peer): return .peer(try contacts.unblock(peer))
    case .blocked: return .blocked(directory.blocked.map { directory.ref($0.id) })

    case .createRoom(let name): return .rooms([try rooms.create(name)])
    case .inviteToRoom(let name, let peers, let timeout):
      return try await roomInviter.invite(peers, to: name, timeout: duration(timeout), for: caller)
    case .rooms: return .rooms(rooms.list)

    case .send(let recipient, let drafts, let lifetime):
      return try outbox.enqueue(drafts, to: recipient, lifetime: lifetime.map(duration))
    case .awaitDelivery(let items, let timeout):
      return .settled(try await deliveries.awaitDelivery(of: items, timeout: duration(timeout)))
    case .outbox: return .outbox(try outbox.waiting())
    case .cancel(let id): return .outbox(try outbox.cancel(id))
    case .markRead(let name, let item): try conversations.markRead(name, through: item)
    case .sendCard(let recipient, let card): return try cards.send(card, to: recipient)
    case .card(let id): return .card(try cards.show(id))

    case .sendFiles(let recipient, let paths): return .files(try await files.send(paths, to: recipient))
    case .files: return .files(try files.list())
    case .answerFile(let id, let answer): return .files([try files.answer(answer, to: id)])
    case .openPipe(let peer): try await pipes.open(to: peer, on: caller)
    case .listenForPipe(let peer): try await pipes.listen(for: peer, on: caller)

    case .links(let peer): return try await links.report(for: peer)
    case .ping(let peer, let kind): return try await links.ping(peer, via: kind)
    case .connect(let address): return .peer(try await presence.connect(to: address))
    }
    return .done
  }

  private var overview: Overview {
    let peers = presence.peers
    return Overview(
      status: network.status(), peers: peers, hints: hints(for: peers), rooms: rooms.list,
      invitations: invitations.unanswered, files: files.unfinished)
  }

  private func hints(for peers: [PeerSummary]) -> [String] {
    peers.allSatisfy { $0.state == "away" } ? network.whyNobodyIsFound : []
  }

  private func duration(_ seconds: Double) -> Duration { .seconds(min(max(seconds, 0), Control.longestWait)) }
}
