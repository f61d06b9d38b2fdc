import EarshotCore
import EarshotTransport

/// Joins nodes of one process, with links that a test can stall and cut.
public final class MemoryNetwork: Sendable {
  struct Station {
    let kind: LinkKind
    var beacon: Beacon?
    var presence = Presence()
    var onTransport: (@Sendable (TransportEvent) -> Void)?
    var onDiscovery: (@Sendable (DiscoveryEvent) -> Void)?
    var inSight: Set<String> = []
  }

  private struct State {
    var stations: [String: Station] = [:]
    var lastNumber: Int = 0
    var wires: [(kind: LinkKind, wire: MemoryWire)] = []
    var stalled: Set<LinkKind> = []
  }

  private let state = Locked(State())
  /// Held while stations are told something, since a transport reports one thing at a time.
  private let reporting = Locked(())

  /// Creates an empty network.
  public init() {}

  /// A transport for one node. It reaches this network's other transports of the same kind.
  public func transport(kind: LinkKind = .memory) -> any Transport {
    state.withLock { state in
      state.lastNumber += 1
      let address = "memory-\(state.lastNumber)"
      state.stations[address] = Station(kind: kind)
      return MemoryTransport(kind: kind, address: address, network: self)
    }
  }

  /// While stalled, links of the kind carry nothing and report no error, and dials fail.
  public func setStalled(_ isStalled: Bool, kind: LinkKind = .memory) {
    state.withLock { if isStalled { $0.stalled.insert(kind) } else { $0.stalled.remove(kind) } }
    for wire in wires(of: kind) { wire.setStalled(isStalled) }
  }

  /// Breaks every link of the kind, and loses what was on its way. New links can be made at once.
  public func cut(kind: LinkKind = .memory) {
    for wire in wires(of: kind) { wire.cut() }
  }

  /// Changes one station, and tells every discovery what it can now see.
  func update(_ address: String, _ change: (inout Station?) -> Void) {
    reporting.withLock { _ in
      let news = state.withLock { state in
        change(&state.stations[address])
        return state.stations.keys.flatMap { Self.lookAround(from: $0, &state) }
      }
      for report in news { report() }
    }
  }

  func connect(from origin: String, to address: String, kind: LinkKind) throws(EarshotError) -> any Link {
    let wire = MemoryWire()
    let answer = try state.withLock { state throws(EarshotError) in
      guard !state.stalled.contains(kind), let station = state.stations[address], station.kind == kind,
        let answer = station.onTransport
      else { throw EarshotError(.unreachable, "\(address) does not answer") }
      state.wires = state.wires.filter { !$0.wire.isFinished } + [(kind, wire)]
      return answer
    }
    reporting.withLock { _ in answer(.accepted(MemoryLink(wire, side: 1, address: "caller at \(origin)"))) }
    return MemoryLink(wire, side: 0, address: address)
  }

  private func wires(of kind: LinkKind) -> [MemoryWire] {
    state.withLock { $0.wires.filter { $0.kind == kind }.map(\.wire) }
  }

  private static func lookAround(from address: String, _ state: inout State) -> [() -> Void] {
    guard let station = state.stations[address], let report = station.onDiscovery else { return [] }
    let visible = state.stations.filter { other, candidate in
      other != address && station.presence.search != .off && candidate.presence.advertisedName != nil
        && candidate.kind == station.kind && candidate.beacon?.serviceType == station.beacon?.serviceType
    }
    state.stations[address]?.inSight = Set(visible.keys)
    let lost = station.inSight.subtracting(visible.keys).map { DiscoveryEvent.lost(address: $0) }
    let sighted = visible.filter { !station.inSight.contains($0.key) }
      .map { DiscoveryEvent.sighted(Sighting(address: $0.key, idPrefix: $0.value.beacon?.id.bytes ?? [])) }
    return (lost + sighted).map { event in { report(event) } }
  }
}

extension LinkKind {
  /// The default kind on a `MemoryNetwork`.
  public static let memory = LinkKind(name: "memory", title: "Memory", medium: Medium(title: "Memory"), rank: 0)
}
