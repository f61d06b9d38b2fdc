import ChatCore
import Earshot

/// Holds the library's side of each invitation that has a code, and joins ours to the commands that make them.
@MainActor
final class Invitations {
  private let browser: Browser
  private var incoming: [PeerID: Invitation] = [:]
  private var outgoing: [PeerID: (task: Task<Void, Never>, consent: Promise<Void>)] = [:]
  private var commands: [PeerID: AsyncStream<Reply>.Continuation] = [:]

  init(_ browser: Browser) { self.browser = browser }

  func read(_ advertiser: Advertiser, into loop: Loop) async {
    for await invitation in advertiser.invitations {
      let id = invitation.peer.id
      incoming[id] = invitation
      let code = Code(invitation.code, loop.connections.node.earlierTries(beforeCodeOf: id))
      loop.post(.invitation(from: invitation.peer, code, context: invitation.context))
      Task {
        let outcome = await invitation.outcome()
        guard incoming[id] === invitation else { return }
        incoming[id] = nil
        loop.post(.invitationEnded(from: id, outcome))
      }
    }
  }

  /// Whether it was still open.
  func accept(_ peer: PeerID, into session: Session) -> Bool {
    (try? incoming.removeValue(forKey: peer)?.accept(into: session, remember: true)) != nil
  }

  func decline(_ peer: PeerID, wasShown: Bool) {
    let invitation = incoming.removeValue(forKey: peer)
    if wasShown { invitation?.decline() } else { invitation?.declineUnseen() }
  }

  func invite(_ peer: PeerID, to session: Session, context: [UInt8], timeout: Duration, reportingTo loop: Loop) {
    let (consent, node) = (Promise<Void>(), loop.connections.node)
    let task = Task {
      let result: Result<String?, EarshotError>
      do {
        result = .success(
          try await browser.invite(peer, to: session, context: context, timeout: timeout, remember: true) { code in
            await loop.post(.code(Code(code, node.earlierTries(beforeCodeOf: peer)), of: peer))
            return (try? await consent.value()) != nil
          })
      } catch {
        result = .failure(EarshotError(wrapping: error, as: .withdrawn))
      }
      guard outgoing[peer]?.consent === consent else { return }
      outgoing[peer] = nil
      loop.post(.ownInvitationEnded(to: peer, result))
    }
    outgoing[peer] = (task, consent)
  }

  func confirmCode(of peer: PeerID) { outgoing[peer]?.consent.fulfil(()) }

  func withdraw(from peer: PeerID) { outgoing[peer]?.task.cancel() }

  func report(_ progress: Reply, on peer: PeerID) {
    commands[peer]?.yield(progress)
    if case .code = progress {} else { commands[peer] = nil }
  }

  /// Invites on behalf of a command, which is shown the code and confirms it. Hanging up withdraws.
  func run(
    to peer: NamedPeer, room: String?, note: String, timeout: Duration, for caller: any Caller, on loop: Loop
  ) async throws -> Reply {
    if let reply = try loop.ask(.invite(peer, room: room, note: note, timeout: timeout)) { return reply }
    var confirmation: Task<Void, any Error>?
    defer { confirmation?.cancel() }
    for await reply in AsyncStream(Reply.self, { commands[peer.id] = $0 }) {
      if case .failure(let failure) = reply { throw failure }
      guard case .code = reply else { return reply }
      try? await caller.send(reply)
      confirmation = Task {
        let isYes = if case .confirm? = try? await caller.receive() { true } else { false }
        try Task.checkCancellation()
        loop.post(isYes ? .confirmCode(of: peer.id) : .withdrawInvitation(to: peer.id))
      }
    }
    loop.post(.withdrawInvitation(to: peer.id))
    throw CancellationError()
  }
}
