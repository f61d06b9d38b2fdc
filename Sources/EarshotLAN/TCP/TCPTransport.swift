import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc

extension LinkKind {
  /// TCP on any IP network: Wi-Fi, Ethernet or loopback.
  public static let tcp: LinkKind = {
    var kind = LinkKind(name: "tcp", title: "Wi-Fi", medium: .wifi, rank: 10)
    // An access point holds packets for a laptop that saves power for up to three beacons, which is 307 ms.
    kind.leastPatience = .milliseconds(400)
    return kind
  }()
}

/// Links over TCP, on IPv4 and IPv6. Addresses are written `1.2.3.4:port` and `[v6%zone]:port`.
public final class TCPTransport: Transport {
  /// The ways in which peers are found.
  public struct Discoveries: OptionSet, Sendable {
    /// The set as bits.
    public let rawValue: Int
    /// Creates a set from its bits.
    public init(rawValue: Int) { self.rawValue = rawValue }

    /// Multicast DNS on the local network, through the system's Avahi daemon.
    public static let avahi: Discoveries = Discoveries(rawValue: 1 << 0)
    /// The same user's other processes on this machine, with no daemon's help.
    public static let sameMachine: Discoveries = Discoveries(rawValue: 1 << 1)
    /// Every way.
    public static let all: Discoveries = [.avahi, .sameMachine]
  }

  /// What exists between start and stop. Only the shared reactor touches it, which also keeps reports in single file.
  private struct Running {
    let socket: ListeningSocket
    let listener: Listener
    let monitor: NetworkMonitor?
    let report: @Sendable (TransportEvent) -> Void
    var local: [LocalAddress] = []
    var status: TransportStatus?
  }

  private struct WatchedLink {
    weak var link: TCPLink?
  }

  /// The port that is tried first, and assumed for a typed address that names none.
  public static let defaultPort: UInt16 = 47474

  /// Always `LinkKind.tcp`.
  public let kind: LinkKind = .tcp
  /// Nil if no way of discovery was asked for.
  public let discovery: (any Discovery)?

  private let preferredPort: UInt16
  private let boundPort: Locked<UInt16?>
  private let running: Locked<Running?> = Locked(nil)
  private let links: Locked<[WatchedLink]> = Locked([])
  private let policy: Locked<DialPolicy> = Locked(DialPolicy())

  /// Listens, once started, on `port` or the next one that is free. Zero means any.
  public init(port: UInt16 = TCPTransport.defaultPort, discovery: Discoveries = .all) {
    let boundPort = Locked<UInt16?>(nil)
    let currentPort: @Sendable () -> UInt16? = { boundPort.withLock { $0 } }
    var sources: [any Discovery] = []
    if discovery.contains(.avahi) { sources.append(AvahiDiscovery(port: currentPort)) }
    if discovery.contains(.sameMachine) { sources.append(SameMachineDiscovery(port: currentPort)) }
    self.discovery = sources.isEmpty ? nil : MergedDiscovery(sources)
    self.boundPort = boundPort
    preferredPort = port
  }

  /// The port that it listens on, from the moment `start` returns until `stop`.
  public var port: UInt16? { boundPort.withLock { $0 } }

  /// Binds the port at once; the first status follows.
  public func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void) {
    do {
      let socket = try ListeningSocket.open(from: preferredPort)
      boundPort.withLock { $0 = socket.port }
      Reactor.shared.execute { self.serve(socket, report: report) }
    } catch {
      Reactor.shared.execute { report(.status(TransportStatus(cannotListen: error))) }
    }
  }

  /// Takes a numeric unicast address. A link-local one with no zone is tried on every interface.
  public func dial(_ address: String) async throws(EarshotError) -> any Link {
    guard let target = Endpoint(address), target.ip.isUnicast else {
      throw EarshotError(
        .invalidArgument, "\"\(address.printable)\" is not one machine's address and port, such as 192.0.2.1:47474")
    }
    return watch(try await Dialler(local: LocalAddress.current() ?? []).dial(target))
  }

  /// Keeps dials from our own address, from distant hosts and other services that a stranger names, and from networks
  /// on which the peer is linked already.
  public func objection(toDialling address: String, _ demand: DialDemand) -> String? {
    policy.withLock { $0.objection(toDialling: address, demand) }
  }

  /// Takes `host[:port]` or `[v6%zone]:port`, and looks names up.
  public func resolve(_ typed: String) async throws(EarshotError) -> [String] {
    try await TypedAddress(typed, defaultPort: Self.defaultPort)?.endpoints().map(\.description) ?? []
  }

  /// The port is free again when this returns.
  public func stop() async {
    await Reactor.shared.perform {
      let ended = self.running.withLock { $0.take() }
      ended?.listener.close()
      ended?.monitor?.close()
      self.boundPort.withLock { $0 = nil }
    }
  }

  private func serve(_ socket: ListeningSocket, report: @escaping @Sendable (TransportEvent) -> Void) {
    do {
      let listener = try Listener(owning: socket.descriptor) { self.accept($0) }
      // Where a sandbox forbids netlink, links still work and the addresses stay as first seen.
      let monitor = try? NetworkMonitor { self.refreshStatus() }
      running.withLock { $0 = Running(socket: socket, listener: listener, monitor: monitor, report: report) }
      refreshStatus()
    } catch {
      boundPort.withLock { $0 = nil }
      report(.status(TransportStatus(cannotListen: error)))
    }
  }

  private func accept(_ descriptor: Int32) {
    guard let running = running.withLock({ $0 }), let farEnd = Endpoint.farEnd(of: descriptor) else {
      close(descriptor)
      return
    }
    running.report(.accepted(watch(Dialler(local: running.local).link(owning: descriptor, to: farEnd))))
  }

  private func watch(_ link: TCPLink) -> TCPLink {
    links.withLock { $0 = $0.filter { $0.link != nil } + [WatchedLink(link: link)] }
    return link
  }

  private func refreshStatus() {
    guard let before = running.withLock({ $0 }) else { return }
    let local = LocalAddress.current() ?? before.local
    let current = DialPolicy(local: local, port: before.socket.port, preferredPort: preferredPort)
    var status = TransportStatus(
      listeningOn: local.filter { before.socket.hasVersion6 || !$0.ip.isVersion6 }, port: before.socket.port)
    status.hasSeveralNetworks = current.networks.count > 1
    running.withLock { running in
      running?.local = local
      running?.status = status
    }
    policy.withLock { $0 = current }
    if local != before.local {
      for link in links.withLock({ $0.compactMap(\.link) }) { link.endUnlessCarried(by: local) }
    }
    if status != before.status || local != before.local { before.report(.status(status)) }
  }
}
