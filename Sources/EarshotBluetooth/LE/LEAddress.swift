/// Where an LE channel is opened: a device, and the number (PSM) that the service listens on there.
struct LEAddress: Hashable, Sendable {
  /// The numbers that an ordinary user may listen on.
  static let psms: ClosedRange<UInt8> = 0x80...0xFF

  let device: BluetoothAddress
  let psm: UInt8
  /// The device has privacy switched on, and the address is a passing one.
  var isRandom: Bool = false
}

extension LEAddress {
  /// Reads `00:00:5E:00:53:01[/psm][/random]`.
  init?(_ text: String, usualPSM: UInt8) {
    var parts = text.split(separator: "/", maxSplits: 3, omittingEmptySubsequences: false)[...]
    guard let device = parts.popFirst().flatMap({ BluetoothAddress(String($0)) }) else { return nil }
    let isRandom = parts.last == "random"
    if isRandom { parts.removeLast() }
    guard let psm = parts.popFirst().map({ UInt8($0) }) ?? usualPSM, Self.psms.contains(psm), parts.isEmpty else {
      return nil
    }
    self.init(device: device, psm: psm, isRandom: isRandom)
  }

  func text(usualPSM: UInt8) -> String {
    device.description + (psm == usualPSM ? "" : "/\(psm)") + (isRandom ? "/random" : "")
  }
}
