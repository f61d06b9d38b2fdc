import EarshotCore

/// A Wi-Fi radio with no router in reach. A node that has one reaches others over Wi-Fi only on a direct network.
final class SimulatedRadio {
  static let interface = "wlan0"

  var fault: DirectFault?
  var canHost = true
  /// As an adapter that only claims that it can.
  var failsToHost = false
  var failsToJoin = false
  /// A network of the user's, on which no peer is reached.
  var connection: String?
  /// Every network that it was told to start or join.
  private(set) var orders: [WiFiOrder] = []
  private(set) var order: WiFiOrder?
  private(set) var surveys = 0
  private var isUp = false
  /// A network works for a moment after the order to leave it.
  private var fading: WiFiOrder?
  private var working: WiFiOrder? { isUp ? order : fading }

  var network: DirectNetwork? { working?.network }
  var isHost: Bool { working?.isHost == true }

  func carryOut(_ event: DirectEvent, for node: SimulatedNode, in simulation: Simulation) {
    let incarnation = node.incarnation
    func later(_ delay: Duration, _ change: @escaping (Engine) -> Void) {
      simulation.after(delay) { if node.incarnation == incarnation { simulation.input(to: node, change) } }
    }
    /// Looks at the network every second, for as long as the order stands.
    func follow(_ next: WiFiOrder, seconds: Int) {
      later(.seconds(1)) { [self] engine in
        guard order == next else { return }
        if let fault = fault(of: next, after: seconds, hasHost: simulation.hasHost(of: next.network, near: node)) {
          leave()
          return engine.radioFailed(token: next.token, fault)
        }
        if !isUp, seconds >= 3, next.isHost || !failsToJoin && simulation.hasHost(of: next.network, near: node) {
          isUp = true
          engine.radioIsUp(token: next.token)
        }
        follow(next, seconds: seconds + 1)
      }
    }
    switch event {
    case .survey:
      surveys += 1
      let state = WiFiRadioState(interface: Self.interface, canHost: canHost, connection: connection)
      later(.milliseconds(50)) { $0.radioSurveyed(self.fault.map(Result.failure) ?? .success(state)) }
    case .order(let next):
      (fading, order, isUp) = (working, next, false)
      simulation.after(.milliseconds(800)) { self.fading = nil }
      guard let next else { return }
      orders.append(next)
      follow(next, seconds: 1)
    case .status: break
    }
  }

  func leave() { (order, isUp) = (nil, false) }

  private func fault(of order: WiFiOrder, after seconds: Int, hasHost: Bool) -> DirectFault? {
    if let fault { return fault }
    if connection != nil, connection != order.displaces, !isUp { return .inUse }
    if order.isHost { return failsToHost ? .startFailed : nil }
    if isUp { return hasHost ? nil : .networkLost }
    return seconds >= 30 ? .joinTimedOut : nil
  }
}

extension Simulation {
  func hasHost(of network: DirectNetwork, near node: SimulatedNode) -> Bool {
    nodes.contains {
      $0.radio?.isHost == true && $0.radio?.network == network && !apart.contains([$0.name, node.name])
    }
  }

  func sharesWiFi(_ one: SimulatedNode, _ other: SimulatedNode) -> Bool {
    guard one.radio != nil || other.radio != nil else { return true }
    guard let network = one.radio?.network, network == other.radio?.network else { return false }
    return hasHost(of: network, near: one) && hasHost(of: network, near: other)
  }
}
