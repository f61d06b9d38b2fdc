import EarshotCore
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
  private(set) lazy var connections: Connections = Connections()
  private(set) lazy var autoConnect: AutoConnectGuard = AutoConnectGuard(blueZ: blueZ, connections: connections)
  private(set) var condition: AdapterCondition = .starting
  /// Notified after any change of BlueZ's objects.
  let changed: Signal = Signal()
  var onPolicyChange: () -> Void = {}
  var onLinksChange: () -> Void = {}
  /// Called when the adapter has a new connection, whoever made it.
  var onConnection: () -> Void = {}

  private let lockedPolicy: Locked<RFCOMMPolicy> = Locked(RFCOMMPolicy())
  private let wanted: String?
  private let busAddress: String
  private var users: [ObjectIdentifier: () -> Void] = [:]
  private var blockCheck: ScheduledAction?

  nonisolated init(wanted: String?, busAddress: String) {
    self.wanted = wanted
    self.busAddress = busAddress
  }

  /// Both transports add to what it knows, and the engine asks it from its own threads.
  nonisolated var policy: RFCOMMPolicy { lockedPolicy.withLock { $0 } }

  func revisePolicy(_ change: (inout RFCOMMPolicy) -> Void) {
    var revised = policy
    change(&revised)
    guard revised != policy else { return }
    lockedPolicy.withLock { $0 = revised }
    onPolicyChange()
  }

  func noteOpened(_ kind: LinkKind, to device: BluetoothAddress) {
    connections.noteOpened(kind, to: device)
    autoConnect.notePeer(device, isOnRFCOMM: kind == .rfcomm)
    noteLinks()
  }

  func noteClosed(_ kind: LinkKind, to device: BluetoothAddress) {
    connections.noteClosed(kind, to: device)
    autoConnect.review(device)
    noteLinks()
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
    autoConnect.stop()
    blueZ.stop()
    reconcile()
  }

  private func follow(_ change: ObjectTree.Change) {
    switch change {
    case .adapters: reconcile()
    case .heard(let path): if let device = device(at: path) { scanner.hear(device) }
    case .advertised(let path): if let device = device(at: path) { scanner.hearAdvert(of: device) }
    case .connected(let path): if device(at: path) != nil { onConnection() }
    case .device(let path): if let address = condition.adapter?.device(at: path) { autoConnect.review(address) }
    case .bonds: noteBonds()
    case .audio: noteAudio()
    case .other: break
    }
    changed.notify()
  }

  /// Nil for a device of another adapter.
  private func device(at path: String) -> Device? {
    blueZ.tree?.device(at: path).flatMap { $0.adapterPath == condition.adapter?.identity.path ? $0 : nil }
  }

  private func noteBonds() {
    guard let tree = blueZ.tree, let adapter = condition.adapter else { return }
    let bonded = tree.bondedDevices.filter { $0.adapterPath == adapter.identity.path }
    revisePolicy {
      $0.bonded = Set(bonded.map(\.address))
      $0.fragileBonds = Set(bonded.filter { !$0.isTrusted }.map(\.address))
    }
  }

  private func noteLinks() {
    revisePolicy { $0.lowEnergyPeers = connections.lowEnergyPeers }
    onLinksChange()
  }

  private func noteAudio() {
    scanner.isAudioPlaying = condition.adapter.flatMap { blueZ.tree?.isPlayingAudio(on: $0) } == true
  }

  /// The one answer to start-up, hot-plug, rfkill, power and restarts of bluetoothd. Repeating it is harmless.
  private func reconcile() {
    condition = AdapterCondition(
      blueZ.state, wanted: wanted, inUse: condition.adapter?.address, kernel: KernelFacts.read)
    noteBonds()
    noteAudio()
    scanner.use(condition.adapter?.identity)
    visibility.use(condition.adapter)
    autoConnect.adapter = condition.adapter
    for reconcileUser in users.values { reconcileUser() }

    blockCheck.take()?.cancel()
    if case .down(let status) = condition, status.state == .off {
      blockCheck = BusActor.schedule(after: Self.blockCheckInterval) { self.reconcile() }
    }
  }
}
