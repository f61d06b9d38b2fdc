import EarshotCore
import EarshotDBus

/// A Wi-Fi adapter as NetworkManager had it at one moment.
struct WiFiDevice {
  /// Of `NMDeviceState`: a device in an earlier one is unmanaged or unavailable.
  static let disconnected: Int = 30
  private static let (wifiType, accessPointCapability): (Int, Int) = (2, 0x40)

  let path: String
  let state: Int
  let radio: WiFiRadioState
  /// The object paths of what is active on it, and of that one's profile.
  let active: (path: String, profile: String)?
  /// False after the user has disconnected it.
  let mayConnect: Bool

  /// The best one: an unused adapter before one in use, and then one that can host.
  @BusActor
  static func choose(in manager: NetworkManager, named wanted: String? = nil) async throws(DirectFault) -> WiFiDevice {
    let general = try await manager.properties()
    var devices: [WiFiDevice] = []
    for path in general["Devices"]?.asStrings ?? [] {
      if let device = try await WiFiDevice(at: path, in: manager) { devices.append(device) }
    }
    guard !devices.isEmpty else { throw .noAdapter }
    guard general["WirelessHardwareEnabled"]?.asBool != false else { throw .radioBlocked }
    guard general["WirelessEnabled"]?.asBool == true else { throw .radioOff }
    func cost(_ device: WiFiDevice) -> Int { (device.active == nil ? 0 : 2) + (device.radio.canHost ? 0 : 1) }
    let usable = devices.filter { $0.state >= disconnected && wanted ?? $0.radio.interface == $0.radio.interface }
    guard let best = usable.min(by: { cost($0) < cost($1) }) else { throw .noAdapter }
    return best
  }

  /// Nil for another kind of device.
  @BusActor
  init?(at path: String, in manager: NetworkManager) async throws(DirectFault) {
    let device = try await manager.properties(".Device", at: path)
    guard device["DeviceType"]?.asInteger == Self.wifiType, let interface = device["Interface"]?.asString else {
      return nil
    }
    let capabilities =
      try await manager.properties(".Device.Wireless", at: path)["WirelessCapabilities"]?.asInteger ?? 0
    let activePath = device["ActiveConnection"]?.asString ?? "/"
    let connection = activePath == "/" ? [:] : try await manager.properties(".Connection.Active", at: activePath)
    (self.path, state) = (path, device["State"]?.asInteger ?? 0)
    active = connection["Connection"]?.asString.map { (activePath, $0) }
    mayConnect = device["Autoconnect"]?.asBool != false
    radio = WiFiRadioState(
      interface: interface, canHost: capabilities & Self.accessPointCapability != 0,
      connection: active.map { _ in connection["Id"]?.asString ?? interface })
  }
}
