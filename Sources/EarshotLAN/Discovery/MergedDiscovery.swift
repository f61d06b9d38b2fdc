import EarshotCore
import EarshotLinux
import EarshotTransport

/// Several discoveries as one: an address is lost only when none of them has it, and their faults are joined.
final class MergedDiscovery: Discovery {
  private struct State {
    var holders: [String: Set<Int>] = [:]
    var faults: [Int: String] = [:]
    var isStopped: Bool = false

    mutating func merge(_ event: DiscoveryEvent, from source: Int) -> DiscoveryEvent? {
      if isStopped { return nil }
      switch event {
      case .sighted(let sighting):
        holders[sighting.address, default: []].insert(source)
        return event
      case .lost(let address):
        guard holders[address]?.remove(source) != nil, holders[address] == [] else { return nil }
        holders[address] = nil
        return event
      case .impaired(let fault):
        guard faults[source] != fault else { return nil }
        faults[source] = fault
        return .impaired(faults.isEmpty ? nil : faults.sorted { $0.key < $1.key }.map(\.value).joined(separator: "; "))
      }
    }
  }

  private let sources: [any Discovery]
  private let state: Locked<State> = Locked(State())

  init(_ sources: [any Discovery]) { self.sources = sources }

  func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    for (number, source) in sources.enumerated() {
      source.start(as: beacon) { [state] event in
        // The sources have different threads, and reports must come one at a time.
        Reactor.shared.execute {
          if let merged = state.withLock({ $0.merge(event, from: number) }) { report(merged) }
        }
      }
    }
  }

  func update(_ presence: Presence) {
    for source in sources { source.update(presence) }
  }

  func stop() async {
    await Reactor.shared.perform { self.state.withLock { $0.isStopped = true } }
    for source in sources { await source.stop() }
  }
}
