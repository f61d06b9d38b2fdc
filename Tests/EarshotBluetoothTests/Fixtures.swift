import EarshotCore
import Testing

@testable import EarshotBluetooth

func address(_ number: Int) throws -> BluetoothAddress {
  try #require(BluetoothAddress("00:00:5E:00:\(Hex.encode([UInt8(number >> 8)])):\(Hex.encode([UInt8(number & 255)]))"))
}

func adapter(_ number: Int, isPowered: Bool = true) throws -> Adapter {
  let identity = Adapter.Identity(daemon: ":1.1", path: "/org/bluez/hci\(number)", address: try address(number))
  return Adapter(identity: identity, isPowered: isPowered)
}
