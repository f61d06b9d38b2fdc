@testable import ChatCore

/// Does for invitations with a code what `Browser`, `Invitation` and a command that confirms every code do.
final class SimulatedInvitations {
  private struct Outgoing {
    let peer: PeerID
    let session: SessionID
    var code: String?
    var isAccepted = false
  }

  private unowned let service: SimulatedService
  private var incoming: [PeerID: Int] = [:]
  private var outgoing: [Int: Outgoing] = [:]

  init(of service: SimulatedService) { self.service = service }

  func note(_ event: EngineEvent) {
    switch event {
    case .invitation(let token, let peer, _, let context, let code):
      incoming[peer.id] = token
      post(.invitation(from: peer, (code, 0), context: context))
    case .invitationCode(let token, let peer, _, let code):
      outgoing[token]?.code = code
      post(.code((code, 0), of: peer.id))
    case .invitationEnded(let token, let outcome):
      if let peer = incoming.first(where: { $0.value == token })?.key {
        incoming[peer] = nil
        post(.invitationEnded(from: peer, outcome))
      }
      let codes: [InvitationOutcome: EarshotError.Code] = [.declined: .declined, .lost: .notConnected]
      if outcome == .accepted { outgoing[token]?.isAccepted = true } else { end(token, codes[outcome] ?? .withdrawn) }
      if outgoing[token] != nil { service.later(.seconds(30)) { self.end(token, .notConnected) } }
    default: break
    }
    for (token, own) in outgoing.sorted(by: { $0.key < $1.key }) where own.isAccepted {
      if service.engine.channel(to: own.peer, in: own.session) != nil { end(token, nil) }
      if !service.engine.isMember(own.peer, of: own.session) { end(token, .notConnected) }
    }
  }

  func perform(_ effect: Effect) -> Input? {
    let engine = service.engine
    switch effect {
    case .invite(let peer, let session, let context, let timeout):
      do {
        let token = try engine.invite(peer, to: session.id, context: context, timeout: timeout, remembers: true)
        if let token { outgoing[token] = Outgoing(peer: peer, session: session.id) }
        if token == nil { post(.ownInvitationEnded(to: peer, .success(nil))) }
      } catch {
        post(.ownInvitationEnded(to: peer, .failure(error)))
      }
    case .invitationProgress(let peer, .code): service.later { self.service.post(.confirmCode(of: peer)) }
    case .confirmCode(let peer): for token in tokens(to: peer) { engine.confirm(token: token, with: peer) }
    case .withdrawInvitation(let peer):
      for token in tokens(to: peer) { engine.endInvitation(token: token, with: peer, .withdrawn) }
    case .accept(let invitation, let session):
      let peer = invitation.peer.id
      guard let token = incoming.removeValue(forKey: peer),
        engine.accept(token: token, from: peer, into: session.id, remembers: true)
      else { return .acceptFailed(invitation) }
    case .decline(let peer, _):
      if let token = incoming.removeValue(forKey: peer) { engine.endInvitation(token: token, with: peer, .declined) }
    default: break
    }
    return nil
  }

  private func tokens(to peer: PeerID) -> [Int] { outgoing.filter { $0.value.peer == peer }.keys.sorted() }

  private func post(_ input: Input) { service.later(.zero) { self.service.post(input) } }

  private func end(_ token: Int, _ code: EarshotError.Code?) {
    guard let own = outgoing.removeValue(forKey: token) else { return }
    let result: Result<String?, EarshotError> =
      code.map { .failure(EarshotError($0, "it ended")) } ?? .success(own.code)
    service.later { self.service.post(.ownInvitationEnded(to: own.peer, result)) }
  }
}
