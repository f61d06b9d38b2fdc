import EarshotCore
import EarshotDBus
import EarshotTransport

/// Links over classic Bluetooth, through BlueZ's profile API.
@BusActor
final class RFCOMMTransport: Transport {
  private struct Running {
    let profile: Profile
    let dialler: Dialler
    var inquiry: Inquiry
    let report: @Sendable (TransportEvent) -> Void
  }

  /// How long the adapter stays connectable for a call that was announced.
  private static let callWindow: Duration = .seconds(30)

  nonisolated let kind: LinkKind = .rfcomm
  nonisolated var discovery: (any Discovery)? { ownDiscovery }

  private let radio: Radio
  private let ownDiscovery: BluetoothDiscovery
  private var running: Running?
  private var callWindowEnd: ScheduledAction?
  private var isAsking: Bool = false
  private var givenNotices: Set<String> = []

  nonisolated init(radio: Radio) {
    self.radio = radio
    ownDiscovery = BluetoothDiscovery(radio: radio)
  }

  nonisolated func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void) {
    BusActor.enqueue { [self] in
      let uuid = ServiceUUID(beacon.serviceType)
      let profile = Profile(uuid: uuid, radio: radio)
      let dialler = Dialler(uuid: uuid, radio: radio)
      running = Running(profile: profile, dialler: dialler, inquiry: Inquiry(uuid: uuid), report: report)
      ownDiscovery.onChange = { self.reconcile() }
      profile.start(
        onStatus: { _ in self.announce() },
        onLink: { link in
          if !dialler.claim(link) { report(.accepted(link)) }
        })
      radio.onPolicyChange = { self.announce() }
    }
  }

  nonisolated func objection(toDialling address: String, _ demand: DialDemand) -> String? {
    BluetoothAddress(address).flatMap { radio.policy.objection(toDialling: $0, demand) }
  }

  func dial(_ address: String) async throws(EarshotError) -> any Link {
    guard let device = BluetoothAddress(address) else { throw DialFailure.notAnAddress(address) }
    guard let running, running.profile.status.state == .up, let adapter = radio.condition.adapter else {
      throw EarshotError(.unavailable, "cannot dial \(device): \(running?.profile.status.reason ?? "RFCOMM is off")")
    }
    let isUpgrade = radio.connections.hasLowEnergyLink(to: device)
    if isUpgrade, !radio.policy.bonded.contains(device) {
      notifyOnce("Asking for a faster Bluetooth link. The other machine may show a pairing prompt.")
    }
    do {
      return try await running.dialler.dial(device, from: adapter)
    } catch {
      // With the peer still in reach, a call that ran out of time is a prompt that nobody answered.
      guard isUpgrade, error.code == .refused || (Task.isCancelled && radio.connections.hasLowEnergyLink(to: device))
      else { throw error }
      radio.revisePolicy { $0.noteRefusal(by: device) }
      // The policy holds further calls back, and unlike the engine it knows when that should end.
      throw EarshotError(.unreachable, "\(device) did not allow the link; \(RFCOMMPolicy.remedy)")
    }
  }

  nonisolated func resolve(_ typed: String) async throws(EarshotError) -> [String] {
    BluetoothAddress(typed).map { [$0.description] } ?? []
  }

  /// Before BlueZ 5.79, an ordinary user can make an adapter connectable only by making it discoverable.
  func expectCall() async {
    guard running != nil else { return }
    if radio.policy.bonded.isDisjoint(with: radio.connections.lowEnergyPeers), !radio.connections.lowEnergyPeers.isEmpty
    {
      notifyOnce("A contact asks for a faster Bluetooth link. This machine may show a pairing prompt.")
    }
    callWindowEnd?.cancel()
    callWindowEnd = BusActor.schedule(after: Self.callWindow) { self.radio.visibility.withdraw(for: self) }
    radio.visibility.request(for: self)
    await radio.visibility.settle()
  }

  func stop() async {
    guard let profile = running.take()?.profile else { return }
    callWindowEnd.take()?.cancel()
    radio.visibility.withdraw(for: self)
    (radio.onPolicyChange, ownDiscovery.onChange) = ({}, {})
    reconcile()
    await profile.stop()
  }

  /// The engine asks for objections afresh after each status.
  private func announce() {
    guard let running else { return }
    running.report(.status(running.profile.status))
    reconcile()
  }

  private func reconcile() {
    let isUp = running?.profile.status.state == .up
    let lowEnergy = radio.policy.lowEnergy
    let pattern: ScanPattern? = !isUp ? nil : lowEnergy == .down ? .inquiryAlone : .inquiryBesideLowEnergy
    if pattern != ownDiscovery.method?.pattern {
      ownDiscovery.method = pattern.map { pattern in
        BluetoothDiscovery.Method(filter: Inquiry.filter, pattern: pattern) { self.read($0) }
      }
    }
    if isUp, lowEnergy != .whole || !radio.policy.failingLowEnergy.isEmpty, ownDiscovery.presence.advertisedName != nil
    {
      radio.visibility.request(for: ownDiscovery) { self.ownDiscovery.advertProblem = $0 }
    } else {
      radio.visibility.withdraw(for: ownDiscovery)
      ownDiscovery.advertProblem = nil
    }
    radio.revisePolicy { $0.inquired = Set(ownDiscovery.sightings.addresses.compactMap(BluetoothAddress.init)) }
  }

  private func read(_ event: ScanEvent) -> [Sighting] {
    if case .roundEnded = event, !isAsking { askKnownDevices() }
    guard case .heard(let device) = event, running?.inquiry.hear(device, now: BusActor.reactor.now) == true else {
      return []
    }
    return [Sighting(address: device.address.description)]
  }

  /// Asks those whom the round has heard, one after another, whether they have the service.
  private func askKnownDevices() {
    guard let uuid = running?.profile.uuid, let adapter = radio.condition.adapter,
      let device = running?.inquiry.nextQuestion()
    else { return }
    isAsking = true
    radio.scanner.pauseForDial()
    Task {
      let isLinked = radio.connections.hasLink(to: device)
      let hasService = isLinked ? true : await ServiceSearch.finds(uuid, at: device, from: adapter.address)
      running?.inquiry.noteAnswer(of: device, hasService: hasService, now: BusActor.reactor.now)
      if hasService == true { ownDiscovery.hear(Sighting(address: device.description)) }
      if hasService == false { ownDiscovery.lose(device.description) }
      isAsking = false
      askKnownDevices()
      radio.scanner.resumeAfterDial()
      reconcile()
    }
  }

  private func notifyOnce(_ text: String) {
    if givenNotices.insert(text).inserted { running?.report(.notice(text)) }
  }
}
