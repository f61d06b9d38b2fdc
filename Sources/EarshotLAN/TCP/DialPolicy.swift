import EarshotCore

/// Decides which addresses may be dialled, and which are worth it, given this machine's own.
struct DialPolicy: Sendable {
  var local: [LocalAddress] = []
  /// The port that we listen on, and the one that we tried first.
  var port: UInt16 = 0
  var preferredPort: UInt16 = 0

  /// The interfaces that may lead to a neighbour.
  var networks: Set<String> { Set(local.filter { $0.reach == .network }.map(\.interface)) }

  func objection(toDialling address: String, _ demand: DialDemand) -> String? {
    guard !demand.isRequested, let target = Endpoint(address), target.ip.isUnicast else { return nil }
    let isOwn = local.contains { $0.matches(target) }
    // A container bridge has the same address on every machine, so a peer may announce one that leads back to us.
    if isOwn || target.ip.isLoopback, target.port == port { return "\(address) is this machine's address too" }
    let onLink = local.filter { $0.isOnLink(target) }
    if !demand.linkedInterfaces.isEmpty,
      demand.linkedInterfaces.contains("lo")
        || !onLink.contains(where: { $0.reach == .network && !demand.linkedInterfaces.contains($0.interface) })
    {
      return "\(address) is on no further network"
    }
    guard demand.source != .trusted else { return nil }
    guard !onLink.isEmpty || target.ip.isPrivate || target.ip.isLoopback || target.ip.needsZone else {
      return "\(target.host) is on no network that this machine has joined"
    }
    // An advert of this machine's own services comes as loopback, so one with our address is from somebody else.
    guard demand.source == .hearsay || isOwn, !isUsual(target.port) else { return nil }
    return "only another peer vouches for \(address), whose port is not a usual one; connect to it by hand"
  }

  private func isUsual(_ port: UInt16) -> Bool {
    [TCPTransport.defaultPort, preferredPort].contains {
      $0 != 0 && (0..<ListeningSocket.portsTried).contains(Int(port) - Int($0))
    }
  }
}
