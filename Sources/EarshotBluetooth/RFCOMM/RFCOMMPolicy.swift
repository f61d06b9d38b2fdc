import EarshotCore

/// Decides when RFCOMM is worth what it costs: on a desktop, a prompt for the other user or a silent refusal.
struct RFCOMMPolicy: Equatable {
  enum LowEnergy {
    case down
    /// It dials, but others cannot find us by it.
    case unadvertised
    case whole
  }

  static let remedy: String = "pairing the two machines once in the system's settings makes Bluetooth faster"
  /// A few lost adverts must not lead to a prompt.
  private static let advertTimeout: Duration = ScanPattern.lowEnergy.longestRound

  var lowEnergy: LowEnergy = .down
  /// In sight of inquiries.
  var inquired: Set<BluetoothAddress> = [] {
    didSet { unadvertised = unadvertised.filter { inquired.contains($0.key) } }
  }
  var bonded: Set<BluetoothAddress> = [] { didSet { refusing.subtract(bonded.symmetricDifference(oldValue)) } }
  /// Paired but not trusted. If such a device has keys for only one of LE and classic, a dial on the other that finds
  /// nobody makes BlueZ delete the pairing. BlueZ does not say which it has, so these are dialled only while in sight.
  var fragileBonds: Set<BluetoothAddress> = []
  /// Those to whom we have an LE link.
  var lowEnergyPeers: Set<BluetoothAddress> = []
  /// LE connections to these keep dying.
  var failingLowEnergy: Set<BluetoothAddress> = []
  /// For those who answer inquiries, how long LE scans have listened for them in vain.
  private var unadvertised: [BluetoothAddress: Duration] = [:]
  private var refusing: Set<BluetoothAddress> = []

  mutating func noteLowEnergyRound(of length: Duration, hearing advertisers: some Sequence<BluetoothAddress>) {
    unadvertised = Dictionary(
      uniqueKeysWithValues: inquired.subtracting(advertisers).subtracting(lowEnergyPeers).map {
        ($0, min(unadvertised[$0, default: .zero] + length, Self.advertTimeout))
      })
  }

  mutating func noteAdvert(from device: BluetoothAddress) { unadvertised[device] = nil }

  mutating func noteRefusal(by device: BluetoothAddress) {
    if refusing.count < SightingTable.capacity { refusing.insert(device) }
  }

  func objection(toDialling device: BluetoothAddress, _ demand: DialDemand) -> String? {
    if demand.isRequested { return nil }
    let isInSight = inquired.contains(device) || (demand.hasLink && lowEnergyPeers.contains(device))
    if fragileBonds.contains(device), !isInSight {
      return
        "it is not in sight, and a call that fails could undo its pairing; `bluetoothctl trust \(device)` allows one"
    }
    // A peer whose adapter was off when it last spoke lists neither kind.
    let lacksLowEnergy = demand.peerKinds.map { $0.contains(LinkKind.rfcomm.name) && !$0.contains(LinkKind.le.name) }
    let isClassicOnly = lacksLowEnergy == true || unadvertised[device] == Self.advertTimeout
    if lowEnergy == .down || isClassicOnly { return nil }
    if refusing.contains(device) { return "the other side did not allow it; \(Self.remedy)" }
    if failingLowEnergy.contains(device) { return nil }
    if bonded.contains(device) || (demand.hasLink && (demand.isPreferred || demand.hasBulkData)) { return nil }
    return "LE needs no pairing prompt; \(Self.remedy)"
  }
}
