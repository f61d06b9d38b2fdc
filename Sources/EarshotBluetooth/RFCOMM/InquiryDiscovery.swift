import EarshotDBus
import EarshotTransport

/// Finds peers by classic inquiry. The advert is the profile's UUID, which a discoverable adapter sends in its answers.
@BusActor
final class InquiryDiscovery: Discovery {
  private struct Running {
    let uuid: ServiceUUID
    let report: @Sendable (DiscoveryEvent) -> Void
    var sightings: SightingTable
  }

  private let radio: Radio
  private var running: Running?
  private var presence: Presence = Presence()
  private var isListening: Bool = false
  private var scanProblem: String?
  private var visibilityProblem: String?
  private var reportedProblem: String?

  nonisolated init(radio: Radio) { self.radio = radio }

  nonisolated func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    BusActor.enqueue {
      let uuid = ServiceUUID(beacon.serviceType)
      self.running = Running(uuid: uuid, report: report, sightings: SightingTable(uuid: uuid))
      self.reconcile()
    }
  }

  nonisolated func update(_ presence: Presence) {
    BusActor.enqueue {
      self.presence = presence
      self.reconcile()
    }
  }

  func stop() async {
    running = nil
    reconcile()
    await radio.visibility.settle()
  }

  /// Without a profile there is nothing to announce, and nobody found could be dialled.
  func setListening(_ isListening: Bool) {
    self.isListening = isListening
    reconcile()
  }

  private func reconcile() {
    if running != nil, isListening, presence.advertisedName != nil {
      radio.visibility.request(for: self) { problem in
        self.visibilityProblem = problem
        self.reportProblem()
      }
    } else {
      radio.visibility.withdraw(for: self)
      visibilityProblem = nil
    }

    if let uuid = running?.uuid, isListening, presence.search != .off {
      let filter: [String: BusValue] = ["Transport": .string("bredr"), "UUIDs": .strings([uuid.text])]
      radio.scanner.request(Scanner.Request(filter: filter, search: presence.search) { self.follow($0) }, for: self)
    } else {
      radio.scanner.withdraw(for: self)
      scanProblem = nil
      report(running?.sightings.loseAll())
    }
    reportProblem()
  }

  private func follow(_ event: ScanEvent) {
    if case .problem(let problem) = event { scanProblem = problem }
    report(running?.sightings.apply(event))
    reportProblem()
  }

  private func reportProblem() {
    let problem = scanProblem ?? visibilityProblem
    guard problem != reportedProblem else { return }
    reportedProblem = problem
    report([.impaired(problem)])
  }

  private func report(_ events: [DiscoveryEvent]?) {
    for event in events ?? [] { running?.report(event) }
  }
}
