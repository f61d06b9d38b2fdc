import EarshotCore
import EarshotDBus
import EarshotTransport

/// Counts our links to each device, and parts the radios once the last has closed.
///
/// bluetoothd joins every LE connection and holds it open, and a controller has room for only a few.
@BusActor
final class Connections {
  /// A peer that restarts is back within this time, and finds the radios still joined.
  private static let linger: Duration = .seconds(10)

  /// Called with the device whenever an LE link has closed.
  var onLowEnergyClose: (BluetoothAddress) -> Void = { _ in }
  private let blueZ: BlueZ
  private var links: [BluetoothAddress: [LinkKind]] = [:]
  private var partings: [BluetoothAddress: ScheduledAction] = [:]

  init(blueZ: BlueZ) { self.blueZ = blueZ }

  var lowEnergyPeers: [BluetoothAddress] { links.keys.filter(hasLowEnergyLink) }

  func hasLowEnergyLink(to device: BluetoothAddress) -> Bool { links[device]?.contains(.le) == true }

  /// Returns what the link calls, once, when it closes.
  func noteOpened(_ kind: LinkKind, to device: BluetoothAddress, on adapter: Adapter) -> @Sendable () -> Void {
    links[device, default: []].append(kind)
    partings.removeValue(forKey: device)?.cancel()
    return { BusActor.enqueue { self.noteClosed(kind, to: device, on: adapter) } }
  }

  private func noteClosed(_ kind: LinkKind, to device: BluetoothAddress, on adapter: Adapter) {
    if let index = links[device]?.firstIndex(of: kind) { links[device]?.remove(at: index) }
    if kind == .le { onLowEnergyClose(device) }
    guard links[device]?.isEmpty == true else { return }
    links[device] = nil
    // Nothing holds a classic connection open.
    guard kind == .le else { return }
    partings[device] = BusActor.schedule(after: Self.linger) { self.part(from: device, on: adapter) }
  }

  /// This ends every connection to the device, so one that the user has paired is spared.
  private func part(from address: BluetoothAddress, on adapter: Adapter) {
    partings[address] = nil
    let path = adapter.path(of: address)
    guard let daemon = blueZ.owner, let device = blueZ.tree?.device(at: path), device.isConnected, !device.isBonded
    else { return }
    blueZ.bus.call(BusMessage(peer: daemon, path: path, interface: Device.interface, member: "Disconnect")) { _ in }
  }
}
