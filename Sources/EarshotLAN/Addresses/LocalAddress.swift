import EarshotLinux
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
  private static let (tunnelSpeed, wirelessSpeed, unknownCableSpeed): (Int, Int, Int) = (10, 50, 100)
  private static let mostShared: Int = 6
  /// Privacy extensions give an interface many IPv6 addresses, which would crowd out the other interfaces.
  private static let mostSharedPerInterface: Int = 3

  let interface: String
  let ip: IPAddress
  let reach: Reach
  private let prefixLength: Int

  init(interface: String, ip: IPAddress, prefixLength: Int = 128, isPointToPoint: Bool = false) {
    // DHCPv6 gives single addresses, in a network of 64 bits all the same.
    self.prefixLength = min(prefixLength, 64)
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
        interface: String(cString: entry.ifa_name), ip: ip,
        prefixLength: entry.ifa_netmask.flatMap { Endpoint(socketAddress: $0) }?.ip.bitCount ?? 128,
        isPointToPoint: flags & Int(IFF_POINTOPOINT) != 0)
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

  /// Whether `endpoint` is reached from here with no router between.
  func isOnLink(_ endpoint: Endpoint) -> Bool {
    ip.sharesPrefix(ofLength: prefixLength, with: endpoint.ip) && (endpoint.zone ?? interface) == interface
  }

  /// What the interface is likely to carry, in Mbit/s. Only a cable says, and a measurement soon replaces any guess.
  var nominalSpeed: Int {
    let folder = "/sys/class/net/\(interface)"
    guard reach != .tunnel else { return Self.tunnelSpeed }
    guard !interface.hasPrefix("wl"), access("\(folder)/phy80211", F_OK) != 0 else { return Self.wirelessSpeed }
    let stated = (try? Files.read("\(folder)/speed")).flatMap { Int(String(decoding: $0.dropLast(), as: UTF8.self)) }
    return stated.flatMap { $0 > 0 ? $0 : nil } ?? Self.unknownCableSpeed
  }

  private var order: (Reach, Int) { (reach, ip.needsZone ? 2 : ip.isVersion6 ? 1 : 0) }
}
