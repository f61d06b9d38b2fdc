import Glibc

/// An address of one of this machine's interfaces.
struct LocalAddress: Hashable, Sendable {
  /// Where an interface leads, the likeliest to reach a neighbour first.
  enum Reach: Comparable, Sendable {
    case network, tunnel, containers
  }

  private static let containerPrefixes: [String] = [
    "br-", "cali", "cni", "docker", "flannel", "incus", "lxc", "lxd", "podman", "vboxnet", "veth", "virbr", "vmnet",
    "vnet",
  ]
  private static let mostShared: Int = 6
  /// Privacy extensions give an interface many IPv6 addresses, which would crowd out the other interfaces.
  private static let mostSharedPerInterface: Int = 3

  let interface: String
  let ip: IPAddress
  let reach: Reach

  init(interface: String, ip: IPAddress, isPointToPoint: Bool = false) {
    self.interface = interface
    self.ip = ip
    let leadsToContainers = Self.containerPrefixes.contains(where: interface.hasPrefix)
    reach = leadsToContainers ? .containers : isPointToPoint ? .tunnel : .network
  }

  /// The unicast addresses of interfaces that are up and have a carrier, without loopback.
  /// Nil if the kernel cannot be asked, as when descriptors have run out.
  static func current() -> [LocalAddress]? {
    var list: UnsafeMutablePointer<ifaddrs>?
    guard getifaddrs(&list) == 0, let list else { return nil }
    defer { freeifaddrs(list) }
    return sequence(first: list.pointee) { $0.ifa_next?.pointee }.compactMap { entry in
      let flags = Int(entry.ifa_flags)
      guard flags & Int(IFF_UP | IFF_RUNNING | IFF_LOOPBACK) == Int(IFF_UP | IFF_RUNNING), let raw = entry.ifa_addr,
        let ip = Endpoint(socketAddress: raw)?.ip, ip.isUnicast, !ip.isLoopback
      else { return nil }
      return LocalAddress(
        interface: String(cString: entry.ifa_name), ip: ip, isPointToPoint: flags & Int(IFF_POINTOPOINT) != 0)
    }
  }

  /// The few that peers are told of, best first.
  static func worthSharing(_ addresses: [LocalAddress]) -> [LocalAddress] {
    var shared: [LocalAddress] = []
    for address in addresses.sorted(by: { $0.order < $1.order }) where shared.count < mostShared {
      let siblings = shared.count { $0.interface == address.interface }
      if siblings < mostSharedPerInterface, !shared.contains(where: { $0.ip == address.ip }) { shared.append(address) }
    }
    return shared
  }

  /// Whether `endpoint` is on this very address.
  func matches(_ endpoint: Endpoint) -> Bool { endpoint.ip == ip && (endpoint.zone ?? interface) == interface }

  private var order: (Reach, Int) { (reach, ip.needsZone ? 2 : ip.isVersion6 ? 1 : 0) }
}
