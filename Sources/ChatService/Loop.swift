import ChatCore
import ChatPlatform
import Earshot
import EarshotLinux
import FoundationEssentials

/// Gives the core its inputs, one at a time, and performs the effects that it returns.
///
/// It runs on the main actor, which is outside the concurrency pool and so may block in SQLite.
@MainActor
final class Loop {
  private static let retryPause: Duration = .seconds(1)
  /// A try that fails has held the service up while it waited for the reader.
  private static let purgePause: Duration = .seconds(30)

  let core: ChatCore
  let connections: Connections
  let invitations: Invitations
  let feed: EventFeed
  let log: Log
  let transfers: Transfers
  /// Notified after each input, for commands that wait for the core to reach some state.
  let handled: Signal = Signal()
  /// Called inside an input, so it must not give the core another.
  var onChange: () -> Void = {}
  private var timers: [Timer: Task<Void, any Error>] = [:]
  private var isStopped: Bool = false
  private var nextPurge: Task<Void, any Error>?

  init(core: ChatCore, node: Node, browser: Browser, profile: UserProfile, log: Log) throws {
    transfers = Transfers(spool: Spool(of: profile))
    (self.core, self.log, connections) = (core, log, Connections(node))
    (invitations, feed) = (Invitations(browser), try EventFeed(core: core, profile: profile, log: log))
  }

  /// Returns the core's reply, if it has one at once, and throws one that is a failure.
  @discardableResult
  func ask(_ input: Input) throws -> Reply? {
    let reply = handle(input).reply
    if case .failure(let failure)? = reply { throw failure }
    return reply
  }

  /// If the input cannot be stored, it is tried again in the background.
  func post(_ input: Input) {
    guard handle(input).mustRetry, !isStopped else { return }
    Task {
      try await Task.sleep(for: Self.retryPause)
      post(input)
    }
  }

  /// Returns once the input is stored. A caller that reads nothing newer until then keeps its order.
  func store(_ input: Input) async throws {
    while handle(input).mustRetry { try await Task.sleep(for: Self.retryPause) }
  }

  func stop() {
    isStopped = true
    for timer in timers.values { timer.cancel() }
  }

  private func handle(_ input: Input) -> (reply: Reply?, mustRetry: Bool) {
    var (reply, mustRetry, followUps): (Reply?, Bool, [Input]) = (nil, false, [])
    for effect in core.handle(input, at: .now) {
      switch effect {
      case .reply(let answer): reply = answer
      case .retryInput: mustRetry = true
      case .setTimer(let timer, let delay): set(timer, after: delay)
      case .purge: purge()

      case .changed:
        feed.noteChange()
        onChange()
      case .publish(let event):
        if case .peer(let summary) = event { log.record(summary) }
        feed.publish(event)
      case .notice(let text, let level): notice(text, level)
      case .log(let text, let level): log.write(text, level)

      case .open(let peer): followUps.append(.opened(peer, connections.open(to: peer)))
      case .send(let messages, let peer): connections.send(messages, to: peer, reportingTo: self)
      case .dropConnection(let peer): connections.dropUnlessStreaming(to: peer)
      case .remember(let peer, let session, let addresses): connections[session].remember(peer, addresses: addresses)
      case .remove(let peer, let session): connections[session].remove(peer)
      case .block(let peer): connections.node.block(peer)
      case .unblock(let peer): connections.node.unblock(peer)

      case .invite(let peer, let session, let context, let timeout):
        invitations.invite(peer, to: connections[session], context: context, timeout: timeout, reportingTo: self)
      case .confirmCode(let peer): invitations.confirmCode(of: peer)
      case .withdrawInvitation(let peer): invitations.withdraw(from: peer)
      case .invitationProgress(let peer, let progress): invitations.report(progress, on: peer)
      case .accept(let invitation, let session):
        if !invitations.accept(invitation.peer.id, into: connections[session]) {
          followUps.append(.acceptFailed(invitation))
        }
      case .decline(let peer, let wasShown): invitations.decline(peer, wasShown: wasShown)

      case .upload(let transfer): transfers.upload(transfer, reportingTo: self)
      case .withdraw(let transfer, let message): transfers.withdraw(transfer, with: message, reportingTo: self)
      case .download(let transfer, let offer, let folder):
        transfers.download(transfer, offer: offer, into: folder, reportingTo: self)
      case .cancel(let transfer): transfers.cancel(transfer)
      case .answerOffer(let offer, let answer): transfers.answer(offer, answer)
      case .cleanUp(let folders, let sources): transfers.cleanUp(folders, sourcesInUse: sources, reportingTo: self)
      }
    }
    for input in followUps {
      let outcome = handle(input)
      if outcome.mustRetry { Task { post(input) } }
      reply = outcome.reply ?? reply
    }
    handled.notify()
    return (reply, mustRetry)
  }

  /// Tells watchers and the log.
  func notice(_ text: String, _ level: LogLevel = .info) {
    log.write(text, level)
    feed.publish(.notice(text.printable))
  }

  private func purge() {
    guard nextPurge == nil, (try? core.database.checkpoint()) != true else { return }
    log.write("another program is reading the database, so erased text stays in its journal for now", .warning)
    nextPurge = Task {
      try await Task.sleep(for: Self.purgePause)
      nextPurge = nil
      if !isStopped { purge() }
    }
  }

  private func set(_ timer: Timer, after delay: Duration) {
    guard !isStopped else { return }
    timers[timer]?.cancel()
    timers[timer] = Task {
      if delay > .zero { try await Task.sleep(for: delay) }
      try Task.checkCancellation()
      timers[timer] = nil
      post(.timer(timer))
    }
  }
}

extension Time {
  static var now: Time { Time(instant: Reactor.shared.now, date: Int64(Date().timeIntervalSince1970 * 1000)) }
}
