import EarshotCore
import EarshotTransport

/// Starts and stops a node's transports, and keeps their discoveries told what the node wants.
final class TransportSet: Sendable {
  private struct State {
    /// The transports to start; nil once started.
    var pending: [any Transport]?
    var searches: [String?] = []
    var savesPower: Bool = false
  }

  private let driver: Driver
  private let beacon: Beacon
  /// Held while discoveries are told, so that an older wish cannot overtake a newer one.
  private let state: Locked<State>

  init(_ transports: [any Transport], beacon: Beacon, driver: Driver) {
    (self.beacon, self.driver) = (beacon, driver)
    state = Locked(State(pending: transports))
  }

  var runners: [TransportRunner] { driver.inspect { $0.transports } }

  var savesPower: Bool {
    get { state.withLock { $0.savesPower } }
    set {
      state.withLock { state in
        guard state.savesPower != newValue else { return }
        state.savesPower = newValue
        tellDiscoveries(state)
      }
    }
  }

  func start() {
    state.withLock { state in
      guard let pending = state.pending else { return }
      state.pending = nil
      add(pending, state)
    }
  }

  func replace(with transports: [any Transport]) async {
    let removed = state.withLock { state -> [TransportRunner]? in
      guard state.pending == nil else {
        state.pending = transports
        return nil
      }
      return driver.perform { shared in
        let removed = shared.transports.filter { runner in !transports.contains { $0 === runner.transport } }
        shared.transports.removeAll { runner in removed.contains { $0 === runner } }
        for runner in removed {
          shared.router.later(runner.detach())
          shared.engine.removeTransport(named: runner.kind.name)
        }
        return removed
      }
    }
    guard let removed else { return }
    // One that is slow to stop holds up only its own medium.
    state.withLock { add(transports.filter { new in !removed.contains { $0.kind.medium == new.kind.medium } }, $0) }
    await withDiscardingTaskGroup { group in
      for runner in removed { group.addTask { await runner.stop() } }
    }
    state.withLock { add(transports, $0) }
  }

  /// Call after a change of name, advertising or browsing.
  func refreshPresence() { state.withLock { tellDiscoveries($0) } }

  func beginSearch(for name: String?) {
    state.withLock { state in
      state.searches.append(name)
      driver.perform { $0.engine.retryDialsNow() }
      tellDiscoveries(state)
    }
  }

  func endSearch(for name: String?) {
    state.withLock { state in
      if let index = state.searches.firstIndex(of: name) { state.searches.remove(at: index) }
      tellDiscoveries(state)
    }
  }

  /// Of two transports of one kind, the first counts.
  private func add(_ transports: [any Transport], _ state: State) {
    for transport in transports {
      let runner = TransportRunner(transport, driver: driver)
      let isNew = driver.perform { shared in
        guard !shared.isStopped, !shared.transports.contains(where: { $0.kind.name == runner.kind.name }) else {
          return false
        }
        shared.transports = (shared.transports + [runner]).sorted { $0.kind.rank < $1.kind.rank }
        return true
      }
      if isNew { runner.start(as: beacon) }
    }
    tellDiscoveries(state)
  }

  private func tellDiscoveries(_ state: State) {
    let (runners, presence) = driver.perform { shared in
      let settings = shared.engine.settings
      shared.engine.seek(state.searches.compactMap(\.self))
      let search: Presence.Search = !state.searches.isEmpty ? .eager : settings.isBrowsing ? .background : .off
      var presence = Presence(advertisedName: settings.discoveryInfo == nil ? nil : settings.name, search: search)
      presence.savesPower = state.savesPower
      return (shared.transports, presence)
    }
    for runner in runners { runner.update(presence) }
  }
}
