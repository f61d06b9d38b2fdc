import EarshotCore
import EarshotTransport

/// Turns what inquiries hear into peers that come and go.
struct SightingTable {
  /// Anybody can make up addresses. Further devices are ignored until some are lost.
  static let capacity: Int = 256
  /// A short round misses a device now and then.
  private static let missesUntilLost: Int = 2

  private let uuid: ServiceUUID
  /// How many rounds have ended since each peer was heard, counting the one that heard it.
  private var roundsSinceHeard: [BluetoothAddress: Int] = [:]
  /// Heard in this scan, though BlueZ's list of their services lacks ours. The list may be older than the service.
  private var doubtful: Set<BluetoothAddress> = []

  init(uuid: ServiceUUID) { self.uuid = uuid }

  mutating func apply(_ event: ScanEvent) -> [DiscoveryEvent] {
    switch event {
    case .heard(let device):
      if device.uuids.contains(uuid.text) { return sight(device.address) }
      if !device.uuids.isEmpty, doubtful.count < Self.capacity { doubtful.insert(device.address) }
      return []
    case .stopped(let wasAlone):
      let passedOurFilter = wasAlone ? doubtful : []
      doubtful = []
      return passedOurFilter.flatMap { sight($0) }
    case .roundEnded:
      let lost = roundsSinceHeard.filter { $0.value >= Self.missesUntilLost }.keys
      roundsSinceHeard = roundsSinceHeard.filter { $0.value < Self.missesUntilLost }.mapValues { $0 + 1 }
      return lost.map { .lost(address: $0.description) }
    case .problem:
      return []
    }
  }

  /// For when no scan will tell who is still there.
  mutating func loseAll() -> [DiscoveryEvent] {
    defer { self = SightingTable(uuid: uuid) }
    return roundsSinceHeard.keys.map { .lost(address: $0.description) }
  }

  private mutating func sight(_ address: BluetoothAddress) -> [DiscoveryEvent] {
    guard roundsSinceHeard[address] != nil || roundsSinceHeard.count < Self.capacity else { return [] }
    roundsSinceHeard[address] = 0
    return [.sighted(Sighting(address: address.description))]
  }
}
