internal import Earshot
import Foundation

/// What `nearbyConnectionData` gives and `connectPeer` takes, as JSON.
struct ConnectionData: Codable {
  /// Such peers name no service type, and never advertise this one.
  static let serviceType: String = "earshot-direct"
  private static let largest: Int = 8 << 10

  let id: PeerID
  let token: UUID
  let addresses: [LinkAddress]

  init(of station: Station, token: UUID) async throws {
    try await station.waitUntilUp()
    // TCP is up first, even with no network. The radios get a moment to learn their addresses.
    let deadline = ContinuousClock.now + .seconds(2)
    while .now < deadline, station.node.transports.contains(where: \.status.isStarting) {
      try await Task.sleep(for: .milliseconds(50))
    }
    (id, self.token) = (station.node.id, token)
    addresses = station.node.transports.flatMap { transport in
      transport.status.addresses.map { LinkAddress(kind: transport.kind.name, text: $0) }
    }
    guard !addresses.isEmpty else {
      throw MCError(.unavailable, "this machine has no address; join a network, or switch Bluetooth on")
    }
  }

  init(decoding data: Data, from peer: MCPeerID) throws {
    guard data.count <= Self.largest, let decoded = try? JSONDecoder().decode(Self.self, from: data),
      decoded.id == peer.id
    else { throw MCError(.invalidParameter, "the data is not what nearbyConnectionData gave to that peer") }
    self = decoded
  }
}
