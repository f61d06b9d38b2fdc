import EarshotDBus
import EarshotLinux
import EarshotTransport

/// Keeps bluetoothd from making LE connections of its own to peers, on which it would start pairing.
///
/// It connects to any stored device that it knows to offer MIDI, whenever that device advertises. A desktop's sound
/// server offers MIDI, and any classic connection shows it. So we make BlueZ forget such a peer, or, while a classic
/// connection is up and forgetting would cut it, have the LE connection made for our own ATT socket instead.
@BusActor
final class AutoConnectGuard {
  private static let midiService: String = "03b80e5a-ede8-4b33-a751-6ce34ec4c700"
  /// BlueZ announces the end of a classic connection only if no LE one remains.
  private static let reviewInterval: Duration = .seconds(5)

  var adapter: Adapter? { didSet { if adapter?.identity != oldValue?.identity { (peers, servers) = ([:], [:]) } } }

  private let blueZ: BlueZ
  private let connections: Connections
  /// Devices that have advertised our service or linked to us, and whether that was ever over RFCOMM.
  private var peers: [BluetoothAddress: Bool] = [:]
  private var servers: [BluetoothAddress: EmptyGATTServer] = [:]
  private var nextReview: ScheduledAction?

  init(blueZ: BlueZ, connections: Connections) { (self.blueZ, self.connections) = (blueZ, connections) }

  func notePeer(_ device: BluetoothAddress, isOnRFCOMM: Bool = false) {
    if peers[device] != nil || peers.count < SightingTable.capacity {
      peers[device] = isOnRFCOMM || peers[device] == true
    }
    review(device)
  }

  /// Call it when the device's properties or links may have changed.
  func review(_ address: BluetoothAddress) {
    guard peers[address] != nil, let adapter else { return }
    guard let device = blueZ.tree?.device(at: adapter.path(of: address)) else {
      peers[address] = nil
      return servers[address] = nil
    }
    guard isAtRisk(device) else { return servers[address] = nil }
    if !device.isConnected {
      forget(address, on: adapter)
    } else if Controller.hasClassicConnection(to: address, on: adapter) {
      if !Controller.hasLowEnergyConnection(to: address, on: adapter) { claim(address, on: adapter) }
    } else if !connections.hasLowEnergyLink(to: address) {
      servers[address] = nil
    }
    guard nextReview == nil, !servers.isEmpty else { return }
    nextReview = BusActor.schedule(after: Self.reviewInterval) {
      self.nextReview = nil
      for held in self.servers.keys { self.review(held) }
    }
  }

  /// Nobody will guard these peers now, so they are forgotten although their connections have yet to end.
  func stop() {
    guard let adapter else { return }
    for (address, hasUsedRFCOMM) in peers {
      guard let device = blueZ.tree?.device(at: adapter.path(of: address)), isAtRisk(device) else { continue }
      // A classic connection that we never used is another program's.
      if hasUsedRFCOMM || !Controller.hasClassicConnection(to: address, on: adapter) { forget(address, on: adapter) }
    }
    self.adapter = nil
  }

  /// Services that only a scan has reported do no harm. What the user has paired, trusted or blocked is left alone.
  private func isAtRisk(_ device: Device) -> Bool {
    device.mayHaveStaleServices && device.uuids.contains(Self.midiService)
      && !(device.isBonded || device.isTrusted || device.isBlocked)
  }

  private func forget(_ address: BluetoothAddress, on adapter: Adapter) {
    peers[address] = nil
    servers[address] = nil
    let removal = BusMessage(
      peer: adapter.identity.daemon, path: adapter.identity.path, interface: Adapter.interface, member: "RemoveDevice",
      arguments: [.objectPath(adapter.path(of: address))])
    blueZ.bus.call(removal) { _ in }
  }

  private func claim(_ address: BluetoothAddress, on adapter: Adapter) {
    guard let descriptor = try? LESockets.claimAttributes(of: address, isRandom: false, from: adapter.address) else {
      return
    }
    servers[address] = EmptyGATTServer(owning: descriptor) { BusActor.enqueue { self.review(address) } }
  }
}
