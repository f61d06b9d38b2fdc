import EarshotCore

/// Decides when an LE address is worth a dial. A dial listens for the peer's advert all the while, as a scan does.
struct LEPolicy {
  /// How long after a sign of life the peer is dialled blindly, which finds it again sooner than scans would.
  private static let grace: Duration = .seconds(60)

  /// Without scans, dialling is the only way to find a peer.
  var isScanning: Bool = false
  private var lastSigns: [BluetoothAddress: Instant] = [:]

  mutating func noteSign(of device: BluetoothAddress, now: Instant) {
    if lastSigns.count >= SightingTable.capacity { lastSigns = lastSigns.filter { now - $0.value < Self.grace } }
    if lastSigns[device] != nil || lastSigns.count < 2 * SightingTable.capacity { lastSigns[device] = now }
  }

  func objection(toDialling device: BluetoothAddress, _ demand: DialDemand, now: Instant) -> String? {
    if demand.isRequested || !isScanning || lastSigns[device].map({ now - $0 < Self.grace }) == true { return nil }
    return "no advert is heard from \(device); it is out of range, hidden, or its Bluetooth is off"
  }
}
