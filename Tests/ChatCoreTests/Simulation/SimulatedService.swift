@testable import ChatCore
@testable import EngineSimulation

extension SessionName {
  var id: SessionID { self == .contacts ? 1 : 2 }

  init(_ id: SessionID) { self = id == 1 ? .contacts : .rooms }
}

/// One run of a chat service: the real core and engine, and a stand-in for the loop between them.
/// As in the real service, each step comes a moment after its cause, and all of them end with a crash.
final class SimulatedService {
  let core: ChatCore
  let engine: Engine
  /// How many more effects are performed before a crash.
  var effectsUntilCrash = Int.max
  private unowned let user: SimulatedUser
  private lazy var invitations = SimulatedInvitations(of: self)
  private lazy var files = SimulatedFiles(of: self, on: user.disk)
  private var timers: [Timer: Int] = [:]
  private var pipes: [PeerID: OutgoingChannel] = [:]
  /// What each session has yet to hand to the core.
  private var unread: [SessionName: [Input]] = [:]

  init(of user: SimulatedUser) throws {
    (self.user, engine) = (user, user.node.engine)
    core = try ChatCore(
      database: user.disk.database, id: user.id, settings: user.settings,
      random: SeededRandom(user.network.random.int(0...Int.max)),
      cryptography: CheapCryptography(publicKey: user.node.key.bytes))
    engine.settings.capabilities = .chat
    engine.setHoldsEarlyJoins(true, SessionName.rooms.id)
    for name in SessionName.allCases { engine[policyOf: name.id].mergesCrossedInvitations = name == .contacts }
  }

  var unfinishedTransfers: [Transfer] { (try? core.database.transfers.unfinished()) ?? [] }

  func start() {
    files.recover()
    post(.start)
  }

  /// If the input cannot be stored, it is tried again each second.
  @discardableResult
  func post(_ input: Input) -> Reply? {
    let (reply, mustRetry) = handle(input)
    if mustRetry { later(.seconds(1)) { self.post(input) } }
    return reply
  }

  func later(_ delay: Duration? = nil, _ step: @escaping () -> Void) {
    user.network.after(delay ?? .microseconds(user.network.random.int(0...500))) { [weak self] in
      guard let self, isRunning else { return }
      user.network.input(to: user.node) { _ in step() }
    }
  }

  func pipe(to peer: PeerID) -> OutgoingChannel? {
    SessionName.allCases.lazy.compactMap { self.engine.channel(to: peer, in: $0.id) }.first
  }

  func note(_ event: EngineEvent) {
    switch event {
    case .peer(let report): later(.zero) { self.post(.peer(report)) }
    case .membership(let id, .connected(let peer, _)): queue(.connected(peer.id, SessionName(id)), in: id)
    case .membership(let id, .reconnecting(let peer)): queue(.reconnecting(peer.id, SessionName(id)), in: id)
    case .membership(let id, .notConnected(let peer, let reason)):
      queue(.disconnected(peer.id, SessionName(id), reason), in: id)
    case .readable(let channel, let peer, let kind):
      guard let id = channel.session else { return }
      var messages: [(sender: PeerID, via: String, bytes: [UInt8])] = []
      while let bytes = engine.read(channel, endingBy: channel.received) {
        messages.append((peer.id, kind.name, bytes))
      }
      for batch in Incoming.batches(of: messages, in: SessionName(id)) { queue(.received(batch), in: id) }
    case .expectCall(let peer, let kind): engine.readyForCall(from: peer, kind: kind)
    default: break
    }
    invitations.note(event)
    files.note(event)
  }

  private var isRunning: Bool { user.service === self && effectsUntilCrash >= 0 }

  private func queue(_ input: Input, in id: SessionID) {
    if unread[SessionName(id), default: []].isEmpty { later { self.read(SessionName(id)) } }
    unread[SessionName(id), default: []].append(input)
  }

  private func read(_ session: SessionName) {
    while var input = unread[session]?.first {
      if case .disconnected(let peer, _, let reason) = input, reason == .left || reason == .withdrawn,
        engine.channel(to: peer, in: session.id) != nil
      {
        input = .disconnected(peer, session, .restarted)
      }
      if handle(input).mustRetry { return later(.seconds(1)) { self.read(session) } }
      unread[session]?.removeFirst()
    }
  }

  private func handle(_ input: Input) -> (reply: Reply?, mustRetry: Bool) {
    guard isRunning else { return (nil, false) }
    let now = user.network.now
    let effects = core.handle(input, at: Time(instant: now, date: now.nanoseconds / 1_000_000))
    user.noteStep(input, effects)
    var (reply, mustRetry, followUps): (Reply?, Bool, [Input]) = (nil, false, [])
    for effect in effects {
      effectsUntilCrash -= 1
      guard isRunning else {
        user.crash()
        return (nil, false)
      }
      if case .reply(let answer) = effect { reply = answer }
      if case .retryInput = effect { mustRetry = true }
      followUps += [perform(effect), invitations.perform(effect)].compactMap(\.self)
      files.perform(effect)
    }
    return (followUps.reduce(reply) { post($1) ?? $0 }, mustRetry)
  }

  private func perform(_ effect: Effect) -> Input? {
    switch effect {
    case .setTimer(let timer, let delay):
      timers[timer, default: 0] += 1
      later(delay) { [count = timers[timer]] in if self.timers[timer] == count { self.post(.timer(timer)) } }
    case .open(let peer):
      pipes[peer] = pipe(to: peer)
      return .opened(peer, pipes[peer] == nil ? nil : engine.capabilities(of: peer) ?? [])
    case .send(let messages, let peer): later { [pipe = pipes[peer]] in self.send(messages[...], to: peer, on: pipe) }
    case .dropConnection(let peer): engine.dropConnection(to: peer)
    case .remember(let peer, let session, let addresses): engine.remember(peer, in: session.id, addresses: addresses)
    case .remove(let peer, let session): engine.remove(peer, from: session.id)
    case .block(let peer): engine.block(peer)
    case .unblock(let peer): engine.unblock(peer)
    case .publish(.invitation(let invitation)): user.consider(invitation)
    case .publish(.file), .changed: user.considerFiles()
    default: break
    }
    return nil
  }

  private func send(_ messages: ArraySlice<[UInt8]>, to peer: PeerID, on pipe: OutgoingChannel?) {
    guard let pipe else { preconditionFailure("the core sends before it has opened a connection") }
    var rest = messages
    do {
      while let message = rest.first, try engine.send(message, on: pipe) != nil { rest.removeFirst() }
      guard rest.isEmpty else { return later(.milliseconds(200)) { self.send(rest, to: peer, on: pipe) } }
    } catch {}
    post(.sent(to: peer, succeeded: rest.isEmpty))
  }
}
