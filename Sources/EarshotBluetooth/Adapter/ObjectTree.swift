import EarshotDBus

/// What BlueZ says of an adapter.
struct Adapter: Equatable, Sendable {
  static let interface: String = "org.bluez.Adapter1"
  static let advertisingInterface: String = "org.bluez.LEAdvertisingManager1"

  /// Tells one life of an adapter from the next. What was asked of BlueZ under another identity is void.
  struct Identity: Hashable, Sendable {
    /// The unique bus name of this run of bluetoothd.
    let daemon: String
    let path: String
    let address: BluetoothAddress
  }

  let identity: Identity
  var isPowered: Bool = true
  /// In seconds; 0 is for ever.
  var discoverableTimeout: Int = 180
  var hasLowEnergy: Bool = true
  /// BlueZ ignores the interval that an advert asks for, and the controller can run several adverts at once.
  var needsSecondAdvert: Bool = false

  var address: BluetoothAddress { identity.address }
  /// Such as `hci0`.
  var name: String { String(identity.path.split(separator: "/").last ?? "") }
  var index: Int32? { Int32(name.dropFirst("hci".count)) }

  func path(of device: BluetoothAddress) -> String {
    "\(identity.path)/dev_\(device.description.split(separator: ":").joined(separator: "_"))"
  }

  /// Nil for a device of another adapter. BlueZ may use a path before it has announced the object.
  func device(at path: String) -> BluetoothAddress? {
    let prefix = "\(identity.path)/dev_"
    guard path.hasPrefix(prefix) else { return nil }
    return BluetoothAddress(path.dropFirst(prefix.count).split(separator: "_").joined(separator: ":"))
  }
}

/// What BlueZ remembers of another device, which need not be nearby.
struct Device: Equatable, Sendable {
  static let interface: String = "org.bluez.Device1"

  let address: BluetoothAddress
  let adapterPath: String
  /// Once BlueZ has asked the device for its services, it no longer adds those that a scan reports.
  let uuids: [String]
  /// From its latest LE advert, by UUID.
  var serviceData: [String: [UInt8]] = [:]
  var hasRandomAddress: Bool = false
  var isConnected: Bool = false
  var isBonded: Bool = false
  /// BlueZ has browsed since a connection last ended, be it only over LE, and so trusts `uuids`.
  var hasResolvedServices: Bool = false
  var isBlocked: Bool = false
  var isTrusted: Bool = false
  /// BlueZ may have asked the device for its services at some time, so `uuids` need not be what it announces now.
  var mayHaveStaleServices: Bool = false
  /// Its Class of Device; 0 if it gives none.
  var deviceClass: Int = 0

  /// Its major class is computer, miscellaneous or uncategorised, and it has an address that can be paged.
  var mayBeComputer: Bool { [0, 1, 31].contains(deviceClass >> 8 & 31) && !hasRandomAddress }
}

/// A copy of BlueZ's objects, kept up to date from its signals.
struct ObjectTree {
  enum Change: Equatable {
    case adapters
    /// A scan, anybody's, has just heard the device at this path.
    case heard(String)
    /// What was heard is an LE advert with service data. The stored data alone may be old.
    case advertised(String)
    case connected(String)
    /// The device's services, or whether it is connected, have changed; or it has gone.
    case device(String)
    case bonds
    case audio
    case other
  }

  private static let audioInterface: String = "org.bluez.MediaTransport1"
  private static let keptInterfaces: Set<String> = [
    Adapter.interface, Adapter.advertisingInterface, Device.interface, audioInterface,
  ]

  let daemon: String
  /// By path, interface and name.
  private var properties: [String: [String: [String: BusValue]]] = [:]
  /// The paths that were there before we looked, or have had a connection since.
  private var acquaintances: Set<String> = []

  /// Takes the result of `GetManagedObjects`.
  init(daemon: String, objects: BusValue?) {
    self.daemon = daemon
    for (path, interfaces) in objects?.asDictionary ?? [:] { add(interfaces, at: path) }
    acquaintances = Set(properties.keys)
  }

  /// In the order of their numbers.
  var adapters: [Adapter] {
    properties.compactMap { path, interfaces -> Adapter? in
      guard let values = interfaces[Adapter.interface], let address = Self.address(in: values) else { return nil }
      let advertising = interfaces[Adapter.advertisingInterface]
      return Adapter(
        identity: Adapter.Identity(daemon: daemon, path: path, address: address),
        isPowered: values["Powered"]?.asBool ?? false,
        discoverableTimeout: values["DiscoverableTimeout"]?.asInteger ?? 0,
        hasLowEnergy: advertising != nil,
        // `SupportedCapabilities` came out of BlueZ's experimental mode together with the interval, in 5.77.
        needsSecondAdvert: advertising?["SupportedCapabilities"] == nil
          && advertising?["SupportedSecondaryChannels"]?.asStrings?.isEmpty == false)
    }.sorted { ($0.index ?? .max) < ($1.index ?? .max) }
  }

  var bondedDevices: [Device] { properties.keys.compactMap(device).filter(\.isBonded) }

  func isPlayingAudio(on adapter: Adapter) -> Bool {
    properties.contains { path, interfaces in
      guard let state = interfaces[Self.audioInterface]?["State"]?.asString else { return false }
      return state != "idle" && path.hasPrefix(adapter.identity.path + "/")
    }
  }

  func device(at path: String) -> Device? {
    guard let values = properties[path]?[Device.interface], let address = Self.address(in: values) else { return nil }
    return Device(
      address: address, adapterPath: values["Adapter"]?.asString ?? "", uuids: values["UUIDs"]?.asStrings ?? [],
      serviceData: values["ServiceData"]?.asDictionary?.compactMapValues(\.asBytes) ?? [:],
      hasRandomAddress: values["AddressType"]?.asString == "random", isConnected: values["Connected"]?.asBool == true,
      // Before BlueZ 5.65 there is only `Paired`, which is also true during a link that made no bond.
      isBonded: (values["Bonded"] ?? values["Paired"])?.asBool == true,
      hasResolvedServices: values["ServicesResolved"]?.asBool == true, isBlocked: values["Blocked"]?.asBool == true,
      isTrusted: values["Trusted"]?.asBool == true,
      mayHaveStaleServices: acquaintances.contains(path), deviceClass: values["Class"]?.asInteger ?? 0)
  }

  /// Gives at least one change.
  mutating func apply(_ signal: BusMessage) -> [Change] {
    guard let subject = signal[0]?.asString else { return [.other] }
    var changes: [Change] = []
    switch signal.member {
    case "InterfacesAdded":
      add(signal[1], at: subject)
      for (interface, values) in signal[1]?.asDictionary ?? [:] {
        changes += Self.changes(of: interface, values.asDictionary ?? [:], at: subject)
      }
    case "InterfacesRemoved":
      for interface in signal[1]?.asStrings ?? [] {
        if interface == Device.interface, device(at: subject)?.isBonded == true { changes.append(.bonds) }
        properties[subject]?[interface] = nil
        changes += Self.changes(of: interface, [:], at: subject)
      }
      if properties[subject]?.isEmpty == true {
        properties[subject] = nil
        acquaintances.remove(subject)
      }
    case "PropertiesChanged":
      let changed = signal[1]?.asDictionary ?? [:]
      properties[signal.path]?[subject]?.merge(changed) { $1 }
      for name in signal[2]?.asStrings ?? [] { properties[signal.path]?[subject]?[name] = nil }
      changes = Self.changes(of: subject, changed, at: signal.path)
    default:
      break
    }
    for case .connected(let path) in changes { acquaintances.insert(path) }
    return changes.isEmpty ? [.other] : changes
  }

  private static func changes(of interface: String, _ values: [String: BusValue], at path: String) -> [Change] {
    switch interface {
    case Adapter.interface, Adapter.advertisingInterface: return [.adapters]
    case audioInterface: return [.audio]
    case Device.interface:
      let signs: [(isPresent: Bool, change: Change)] = [
        (values["RSSI"] != nil, .heard(path)), (values["ServiceData"] != nil, .advertised(path)),
        (values["Connected"]?.asBool == true, .connected(path)),
        (values["Bonded"] ?? values["Paired"] ?? values["Trusted"] != nil, .bonds),
        (values.isEmpty || values["UUIDs"] ?? values["Connected"] != nil, .device(path)),
      ]
      return signs.filter(\.isPresent).map(\.change)
    default: return []
    }
  }

  private mutating func add(_ interfaces: BusValue?, at path: String) {
    for (interface, values) in interfaces?.asDictionary ?? [:] where Self.keptInterfaces.contains(interface) {
      properties[path, default: [:]][interface] = values.asDictionary
    }
  }

  private static func address(in values: [String: BusValue]) -> BluetoothAddress? {
    values["Address"]?.asString.flatMap(BluetoothAddress.init)
  }
}
