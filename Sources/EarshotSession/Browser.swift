import EarshotCore
import EarshotTransport

/// Finds advertisers nearby, and invites them.
///
/// One that is let go while it runs leaves the node looking, until another browser is started or stopped.
public final class Browser: Sendable {
  private let node: Node
  private let mailbox = Mailbox<BrowserEvent>()

  /// Creates a browser that is not started yet.
  public init(_ node: Node) { self.node = node }

  /// Who comes and goes. A peer is found only once a handshake has proved that it is there.
  public var events: Events<BrowserEvent> { mailbox.events(keeping: self) }

  /// Set this while nobody is expected. Bluetooth then scans under 3% of the time instead of 10%, and a peer that comes
  /// into range may go unnoticed for a minute, or for up to ten if it has no LE. It holds for the node, and `searchHard` overrides it.
  public var savesPower: Bool {
    get { node.transportSet.savesPower }
    set { node.transportSet.savesPower = newValue }
  }

  /// Starts looking, and starts the node. Radios are used sparingly unless `searchHard` is running.
  /// Throws `busy` if the node has another browser running, and `closed` if the node has stopped.
  public func start() throws {
    // Ends the run of one that was let go, so that everybody in reach is found anew.
    node.driver.perform { if $0.router.sightings == nil { $0.engine.settings.isBrowsing = false } }
    try node.driver.perform { state in
      try state.checkRunning()
      guard !state.engine.settings.isBrowsing || isInCharge(state) else {
        throw EarshotError(.busy, "the node has another browser running; stop that one first")
      }
      state.router.sightings = mailbox
      state.engine.settings.isBrowsing = true
    }
    node.start()
    node.transportSet.refreshPresence()
  }

  /// Stops looking. Sessions go on, and it can be started again.
  public func stop() {
    node.driver.perform { if isInCharge($0) { $0.engine.settings.isBrowsing = false } }
    node.transportSet.refreshPresence()
  }

  /// Scans without pause while `body` runs, for when a person is waiting. Whoever has `name` is dialled first.
  public func searchHard<Value>(
    for name: String? = nil, isolation: isolated (any Actor)? = #isolation, during body: () async throws -> Value
  ) async rethrows -> Value {
    node.transportSet.beginSearch(for: name)
    defer { node.transportSet.endSearch(for: name) }
    #if compiler(>=6.1)
      return try await body()
    #else
      // Swift 6.0 does not see that the result stays with the caller, so it travels in a `Sendable` box.
      return try await Self.run(isolation: isolation) { Locked(try await body()) }.withLock { $0 }
    #endif
  }

  #if compiler(<6.1)
    private static func run<Value: Sendable>(
      isolation: isolated (any Actor)?, _ body: () async throws -> Value
    ) async rethrows -> Value { try await body() }
  #endif

  /// Invites a peer, dialling it if need be, and waits until it has joined the session.
  ///
  /// If the peer is inviting us too, see `Session.mergesCrossedInvitations`. Cancelling the task withdraws the invitation.
  /// After a failure the peer may have learnt a code, so invite again only when a person asks for it.
  /// - Parameters:
  ///   - peer: Whom to invite.
  ///   - session: The session to admit it to.
  ///   - context: Shown to the peer's app; at most `Limits.contextBytes`.
  ///   - timeout: How long the peer has to answer and to join.
  ///   - remember: As `Session.remember`. Such a peer is a member once it has said yes, and may join after the call.
  ///   - confirm: Gets the six-digit code as soon as both sides have it. Returning false withdraws the invitation,
  ///     as does the session's trust policy.
  /// - Returns: The code; nil if the peer was in the session already.
  /// - Throws: `declined`, `timedOut`, `withdrawn`, `refused`, `busy`, `notConnected` or `invalidArgument`.
  @discardableResult
  public func invite(
    _ peer: PeerID, to session: Session, context: [UInt8] = [], timeout: Duration = .seconds(30),
    remember: Bool = false, confirm: @escaping @Sendable (String) async -> Bool = { _ in true }
  ) async throws -> String? {
    node.start()
    let driver = node.driver
    let deadline = driver.scheduler.now + timeout
    let begun = try driver.perform { state in
      try session.check(belongsTo: driver, state)
      return try state.engine.invite(
        peer, to: session.id, context: context, timeout: timeout, remembers: remember
      )
      .map { (token: $0, progress: state.router.progress(of: $0)) }
    }
    if let (token, progress) = begun {
      let withdraw = { @Sendable in
        driver.perform { $0.engine.endInvitation(token: token, with: peer, .withdrawn) }
      }
      // Not a child task: a prompt that ignores cancellation must not hold up the answer.
      let confirmation = Task {
        guard let code = try? await progress.code.value(), session.trusts(code.peer, code.key),
          await confirm(code.digits)
        else { return withdraw() }
        driver.perform { $0.engine.confirm(token: token, with: peer) }
      }
      defer {
        confirmation.cancel()
        withdraw()
      }
      if let error = try await progress.outcome.value().error { throw error }
    }
    // A remembered peer that is merely away is not waited for, and a yes at the last moment still counts.
    let left = deadline - driver.scheduler.now
    let joinTimeout = begun != nil ? max(left, Timings.shutdownGrace) : remember ? .zero : left
    if try await !session.waitForJoin(of: peer, atMost: joinTimeout), !remember {
      if begun != nil { session.giveUp(on: peer) }
      throw EarshotError(.timedOut, "the peer did not join in time")
    }
    return begun?.progress.code.current?.digits
  }

  private func isInCharge(_ state: Driver.State) -> Bool { (state.router.sightings ?? mailbox) === mailbox }
}

/// What a browser reports.
public enum BrowserEvent: Sendable {
  /// An advertiser came into reach, or changed its name or discovery info.
  case found(Peer, discoveryInfo: [String: String])
  /// It went out of reach, or stopped advertising.
  case lost(Peer)
}
