import EarshotCore
import EarshotLinux
import EarshotTransport
import TransportContract

/// Runs one half of the contract. The checker finds the server through the transport's own discovery.
struct ContractRun {
  enum Role: UInt8 {
    case checker = 1
    case server = 2
  }

  private let end: ObservedTransport
  private let role: Role

  init(_ transport: any Transport, as role: Role) throws {
    end = try ObservedTransport(starting: transport, number: role.rawValue, scheduler: Reactor.shared)
    self.role = role
  }

  func run() async throws {
    guard let discovery = end.transport.discovery else { throw Breach("the transport has no discovery") }
    let found = Promise<String>()
    discovery.start(as: end.beacon) { event in
      if case .sighted(let sighting) = event { found.fulfil(sighting.address) }
    }
    switch role {
    case .server:
      discovery.update(Presence(advertisedName: try DisplayName("server")))
      try await ServingHalf(end).run()
    case .checker:
      discovery.update(Presence(search: .eager))
      guard let address = try await found.value(within: .seconds(60), on: Reactor.shared) else {
        throw Breach("discovery found no server")
      }
      say("found \(address)")
      try await CheckingHalf(end, address: address).run { say("passed: \($0)") }
    }
    await discovery.stop()
    await end.stop()
  }
}
