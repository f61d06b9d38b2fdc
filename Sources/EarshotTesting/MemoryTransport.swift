import EarshotCore
import EarshotTransport

/// One node's place on a `MemoryNetwork`.
final class MemoryTransport: Transport, Discovery {
  let kind: LinkKind
  private let address: String
  private let network: MemoryNetwork

  init(kind: LinkKind, address: String, network: MemoryNetwork) {
    (self.kind, self.address, self.network) = (kind, address, network)
  }

  var discovery: (any Discovery)? { self }

  func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void) {
    report(.status(TransportStatus(.up, detail: address, addresses: [address])))
    network.update(address) { station in
      station?.beacon = beacon
      station?.onTransport = report
    }
  }

  func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    network.update(address) { $0?.onDiscovery = report }
  }

  func update(_ presence: Presence) { network.update(address) { $0?.presence = presence } }

  func dial(_ target: String) throws(EarshotError) -> any Link {
    guard !resolve(target).isEmpty else {
      throw EarshotError(.invalidArgument, "\(target.printable) is no memory address")
    }
    guard !Task.isCancelled else { throw EarshotError(.unreachable, "the dial of \(target) was cancelled") }
    return try network.connect(from: address, to: target, kind: kind)
  }

  func resolve(_ typed: String) -> [String] {
    typed.hasPrefix("memory-") && Int(typed.dropFirst(7)) != nil ? [typed] : []
  }

  func stop() { network.update(address) { $0 = nil } }
}
