import ChatControl
import EarshotTransport

/// Hands each request to the part whose job it is.
@MainActor
struct RequestRouter {
  let stopRequest: Promise<Void> = Promise()
  let network: NetworkSettings
  let presence: Presence
  let links: LinkInspector
  let inviter: Inviter
  let invitations: InvitationDesk
  let contacts: Contacts
  let outbox: Outbox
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
    case .stop:
      stopRequest.fulfil(())
      return .done
    case .reloadSettings:
      try await network.reload()
      files.review()
      return .done
    case .peers(let wait):
      let peers = try await presence.peers(afterSearching: duration(wait))
      return .peers(peers, hints: peers.allSatisfy { $0.state == "away" } ? network.whyNobodyIsFound : [])
    case .invite(let peer, let note, let timeout):
      return try await inviter.invite(peer, note: note, timeout: duration(timeout), for: caller) {
        network.whyNobodyIsFound.joined(separator: ". ")
      }
    case .confirm: throw Failure(.failed, "the invitation has ended; invite again")
    case .accept(let peer, let code): return try invitations.accept(peer, code: code)
    case .decline(let peer): return .peer(try invitations.decline(peer))
    case .leave(let peer): return try await contacts.leave(peer)
    case .send(let recipient, let drafts): return try outbox.enqueue(drafts, to: recipient)
    case .awaitDelivery(let recipient, let first, let last, let timeout):
      let positions = first...max(first, last)
      return .settled(try await outbox.awaitDelivery(of: positions, to: recipient, timeout: duration(timeout)))
    case .watch(let since): try await hub.stream(since: since, opening: [.ready] + invitations.unanswered, to: caller)
    case .links(let peer): return try await links.report(for: peer)
    case .ping(let peer, let kind): return try await links.ping(peer, via: kind)
    case .connect(let address): return .peer(try await presence.connect(to: address))
    case .sendFiles(let recipient, let paths): return .files(try await files.send(paths, to: recipient))
    case .files: return .files(try files.list())
    case .answerFile(let id, let answer): return .files([try files.answer(answer, to: id)])
    case .openPipe(let peer): try await pipes.open(to: peer, on: caller)
    case .listenForPipe(let peer): try await pipes.listen(for: peer, on: caller)
    }
  }

  private func duration(_ seconds: Double) -> Duration { .seconds(min(max(seconds, 0), Control.longestWait)) }
}
