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

  var lowEnergy: LowEnergy = .down
  /// In sight of inquiries.
  var inquired: Set<BluetoothAddress> = [] { didSet { classicOnly.formIntersection(inquired) } }
  var bonded: Set<BluetoothAddress> = [] { didSet { refusing.subtract(bonded.symmetricDifference(oldValue)) } }
  /// Answered an inquiry, and sent no advert in a whole LE round after it.
  private var classicOnly: Set<BluetoothAddress> = []
  private var refusing: Set<BluetoothAddress> = []

  mutating func noteLowEnergyRound(hearing advertisers: some Sequence<BluetoothAddress>) {
    classicOnly = inquired.subtracting(advertisers)
  }

  mutating func noteAdvert(from device: BluetoothAddress) { classicOnly.remove(device) }

  mutating func noteRefusal(by device: BluetoothAddress) {
    if refusing.count < SightingTable.capacity { refusing.insert(device) }
  }

  func objection(toDialling device: BluetoothAddress, _ demand: DialDemand) -> String? {
    // A peer whose adapter was off when it last spoke lists neither kind.
    let lacksLowEnergy = demand.peerKinds.map { $0.contains(LinkKind.rfcomm.name) && !$0.contains(LinkKind.le.name) }
    if lowEnergy == .down || demand.isRequested || lacksLowEnergy == true || classicOnly.contains(device) { return nil }
    if refusing.contains(device) { return "the other side did not allow it; \(Self.remedy)" }
    if bonded.contains(device) || (demand.hasLink && (demand.isPreferred || demand.hasBulkData)) { return nil }
    return "LE needs no pairing prompt; \(Self.remedy)"
  }
}
