import EarshotCore
import EarshotDBus

/// Counts our links to each device. The kernel parts the radios by itself, two seconds after the last has closed.
@BusActor
final class Connections {
  private var links: [BluetoothAddress: [LinkKind]] = [:]

  var lowEnergyPeers: Set<BluetoothAddress> { Set(links.filter { $0.value.contains(.le) }.keys) }

  func hasLink(to device: BluetoothAddress) -> Bool { links[device] != nil }

  func hasLowEnergyLink(to device: BluetoothAddress) -> Bool { links[device]?.contains(.le) == true }

  func noteOpened(_ kind: LinkKind, to device: BluetoothAddress) { links[device, default: []].append(kind) }

  func noteClosed(_ kind: LinkKind, to device: BluetoothAddress) {
    if let index = links[device]?.firstIndex(of: kind) { links[device]?.remove(at: index) }
    if links[device]?.isEmpty == true { links[device] = nil }
  }
}
