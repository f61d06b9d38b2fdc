import EarshotDBus
import EarshotTransport

/// What the transports on one adapter share.
@BusActor
final class Radio {
  /// Lifting an rfkill block need not make BlueZ say anything.
  private static let blockCheckInterval: Duration = .seconds(5)

  private(set) lazy var blueZ: BlueZ = BlueZ(busAddress: busAddress)
  private(set) lazy var scanner: Scanner = Scanner(blueZ: blueZ)
  private(set) lazy var visibility: Visibility = Visibility(blueZ: blueZ)
  private(set) var condition: AdapterCondition = .starting
  /// Notified after any change of BlueZ's objects.
  let changed: Signal = Signal()

  private let wanted: String?
  private let busAddress: String
  private var users: [ObjectIdentifier: () -> Void] = [:]
  private var blockCheck: ScheduledAction?

  nonisolated init(wanted: String?, busAddress: String) {
    self.wanted = wanted
    self.busAddress = busAddress
  }

  /// `reconcile` is called at once, and whenever `condition` may have changed.
  func join(_ user: AnyObject, reconcile: @escaping () -> Void) {
    let isFirst = users.isEmpty
    users[ObjectIdentifier(user)] = reconcile
    if isFirst { blueZ.start { self.follow($0) } }
    self.reconcile()
  }

  /// Waits for the user's withdrawn wishes to take effect. The last to leave closes the connection.
  func leave(_ user: AnyObject) async {
    async let scanStopped: Void = scanner.settle()
    await visibility.settle()
    await scanStopped
    guard users.removeValue(forKey: ObjectIdentifier(user)) != nil, users.isEmpty else { return }
    blueZ.stop()
    reconcile()
  }

  private func follow(_ change: ObjectTree.Change) {
    switch change {
    case .adapters: reconcile()
    case .heard(let path): if let device = blueZ.tree?.device(at: path) { scanner.hear(device) }
    case .other: break
    }
    changed.notify()
  }

  /// The one answer to start-up, hot-plug, rfkill, power and restarts of bluetoothd. Repeating it is harmless.
  private func reconcile() {
    condition = AdapterCondition(
      blueZ.state, wanted: wanted, inUse: condition.adapter?.address, kernel: KernelFacts.read)
    scanner.use(condition.adapter?.identity)
    visibility.use(condition.adapter)
    for reconcileUser in users.values { reconcileUser() }

    blockCheck.take()?.cancel()
    if case .down(let status) = condition, status.state == .off {
      blockCheck = BusActor.schedule(after: Self.blockCheckInterval) { self.reconcile() }
    }
  }
}
