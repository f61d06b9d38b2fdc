/// A connected member that knows of relays: whom it reaches, what it has been told, and the circuits that it shares
/// with us. It lasts no longer than their peer session.
final class Neighbour {
  let connection: PeerConnection
  let session: PeerSession
  /// The kind of the direct link that carries its traffic. A hop never runs over another relay.
  var kind: LinkKind?
  /// That link answers in time, so new circuits may take it.
  var isHealthy: Bool = false
  /// Its own route, by its own word.
  var route: RouteID?
  /// Hops from the neighbour.
  var distances: [RouteID: Int] = [:]
  /// Hops from us, as it has been told.
  var told: [RouteID: Int] = [:]
  var isOwedRoutes: Bool = true
  var nextRoutesAt: Instant
  var legs: [CircuitLeg] = []

  init(connection: PeerConnection, now: Instant) {
    (self.connection, session, nextRoutesAt) = (connection, connection.session, now)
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

  func leg(_ number: Int) -> CircuitLeg? { legs.first { $0.number == number } }

  func send(_ message: RelayMessage) { session.send(.relay(message)) }
}
