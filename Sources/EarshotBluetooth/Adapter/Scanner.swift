import EarshotDBus
import EarshotTransport

/// What a scan tells the one for whom it runs.
enum ScanEvent: Equatable {
  /// BlueZ merges the filters of all programs, so the device need not match ours.
  case heard(Device)
  /// The scan has stopped. If no other program was scanning at either end of it, all that was heard matched our filter.
  case stopped(wasAlone: Bool)
  /// There has been time enough to hear whoever is there.
  case roundEnded
  /// Why scanning fails; nil once it works.
  case problem(String?)
}

/// Runs the adapter's scans. BlueZ gives a connection one filter, so its users take turns, a round each.
@BusActor
final class Scanner {
  struct Request {
    /// For `SetDiscoveryFilter`.
    let filter: [String: BusValue]
    let search: Presence.Search
    let onEvent: (ScanEvent) -> Void
  }

  private struct Scan {
    let user: ObjectIdentifier
    let adapter: Adapter.Identity
    let beganAlone: Bool
  }

  private static let retryPause: Duration = .seconds(2)

  private let blueZ: BlueZ
  private lazy var reconciler: Reconciler = Reconciler { [weak self] in await self?.step() }
  private var adapter: Adapter.Identity?
  private var requests: [ObjectIdentifier: Request] = [:]
  /// The users, with the one whose turn it is first.
  private var turns: [ObjectIdentifier] = []
  private var schedule: ScanSchedule = ScanSchedule()
  private var scan: Scan?
  private var dials: Int = 0

  init(blueZ: BlueZ) { self.blueZ = blueZ }

  func use(_ adapter: Adapter.Identity?) {
    guard adapter != self.adapter else { return }
    self.adapter = adapter
    schedule.restart()
    reconciler.run()
  }

  /// Whoever begins to search, or to search harder, is served at once.
  func request(_ request: Request, for user: AnyObject) {
    let key = ObjectIdentifier(user)
    if request.search > requests[key]?.search ?? .off {
      turns = [key] + turns.filter { $0 != key }
      schedule.restart()
    }
    requests[key] = request
    if request.search == .off { withdraw(for: user) } else { reconciler.run() }
  }

  func withdraw(for user: AnyObject) {
    requests[ObjectIdentifier(user)] = nil
    turns.removeAll { $0 == ObjectIdentifier(user) }
    reconciler.run()
  }

  /// A radio that scans is slow to dial. The kernel cuts an inquiry short itself, so a dial need not wait for this.
  func pauseForDial() {
    dials += 1
    reconciler.run()
  }

  func resumeAfterDial() {
    dials -= 1
    reconciler.run()
  }

  func hear(_ device: Device) {
    guard let scan, scan.adapter.path == device.adapterPath else { return }
    requests[scan.user]?.onEvent(.heard(device))
  }

  func settle() async { await reconciler.settle() }

  private func step() async -> Duration? {
    let search = requests.values.map(\.search).max() ?? .off
    guard let adapter, dials == 0, let user = turns.first(where: { requests[$0]?.search == search }) else {
      _ = schedule.next(.off, now: BusActor.reactor.now)
      await stopScan()
      return nil
    }
    switch schedule.next(search, now: BusActor.reactor.now) {
    case .rest(let pause):
      await stopScan()
      return pause
    case .endRound:
      turns = turns.filter { $0 != user } + [user]
      await stopScan()
      requests[user]?.onEvent(.roundEnded)
      return .zero
    case .scan(let length):
      if scan?.user == user, scan?.adapter == adapter { return length }
      await stopScan()
      return await startScan(for: user, on: adapter) ? .zero : Self.retryPause
    }
  }

  private func startScan(for user: ObjectIdentifier, on adapter: Adapter.Identity) async -> Bool {
    guard let filter = requests[user]?.filter else { return true }
    do {
      let isAlone = await isIdle(adapter)
      try await blueZ.call(adapter, "SetDiscoveryFilter", .properties(filter))
      scan = Scan(user: user, adapter: adapter, beganAlone: isAlone)
      try await blueZ.call(adapter, "StartDiscovery")
      requests[user]?.onEvent(.problem(nil))
      return true
    } catch {
      schedule.restart()
      // A call that timed out may yet take effect.
      await stopScan()
      guard adapter == self.adapter, dials == 0 else { return false }
      requests[user]?.onEvent(.problem("cannot look for others: \(AdapterCondition.reason(for: error))"))
      return false
    }
  }

  private func stopScan() async {
    guard let ending = scan else { return }
    // This fails where the scan has ended already, with the power or the daemon.
    try? await blueZ.call(ending.adapter, "StopDiscovery")
    scan = nil
    let endedAlone = await isIdle(ending.adapter)
    requests[ending.user]?.onEvent(.stopped(wasAlone: ending.beganAlone && endedAlone))
  }

  private func isIdle(_ adapter: Adapter.Identity) async -> Bool {
    (try? await blueZ.property("Discovering", of: adapter))?.asBool == false
  }
}
