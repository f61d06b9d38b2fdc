import EarshotDBus
import EarshotTransport

/// What a scan tells the one for whom it runs.
enum ScanEvent: Equatable {
  /// BlueZ merges the filters of all programs, so the device need not match ours.
  case heard(Device)
  /// Any program's scan has heard the service data of an LE advert.
  case advertised(Device)
  /// The radio has listened for that long, unless the round was skipped for the sake of audio.
  case roundEnded(after: Duration, wasSkipped: Bool)
  /// Why scanning fails or is skipped; nil once it works.
  case problem(String?)
}

/// Runs the adapter's scans. BlueZ gives a connection one filter, so its users take turns, a round each.
@BusActor
final class Scanner {
  struct Request {
    /// For `SetDiscoveryFilter`.
    let filter: [String: BusValue]
    let pattern: ScanPattern
    let search: Presence.Search
    /// Asked at every step. Call `review` when the answer may have changed.
    let pace: () -> ScanPattern.Pace
    let onEvent: (ScanEvent) -> Void
  }

  private struct Scan {
    let user: ObjectIdentifier
    let adapter: Adapter.Identity
  }

  private static let retryPause: Duration = .seconds(2)
  private static let audioPause: String = "not looking for others while Bluetooth audio plays, except on request"

  /// Scans make a headset stutter.
  var isAudioPlaying: Bool = false {
    didSet {
      guard isAudioPlaying != oldValue else { return }
      if !isAudioPlaying { schedules = [:] }
      reconciler.run()
    }
  }

  private let blueZ: BlueZ
  private lazy var reconciler: Reconciler = Reconciler { [weak self] in await self?.step() }
  private var adapter: Adapter.Identity?
  private var requests: [ObjectIdentifier: Request] = [:]
  /// The users, with the one whose turn it is first.
  private var turns: [ObjectIdentifier] = []
  private var schedules: [ObjectIdentifier: ScanSchedule] = [:]
  private var scan: Scan?
  private var dials: Int = 0

  init(blueZ: BlueZ) { self.blueZ = blueZ }

  func use(_ adapter: Adapter.Identity?) {
    guard adapter != self.adapter else { return }
    self.adapter = adapter
    startAfresh(turns)
    reconciler.run()
  }

  /// Whoever begins to search, or to search harder, is served at once.
  func request(_ request: Request, for user: AnyObject) {
    let key = ObjectIdentifier(user)
    let isHarder = request.search > requests[key]?.search ?? .off
    requests[key] = request
    if isHarder { startAfresh([key]) }
    reconciler.run()
  }

  func withdraw(for user: AnyObject) {
    let key = ObjectIdentifier(user)
    guard requests.removeValue(forKey: key) != nil else { return }
    schedules[key] = nil
    turns.removeAll { $0 == key }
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

  func hear(_ device: Device) { scan.flatMap { requests[$0.user] }?.onEvent(.heard(device)) }

  func hearAdvert(of device: Device) {
    for request in requests.values { request.onEvent(.advertised(device)) }
  }

  func review() { reconciler.run() }

  func settle() async { await reconciler.settle() }

  /// The shortest round goes first.
  private func startAfresh(_ users: [ObjectIdentifier]) {
    for user in users { schedules[user] = nil }
    turns = requests.sorted { $0.value.pattern.eager.round < $1.value.pattern.eager.round }.map(\.key)
  }

  private func step() async -> Duration? {
    var due: (user: ObjectIdentifier, step: ScanSchedule.Step)?
    var rests: [Duration] = []
    for user in turns {
      guard let request = requests[user] else { continue }
      let pace = adapter != nil && dials == 0 && due == nil ? request.pace() : nil
      let step = schedules[user, default: ScanSchedule()].next(at: pace, now: BusActor.reactor.now)
      if case .rest(let pause) = step { rests += pause.map { [$0] } ?? [] } else { due = (user, step) }
    }
    guard let adapter, let (user, step) = due else {
      await stopScan()
      return rests.min()
    }
    let isSkipped = isAudioPlaying && requests[user]?.search != .eager
    if case .endRound(let length) = step {
      await stopScan()
      requests[user]?.onEvent(.roundEnded(after: length, wasSkipped: isSkipped))
      if requests[user]?.pace().rest != .zero { turns = turns.filter { $0 != user } + turns.filter { $0 == user } }
    }
    guard case .scan(let length) = step else { return .zero }
    turns = [user] + turns.filter { $0 != user }
    if !isSkipped, scan?.user == user, scan?.adapter == adapter { return length }
    await stopScan()
    if isSkipped {
      requests[user]?.onEvent(.problem(Self.audioPause))
      return length
    }
    // The time that BlueZ takes to start is no part of the round.
    schedules[user]?.pause(now: BusActor.reactor.now)
    return await startScan(for: user, on: adapter) ? .zero : Self.retryPause
  }

  private func startScan(for user: ObjectIdentifier, on adapter: Adapter.Identity) async -> Bool {
    guard let filter = requests[user]?.filter else { return true }
    do {
      try await blueZ.call(adapter, "SetDiscoveryFilter", .properties(filter))
      scan = Scan(user: user, adapter: adapter)
      try await blueZ.call(adapter, "StartDiscovery")
      requests[user]?.onEvent(.problem(nil))
      return true
    } catch {
      turns = turns.filter { $0 != user } + turns.filter { $0 == user }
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
  }
}
