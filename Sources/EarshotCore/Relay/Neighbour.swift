/// A member that knows of relays: whom it reaches, what it has been told, and the circuits that it shares with us.
/// It lasts as long as the peer session, since that is the one span on which both sides agree.
final class Neighbour {
  let connection: PeerConnection
  let session: PeerSession
  /// The kind of the direct link that carries its traffic, while it is connected. A hop never runs over another relay.
  var kind: LinkKind?
  /// That link answers in time, so new circuits may take it.
  var isHealthy: Bool = false
  /// Its own route, by its own word.
  var route: RouteID?
  /// Hops from the neighbour.
  private(set) var distances: [RouteID: Int] = [:]
  /// Hops from us, as it has been told.
  var told: [RouteID: Int] = [:]
  var isOwedRoutes: Bool = true
  var nextRoutesAt: Instant
  var legs: [CircuitLeg] = []
  private var routesAtHops: [Int: Int] = [:]
  /// When its allowance for opening circuits is whole again.
  private var allowanceWholeAt: Instant

  init(connection: PeerConnection, now: Instant) {
    (self.connection, session, nextRoutesAt, allowanceWholeAt) = (connection, connection.session, now, now)
  }

  var id: PeerID { connection.peer }

  /// What a circuit should have in flight on this hop.
  var window: Int {
    min(max(kind?.inFlightLimit ?? 0, Limits.circuitWindows.lowerBound), Limits.circuitWindows.upperBound)
  }

  /// Hops from us by way of this neighbour; nil if it has no such route or should not be used.
  func hops(to target: RouteID) -> Int? {
    guard isHealthy else { return nil }
    return route == target ? 1 : distances[target].map { $0 + 1 }
  }

  /// So much is waiting for it that nothing optional should be added.
  var isBehind: Bool { session.controlOut.backlog >= Limits.relayBacklog }

  func learn(_ changes: [RelayMessage.Distance]) throws(EarshotError) {
    for change in changes {
      if let old = distances.removeValue(forKey: change.route) { routesAtHops[old, default: 0] -= 1 }
      guard (1..<Limits.relayHops).contains(change.hops) else { continue }
      distances[change.route] = change.hops
      routesAtHops[change.hops, default: 0] += 1
    }
    guard routesAtHops.allSatisfy({ $1 <= Limits.relayRoutes(atHops: $0) }) else {
      throw .violation("it announces too many routes")
    }
  }

  /// Whether its allowance covers one more circuit, which is then charged.
  func mayOpenCircuit(along path: CircuitPath, now: Instant) -> Bool {
    let later = max(allowanceWholeAt, now) + Timings.circuitCost * (Limits.relayHops - path.relays.count)
    guard later - now <= Timings.circuitAllowance else { return false }
    allowanceWholeAt = later
    return true
  }

  func leg(_ number: Int) -> CircuitLeg? { legs.first { $0.number == number } }

  func send(_ message: RelayMessage) { session.send(.relay(message)) }
}
