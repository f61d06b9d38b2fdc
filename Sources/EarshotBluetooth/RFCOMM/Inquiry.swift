import EarshotCore
import EarshotDBus

/// Picks peers out of a classic inquiry. Their advert is the profile's UUID, which a discoverable adapter sends in its
/// answers.
struct Inquiry {
  private let uuid: ServiceUUID
  /// Heard in this scan, though BlueZ's list of their services lacks ours. The list may be older than the service.
  private var doubtful: Set<BluetoothAddress> = []

  init(uuid: ServiceUUID) { self.uuid = uuid }

  var filter: [String: BusValue] { ["Transport": .string("bredr"), "UUIDs": .strings([uuid.text])] }

  mutating func read(_ event: ScanEvent) -> [Sighting] {
    switch event {
    case .heard(let device):
      if device.uuids.contains(uuid.text) { return [Sighting(address: device.address.description)] }
      if !device.uuids.isEmpty, doubtful.count < SightingTable.capacity { doubtful.insert(device.address) }
      return []
    case .stopped(let wasAlone):
      defer { doubtful = [] }
      return wasAlone ? doubtful.map { Sighting(address: $0.description) } : []
    default:
      return []
    }
  }
}
