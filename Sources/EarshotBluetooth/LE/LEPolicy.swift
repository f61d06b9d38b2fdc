import EarshotCore

/// Decides when an LE address is worth a dial. A dial listens for the peer's advert all the while, as a scan does.
struct LEPolicy {
  /// A pairing that nobody answers takes its connection down after 30 s, so one that lasts this long is sound.
  static let soundAfter: Duration = .seconds(35)
  /// A failing LE connection can take RFCOMM down with it, so LE waits this long for RFCOMM to get through.
  static let fallbackPause: Duration = .seconds(15)
  /// How long LE is left alone once another link has taken over.
  static let fallbackSpan: Duration = .seconds(600)
  private static let deathsUntilFallback: Int = 3
  /// How long after a sign of life the peer is dialled blindly, which finds it again sooner than scans would.
  private static let grace: Duration = .seconds(60)

  /// Long enough for the engine's wait before a dial.
  private static let inSight: Duration = .seconds(3)

  /// Without scans, dialling is the only way to find a peer.
  var isScanning: Bool = false
  private var lastSigns: [BluetoothAddress: (at: Instant, isAdvert: Bool)] = [:]
  /// How many connections in a row have died before they were sound.
  private var deaths: [BluetoothAddress: (count: Int, latest: Instant)] = [:]

  static func fallbackReason(for device: BluetoothAddress) -> String {
    "LE connections to \(device) keep dying, so RFCOMM is tried instead; "
      + "if only one of the two machines lists the other as paired, remove it there"
  }

  mutating func noteSign(of device: BluetoothAddress, isAdvert: Bool, now: Instant) {
    if lastSigns.count >= SightingTable.capacity { lastSigns = lastSigns.filter { now - $0.value.at < Self.grace } }
    if lastSigns[device] != nil || lastSigns.count < 2 * SightingTable.capacity { lastSigns[device] = (now, isAdvert) }
  }

  mutating func noteEarlyDeath(of device: BluetoothAddress, now: Instant) {
    deaths = deaths.filter { now - $0.value.latest < Self.fallbackSpan * 2 }
    guard deaths[device] != nil || deaths.count < SightingTable.capacity else { return }
    deaths[device] = ((deaths[device]?.count ?? 0) + 1, now)
  }

  mutating func noteSoundConnection(to device: BluetoothAddress) { deaths[device] = nil }

  mutating func forgetDeaths() { deaths = [:] }

  /// The devices to which LE has been given up for now.
  func failing(at now: Instant) -> Set<BluetoothAddress> {
    Set(deaths.keys.filter { isFailing($0, within: Self.fallbackSpan, of: now) })
  }

  func objection(toDialling device: BluetoothAddress, _ demand: DialDemand, onlyInSight: Bool = false, now: Instant)
    -> String?
  {
    if demand.isRequested { return nil }
    if isFailing(device, within: demand.hasLink ? Self.fallbackSpan : Self.fallbackPause, of: now) {
      return Self.fallbackReason(for: device)
    }
    guard isScanning || onlyInSight else { return nil }
    if let sign = lastSigns[device],
      onlyInSight ? sign.isAdvert && now - sign.at < Self.inSight : now - sign.at < Self.grace
    {
      return nil
    }
    return "no advert is heard from \(device); it is out of range, hidden, or its Bluetooth is off"
  }

  private func isFailing(_ device: BluetoothAddress, within span: Duration, of now: Instant) -> Bool {
    deaths[device].map { $0.count >= Self.deathsUntilFallback && now - $0.latest < span } ?? false
  }
}
