import EarshotDBus

/// Keeps an LE advert registered with BlueZ. It ends by itself when we leave the bus.
@BusActor
final class Advert {
  struct Wish: Equatable {
    let adapter: Adapter.Identity
    let data: AdvertData
    /// A caller's kernel waits 4 s for an advert. At one in 1.28 s, an adapter that misses most would often hear none.
    let isDoubled: Bool
  }

  private static let retryPause: Duration = .seconds(5)
  /// Some adapters hear only a quarter of all adverts, so ours come often. BlueZ before 5.77 keeps to its own 1.28 s.
  private static let settings: [String: BusValue] = [
    "Type": .string("peripheral"), "MinInterval": .uint32(150), "MaxInterval": .uint32(250),
  ]
  private static var instances: Int = 0

  var wish: Wish? { didSet { if wish != oldValue { reconciler.run() } } }
  /// Why the wish cannot be met.
  private(set) var problem: String?
  var onProblemChange: () -> Void = {}

  private let blueZ: BlueZ
  private let uuid: ServiceUUID
  private let path: String
  private let secondPath: String
  private lazy var reconciler: Reconciler = Reconciler { [weak self] in await self?.step() }
  /// What BlueZ may hold, also after a call that timed out.
  private var offered: Wish?
  private var isOnAir: Bool = false

  init(uuid: ServiceUUID, blueZ: BlueZ) {
    self.uuid = uuid
    self.blueZ = blueZ
    Self.instances += 1
    path = "/earshot/advert\(Self.instances)"
    secondPath = "\(path)_again"
    for each in [path, secondPath] { blueZ.bus.export(at: each) { self.answer($0) } }
  }

  /// An incoming connection, to whichever program, takes the advert off the air until it is registered again.
  func renew() {
    isOnAir = false
    reconciler.run()
  }

  func stop() async {
    onProblemChange = {}
    wish = nil
    await reconciler.settle()
    for each in [path, secondPath] { blueZ.bus.export(at: each, nil) }
  }

  private func step() async -> Duration? {
    if isOnAir, offered == wish { return nil }
    if let old = offered.take(), old.adapter.daemon == blueZ.owner {
      for each in old.isDoubled ? [secondPath, path] : [path] {
        try? await blueZ.call(
          old.adapter, interface: Adapter.advertisingInterface, "UnregisterAdvertisement", .objectPath(each))
      }
    }
    let outcome = await register()
    if outcome != problem {
      problem = outcome
      onProblemChange()
    }
    return outcome == nil ? nil : Self.retryPause
  }

  /// Returns what went wrong.
  private func register() async -> String? {
    // Set first, so that a connection during the call leads to another.
    (offered, isOnAir) = (wish, true)
    guard let adapter = offered?.adapter else { return nil }
    do {
      try await register(path, on: adapter)
      if offered?.isDoubled == true { try? await register(secondPath, on: adapter) }
      return nil
    } catch {
      isOnAir = false
      guard wish?.adapter == adapter else { return nil }
      let isFull = error.name == "org.bluez.Error.NotPermitted"
      let cause = isFull ? "other programs use all the adapter's adverts" : AdapterCondition.reason(for: error)
      return "cannot advertise: \(cause)"
    }
  }

  private func register(_ path: String, on adapter: Adapter.Identity) async throws(BusError) {
    try await blueZ.call(
      adapter, interface: Adapter.advertisingInterface, "RegisterAdvertisement", .objectPath(path), .properties([:]))
  }

  private func answer(_ call: BusMessage) -> BusReply {
    guard call.peer == blueZ.owner else {
      return .failure(BusError(BusError.accessDenied, "only bluetoothd may call this object"))
    }
    switch (call.member, offered) {
    case ("GetAll", let wish?):
      let data = BusValue.properties([uuid.text: .bytes(wish.data.bytes)])
      return .success([.properties(Self.settings.merging(["ServiceData": data]) { $1 })])
    case ("Release", _):
      // The pause keeps a daemon that releases every advert from making us spin.
      BusActor.schedule(after: .seconds(1)) { self.renew() }
      return .success([])
    default:
      return .failure(BusError(BusError.unknownMethod, "no method \(call.member)"))
    }
  }
}
