import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc

/// Turns addresses and connected sockets into links, given this machine's own addresses.
struct Dialler: Sendable {
  let local: [LocalAddress]

  func dial(_ target: Endpoint) async throws(EarshotError) -> TCPLink {
    let outcome = await withTaskGroup(of: Result<TCPLink, SystemError>.self) { group in
      for route in routes(to: target) {
        group.addTask { await attempt(route, naming: route.ip.needsZone ? route : target) }
      }
      var best = Result<TCPLink, SystemError>.failure(SystemError("connect", number: ENETUNREACH))
      for await outcome in group {
        // A link that came second closes as it is dropped.
        if case .success = best { continue }
        best = outcome
        if case .success = outcome { group.cancelAll() }
      }
      return best
    }
    return try outcome.mapError { Self.explain($0, dialling: target) }.get()
  }

  /// What to connect to, all at once, in order to reach `target`.
  func routes(to target: Endpoint) -> [Endpoint] {
    // Loopback outlives a change of network, and no firewall is in its way.
    if local.contains(where: { $0.matches(target) }) { return [Endpoint(ip: .loopback, port: target.port)] }
    guard target.ip.needsZone, target.zone == nil else { return [target] }
    let interfaces = Set(local.filter(\.ip.needsZone).map(\.interface))
    return interfaces.sorted().map { Endpoint(ip: target.ip, zone: $0, port: target.port) }
  }

  func link(owning descriptor: Int32, to farEnd: Endpoint) -> TCPLink {
    try? Sockets.setOption(descriptor, level: Int32(IPPROTO_TCP), name: TCP_NODELAY, to: Int32(1))
    // What waits in the kernel cannot be overtaken, so a transfer would hold the chat up on a slow network.
    try? Sockets.setOption(descriptor, level: Int32(IPPROTO_TCP), name: TCP_NOTSENT_LOWAT, to: Int32(128 << 10))
    let nearEnd = Endpoint.nearEnd(of: descriptor)
    let origin = nearEnd.flatMap { nearEnd in local.first { $0.matches(nearEnd) } }
    var details = LinkDetails(
      address: farEnd.description, interface: nearEnd?.ip.isLoopback == true ? "lo" : origin?.interface)
    details.nominalSpeed = origin?.nominalSpeed
    return TCPLink(SocketLink(owning: descriptor, details: details), from: origin)
  }

  private func attempt(_ route: Endpoint, naming farEnd: Endpoint) async -> Result<TCPLink, SystemError> {
    var opened: Int32?
    do throws(SystemError) {
      let descriptor = try Sockets.open(family: route.ip.family, type: SOCK_STREAM)
      opened = descriptor
      try await route.connect(descriptor)
      // A dial of an unused local port can be given that very port, and then connects to itself.
      if Endpoint.nearEnd(of: descriptor) == route { throw SystemError("connect", number: ECONNREFUSED) }
      return .success(link(owning: descriptor, to: farEnd))
    } catch {
      if let opened { close(opened) }
      return .failure(error)
    }
  }

  private static func explain(_ error: SystemError, dialling target: Endpoint) -> EarshotError {
    switch error.number {
    case ECANCELED, ETIMEDOUT, EHOSTUNREACH, EHOSTDOWN:
      EarshotError(.unreachable, "\(target.host) does not answer")
    case ECONNREFUSED:
      EarshotError(.unreachable, "\(target.host) does not answer on port \(target.port)")
    case ENETUNREACH, ENETDOWN, EADDRNOTAVAIL, ENODEV:
      EarshotError(.unreachable, "\(target.host) is on no network that this machine has joined")
    case EAFNOSUPPORT:
      EarshotError(.unavailable, "\(target.host) needs IPv6, which this machine lacks")
    default:
      EarshotError(.unreachable, "\(target.host) cannot be dialled (\(error.reason.lowercased()))")
    }
  }
}
