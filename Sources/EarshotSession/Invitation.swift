import EarshotCore
import EarshotTransport

/// A peer's request that we join it in a session.
public final class Invitation: Sendable {
  /// How an invitation ended.
  public typealias Outcome = InvitationOutcome

  /// Who is inviting.
  public let peer: Peer
  /// The key that the inviter has proved to hold.
  public let key: PeerKey
  /// Whatever the inviter's app sent along. It comes from a stranger.
  public let context: [UInt8]
  /// Six digits that the inviter sees too, unless somebody sits between us.
  public let code: String

  private let token: Int
  private let progress: InvitationProgress
  private let driver: Driver

  init(
    peer: Peer, key: PeerKey, context: [UInt8], code: String, token: Int, progress: InvitationProgress, driver: Driver
  ) {
    (self.peer, self.key, self.context, self.code) = (peer, key, context, code)
    (self.token, self.progress, self.driver) = (token, progress, driver)
  }

  /// Admits the peer to the session, which reports it `connected` once the inviter has done the same.
  /// With `remember`, as `Session.remember`. Throws `withdrawn`, `timedOut` or `notConnected` if it is too late.
  /// If the session's trust policy objects, declines and throws `refused`.
  public func accept(into session: Session, remember: Bool = false) throws {
    guard session.trusts(peer, key) else {
      declineUnseen()
      throw EarshotError(.refused, "the session's trust policy does not allow \(peer.name)")
    }
    let wasOpen = try driver.perform { state in
      try session.check(belongsTo: driver, state)
      return state.engine.accept(token: token, from: peer.id, into: session.id, remembers: remember)
    }
    if !wasOpen, let error = (progress.outcome.current ?? .withdrawn).error { throw error }
  }

  /// Tells the inviter no. Harmless if the invitation has ended.
  public func decline() { driver.perform { $0.engine.endInvitation(token: token, with: peer.id, .declined) } }

  /// As `decline`, where no person has seen it. Its code then counts among `Node.earlierTries(beforeCodeOf:)`.
  public func declineUnseen() {
    driver.perform { $0.engine.endInvitation(token: token, with: peer.id, .declined, wasShown: false) }
  }

  /// Waits for the invitation to end, by either side's doing. If the task is cancelled first, gives `lost`.
  public func outcome() async -> Outcome { (try? await progress.outcome.value()) ?? .lost }
}

extension InvitationOutcome {
  var error: EarshotError? {
    switch self {
    case .accepted: nil
    case .declined: EarshotError(.declined, "the invitation was declined")
    case .timedOut: EarshotError(.timedOut, "the invitation was not answered in time")
    case .withdrawn: EarshotError(.withdrawn, "the invitation was withdrawn")
    case .busy:
      EarshotError(.busy, "the peer has had too many invitations, or is inviting you too; try again in a minute")
    case .refused: EarshotError(.refused, "the peer is not taking invitations")
    case .lost: EarshotError(.notConnected, "the peer went away before the invitation was settled")
    }
  }
}
