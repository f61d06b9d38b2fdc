import CAvahi
import EarshotCore
import EarshotLinux
import EarshotTransport

/// Multicast DNS through the system's Avahi daemon, whenever there is one. Its state belongs to `AvahiLoop`'s thread.
///
/// Avahi's objects cannot be freed from inside its callbacks, so those only ask for a `reconcile`.
final class AvahiDiscovery: Discovery, AvahiContext, @unchecked Sendable {
  private static let firstRetryPause: Duration = .milliseconds(500)
  private static let longestRetryPause: Duration = .seconds(8)
  private static let eagerRefresh: Duration = .seconds(10)
  /// After this long inside Avahi, the bus or the daemon counts as mute.
  private static let timeout: Duration = .seconds(3)
  private static let shutdownGrace: Duration = .milliseconds(250)

  private let port: @Sendable () -> UInt16?
  private var owner: (beacon: Beacon, report: @Sendable (DiscoveryEvent) -> Void)?
  private var presence: Presence = Presence()
  private var client: OpaquePointer?
  private var clientState: AvahiClientState = AVAHI_CLIENT_CONNECTING
  private var advert: AvahiAdvert?
  private var search: AvahiSearch?
  private var retryPause: Duration = AvahiDiscovery.firstRetryPause
  private var retry: ScheduledAction?
  private var refresh: ScheduledAction?
  private var isRefreshDue: Bool = false

  init(port: @escaping @Sendable () -> UInt16?) { self.port = port }

  func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    AvahiLoop.reactor.execute {
      self.owner = (beacon, report)
      self.reconcile()
    }
  }

  func update(_ presence: Presence) {
    AvahiLoop.reactor.execute {
      guard presence != self.presence else { return }
      let searchChanged = presence.search != self.presence.search
      self.presence = presence
      if searchChanged { self.refreshWhileEager() }
      self.reconcile()
    }
  }

  /// Waits only briefly: a mute daemon may hold the thread, and the clean-up then follows when it lets go.
  func stop() async {
    let stopped = Promise<Void>()
    AvahiLoop.reactor.execute {
      self.owner = nil
      self.retry?.cancel()
      self.refresh?.cancel()
      self.disconnect()
      stopped.fulfil(())
    }
    _ = try? await stopped.value(within: Self.shutdownGrace, on: Reactor.shared)
  }

  private func reconcileSoon() { AvahiLoop.reactor.execute { self.reconcile() } }

  private func reconcile() {
    guard let (beacon, report) = owner else { return }
    retry?.cancel()
    let isOver = Locked(false)
    let watchdog = Reactor.shared.schedule(after: Self.timeout) {
      isOver.withLock { if !$0 { report(.impaired(AvahiFault.mute.advice)) } }
    }
    let fault = connect() ?? followPresence(as: beacon, report: report)
    isOver.withLock { $0 = true }
    watchdog.cancel()
    report(.impaired(fault?.advice))
    guard fault?.needsRetry == true else {
      retryPause = Self.firstRetryPause
      return
    }
    retry = AvahiLoop.reactor.schedule(after: retryPause) { self.reconcile() }
    retryPause = min(retryPause * 2, Self.longestRetryPause)
  }

  private func connect() -> AvahiFault? {
    // A client waits for a daemon that is absent at first, but fails for good when one goes.
    if clientState == AVAHI_CLIENT_FAILURE { disconnect() }
    if client == nil {
      var failure: Int32 = 0
      client = avahi_client_new(
        AvahiLoop.poll, AVAHI_CLIENT_NO_FAIL,
        { _, state, context in AvahiDiscovery.from(context)?.clientChanged(to: state) }, pointer, &failure)
      if client == nil { return AvahiFault(connecting: failure) }
    }
    return clientState == AVAHI_CLIENT_CONNECTING ? .noDaemon : nil
  }

  private func clientChanged(to state: AvahiClientState) {
    clientState = state
    // With no client yet this comes from inside `connect`, whose caller carries on.
    if client != nil { reconcileSoon() }
  }

  private func followPresence(as beacon: Beacon, report: @escaping (DiscoveryEvent) -> Void) -> AvahiFault? {
    guard let client else { return nil }
    // While the daemon settles its host name, records that point to the old one must go.
    if presence.advertisedName == nil || clientState != AVAHI_CLIENT_S_RUNNING {
      advert = nil
    } else if advert == nil, let port = port() {
      advert = AvahiAdvert(client: client, beacon: beacon, port: port) { [unowned self] in reconcileSoon() }
    }
    if presence.search == .off {
      search = nil
    } else if search == nil {
      search = AvahiSearch(client: client, beacon: beacon, report: report) { [unowned self] in reconcileSoon() }
    } else if isRefreshDue {
      search?.askAgain()
    }
    isRefreshDue = false
    let (advertFailure, searchFailure) = (advert?.failure, search?.failure)
    if advertFailure != nil { advert = nil }
    if searchFailure != nil { search = nil }
    return searchFailure.map(AvahiFault.other) ?? advertFailure.map(AvahiFault.init(publishing:))
  }

  private func refreshWhileEager() {
    refresh?.cancel()
    guard presence.search == .eager, owner != nil else { return }
    isRefreshDue = true
    refresh = AvahiLoop.reactor.schedule(after: Self.eagerRefresh) {
      self.refreshWhileEager()
      self.reconcile()
    }
  }

  private func disconnect() {
    advert = nil
    search = nil
    if let client = client.take() { avahi_client_free(client) }
    clientState = AVAHI_CLIENT_CONNECTING
  }
}
