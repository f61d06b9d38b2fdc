import EarshotCore
import EarshotDBus
import EarshotTransport

/// The discovery of one Bluetooth transport, which supplies the way to scan and does the advertising.
@BusActor
final class BluetoothDiscovery: Discovery {
  struct Method {
    /// For `SetDiscoveryFilter`.
    let filter: [String: BusValue]
    let pattern: ScanPattern
    /// Picks our peers out of what a scan tells.
    let read: (ScanEvent) -> [Sighting]
  }

  /// Nil while the transport is down: nobody who was found could be dialled.
  var method: Method? { didSet { reconcile() } }
  /// Why others cannot find this machine.
  var advertProblem: String? { didSet { reportProblem() } }
  /// Called after a change of the presence, of who is in sight, or of whether scans run.
  var onChange: () -> Void = {}
  /// While above 0, an eager search does not give the radio up to another kind of scan.
  var dialsInProgress: Int = 0
  private(set) var presence: Presence = Presence()
  private(set) var sightings: SightingTable = SightingTable()

  private let radio: Radio
  private var report: (@Sendable (DiscoveryEvent) -> Void)?
  private var scanProblem: String?
  private var reportedProblem: String?

  nonisolated init(radio: Radio) { self.radio = radio }

  /// Whether a peer that is nearby and visible will be heard before long.
  var isScanning: Bool { method != nil && presence.search != .off && scanProblem == nil }

  nonisolated func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    BusActor.enqueue { self.report = report }
  }

  nonisolated func update(_ presence: Presence) {
    BusActor.enqueue { if self.report != nil { self.adopt(presence) } }
  }

  /// The transport's own `stop` waits for this to take effect.
  func stop() async {
    report = nil
    adopt(Presence())
  }

  /// Takes a sighting, from a scan or from elsewhere. It may be the one that the round was waiting for.
  func hear(_ sighting: Sighting) {
    guard method != nil, presence.search != .off else { return }
    tell(sightings.hear(sighting, now: BusActor.reactor.now))
    radio.scanner.review()
  }

  func expect(_ address: String) { if isScanning { sightings.expect(address) } }

  func lose(_ address: String) { tell(sightings.lose(address)) }

  private func pace(of pattern: ScanPattern) -> ScanPattern.Pace {
    var pace = sightings.pace(of: pattern, presence.search, savesPower: presence.savesPower)
    if dialsInProgress > 0, presence.search == .eager { pace.rest = .zero }
    return pace
  }

  private func adopt(_ presence: Presence) {
    self.presence = presence
    reconcile()
    onChange()
  }

  private func reconcile() {
    if let method, presence.search != .off {
      let request = Scanner.Request(
        filter: method.filter, pattern: method.pattern, search: presence.search,
        pace: { self.pace(of: method.pattern) },
        onEvent: { self.follow($0) })
      radio.scanner.request(request, for: self)
    } else {
      radio.scanner.withdraw(for: self)
      scanProblem = nil
      tell(sightings.loseAll())
    }
    reportProblem()
  }

  private func follow(_ event: ScanEvent) {
    for sighting in method?.read(event) ?? [] { hear(sighting) }
    if case .roundEnded(let length, _) = event, let lostAfter = method?.pattern.pace(presence.search).lostAfter {
      tell(sightings.endRound(of: length, lostAfter: lostAfter, now: BusActor.reactor.now))
    }
    if case .problem(let problem) = event { scanProblem = problem }
    reportProblem()
    onChange()
  }

  private func reportProblem() {
    let problem = scanProblem ?? advertProblem
    guard problem != reportedProblem else { return }
    reportedProblem = problem
    tell([.impaired(problem)])
  }

  private func tell(_ events: [DiscoveryEvent]) {
    for event in events { report?(event) }
  }
}
