import EarshotCore
import EarshotTransport

/// Turns what scans hear into peers that come and go.
struct SightingTable {
  /// Anybody can make up addresses. Further devices are ignored until some are lost.
  static let capacity: Int = 256
  /// A short round misses a device now and then.
  private static let missesUntilLost: Int = 2

  /// How many rounds have ended since each address was heard, counting the one that heard it.
  private var roundsSinceHeard: [String: Int] = [:]

  var addresses: some Collection<String> { roundsSinceHeard.keys }

  mutating func hear(_ sighting: Sighting) -> [DiscoveryEvent] {
    guard roundsSinceHeard[sighting.address] != nil || roundsSinceHeard.count < Self.capacity else { return [] }
    roundsSinceHeard[sighting.address] = 0
    return [.sighted(sighting)]
  }

  mutating func endRound() -> [DiscoveryEvent] {
    let lost = roundsSinceHeard.filter { $0.value >= Self.missesUntilLost }.keys
    roundsSinceHeard = roundsSinceHeard.filter { $0.value < Self.missesUntilLost }.mapValues { $0 + 1 }
    return lost.map { .lost(address: $0) }
  }

  /// For when no scan will tell who is still there.
  mutating func loseAll() -> [DiscoveryEvent] {
    defer { self = SightingTable() }
    return addresses.map { .lost(address: $0) }
  }
}
