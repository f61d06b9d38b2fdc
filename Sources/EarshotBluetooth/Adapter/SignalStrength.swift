import CBluetooth
import EarshotLinux

/// Reads the RSSI of a live connection, which needs no privilege.
enum SignalStrength {
  private static let timeoutMilliseconds: Int32 = 1000

  /// On classic Bluetooth, 0 is the range that the receiver likes best, and the rest are decibels outside it.
  static func read(adapterIndex: Int32, handle: UInt16) async -> Int? {
    try? await runBlocking {
      let controller = hci_open_dev(adapterIndex)
      guard controller >= 0 else { return nil }
      defer { hci_close_dev(controller) }
      var strength: Int8 = 0
      return hci_read_rssi(controller, handle.littleEndian, &strength, timeoutMilliseconds) < 0 ? nil : Int(strength)
    }
  }
}
