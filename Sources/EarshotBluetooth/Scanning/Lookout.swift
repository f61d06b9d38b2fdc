import EarshotCore
import EarshotDBus
import EarshotTransport

/// The discovery of one Bluetooth transport, which supplies the way to scan and does the advertising.
@BusActor
final class Lookout: Discovery {
  struct Method {
    /// For `SetDiscoveryFilter`.
    let filter: [String: BusValue]
    let rhythm: ScanRhythm
    /// Picks our peers out of what a scan tells.
    let read: (ScanEvent) -> [Sighting]
  }

  /// Nil while the transport is down: nobody who was found could be dialled.
  var method: Method? { didSet { reconcile() } }
  /// Why others cannot find this machine.
  var advertProblem: String? { didSet { reportProblem() } }
  /// Called after a change of the presence, of who is in sight, or of whether scans run.
  var onChange: () -> Void = {}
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

  private func adopt(_ presence: Presence) {
    self.presence = presence
    reconcile()
    onChange()
  }

  private func reconcile() {
    if let method, presence.search != .off {
      let request = Scanner.Request(filter: method.filter, rhythm: method.rhythm, search: presence.search) {
        self.follow($0)
      }
      radio.scanner.request(request, for: self)
    } else {
      radio.scanner.withdraw(for: self)
      scanProblem = nil
      tell(sightings.loseAll())
    }
    reportProblem()
  }

  private func follow(_ event: ScanEvent) {
    for sighting in method?.read(event) ?? [] { tell(sightings.hear(sighting)) }
    if case .roundEnded = event { tell(sightings.endRound()) }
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
