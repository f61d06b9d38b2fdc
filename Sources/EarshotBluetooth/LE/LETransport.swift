import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// Links over Bluetooth Low Energy: an advert, scans for others' adverts, and L2CAP channels.
@BusActor
final class LETransport: Transport {
  private struct Running {
    let id: PeerID
    let uuid: ServiceUUID
    let advert: Advert
    let report: @Sendable (TransportEvent) -> Void
  }

  private struct Listening {
    let adapter: Adapter
    let psm: UInt8
    let listener: Listener
  }

  /// A running scan can hide the advert that a dial waits for. One that starts afresh reports it again.
  private static let scanPause: Duration = .milliseconds(1400)
  /// Without `DuplicateData`, BlueZ reports an advert only when it changes. `UUIDs` would not match service data.
  private static let filter: [String: BusValue] = ["Transport": .string("le"), "DuplicateData": .bool(true)]

  nonisolated let kind: LinkKind = .le
  nonisolated var discovery: (any Discovery)? { ownDiscovery }

  private let radio: Radio
  private let ownDiscovery: BluetoothDiscovery
  private let links: LELinks
  private var running: Running?
  private var listening: Listening?
  private var status: TransportStatus = TransportStatus(.unavailable)

  nonisolated init(radio: Radio) {
    self.radio = radio
    ownDiscovery = BluetoothDiscovery(radio: radio)
    links = LELinks(radio: radio)
  }

  nonisolated func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void) {
    BusActor.enqueue { [self] in
      let uuid = ServiceUUID(beacon.serviceType)
      let advert = Advert(uuid: uuid, blueZ: radio.blueZ)
      running = Running(id: beacon.id, uuid: uuid, advert: advert, report: report)
      (ownDiscovery.onChange, advert.onProblemChange) = ({ self.reconcile() }, { self.reconcile() })
      radio.onConnection = { advert.renew() }
      radio.onLinksChange = { self.reconcile() }
      links.onNotice = { report(.notice($0)) }
      links.onChange = {
        self.reconcile()
        report(.status(self.status))
      }
      radio.join(self) { self.reconcile() }
    }
  }

  nonisolated func objection(toDialling address: String, _ demand: DialDemand) -> String? {
    guard let device = Self.device(in: address) else { return nil }
    let mustBeInSight = radio.policy.fragileBonds.contains(device)
    return links.policy.withLock {
      $0.objection(toDialling: device, demand, onlyInSight: mustBeInSight, now: Reactor.shared.now)
    }
  }

  func dial(_ text: String) async throws(EarshotError) -> any Link {
    guard let address = LEAddress(text, usualPSM: usualPSM) else { throw DialFailure.notAnAddress(text) }
    guard let adapter = listening?.adapter else {
      throw EarshotError(.unavailable, "cannot dial \(address.device): \(status.reason ?? "LE is off")")
    }
    guard address.device != adapter.address else { throw DialFailure.ownAddress(address.device) }
    radio.scanner.pauseForDial()
    var isPausing = true
    let resume: @BusActor () -> Void = { [radio] in
      if isPausing { radio.scanner.resumeAfterDial() }
      isPausing = false
    }
    BusActor.schedule(after: Self.scanPause, resume)
    // An inquiry would keep the radio from hearing the advert.
    ownDiscovery.dialsInProgress += 1
    defer {
      ownDiscovery.dialsInProgress -= 1
      resume()
    }
    do {
      return link(
        try await LEDialler(radio: radio, adapter: adapter, address: address).dial(), to: address, on: adapter)
    } catch {
      // The connection was made, and ended before the channel had opened.
      if [ECONNRESET, ECONNABORTED, EACCES, EBADE].contains(error.number) { links.noteEarlyDeath(of: address.device) }
      throw DialFailure.error(error, dialling: address.device)
    }
  }

  func resolve(_ typed: String) async throws(EarshotError) -> [String] {
    LEAddress(typed, usualPSM: usualPSM).map { [$0.text(usualPSM: usualPSM)] } ?? []
  }

  func stop() async {
    guard let advert = running.take()?.advert else { return }
    (ownDiscovery.onChange, radio.onConnection, radio.onLinksChange) = ({}, {}, {})
    links.stop()
    ownDiscovery.method = nil
    listening.take()?.listener.close()
    radio.revisePolicy { $0.lowEnergy = .down }
    async let advertStopped: Void = advert.stop()
    await radio.leave(self)
    await advertStopped
  }

  private var usualPSM: UInt8 { running?.uuid.usualPSM ?? LEAddress.psms.lowerBound }

  private nonisolated static func device(in address: String) -> BluetoothAddress? {
    LEAddress(address, usualPSM: LEAddress.psms.lowerBound)?.device
  }

  private func reconcile() {
    guard let running else { return }
    var next = listen()
    if listening == nil { links.forgetDeaths() }
    if (listening == nil) != (ownDiscovery.method == nil) {
      ownDiscovery.method = listening.map { _ in
        BluetoothDiscovery.Method(filter: Self.filter, pattern: .lowEnergy) { self.read($0) }
      }
    }
    running.advert.wish = (links.isReplacedByRFCOMM ? nil : listening).flatMap { listening in
      ownDiscovery.presence.advertisedName.map { name in
        Advert.Wish(
          adapter: listening.adapter.identity, data: AdvertData(psm: listening.psm, id: running.id, name: name),
          isDoubled: radio.condition.adapter?.needsSecondAdvert == true)
      }
    }
    let problem = running.advert.problem
    let pause = links.isReplacedByRFCOMM ? "not advertising while RFCOMM stands in for an LE link that kept dying" : nil
    ownDiscovery.advertProblem = problem ?? pause
    if running.advert.wish != nil, problem == nil { next.detail = next.detail.map { "\($0), advertising" } }
    radio.revisePolicy { $0.lowEnergy = listening == nil ? .down : problem == nil ? .whole : .unadvertised }

    let isScanning = ownDiscovery.isScanning
    guard next != status || links.policy.withLock({ $0.isScanning }) != isScanning else { return }
    links.policy.withLock { $0.isScanning = isScanning }
    status = next
    running.report(.status(next))
  }

  private func listen() -> TransportStatus {
    if radio.condition.adapter?.identity != listening?.adapter.identity { listening.take()?.listener.close() }
    let adapter: Adapter
    switch radio.condition {
    case .down(let status): return status
    case .ready(let ready): adapter = ready
    }
    guard adapter.hasLowEnergy else {
      return TransportStatus(.unavailable, reason: "this adapter has no Low Energy", interface: adapter.name)
    }
    do throws(SystemError) {
      let psm = if let listening { listening.psm } else { try openListener(on: adapter) }
      let address = LEAddress(device: adapter.address, psm: psm).text(usualPSM: usualPSM)
      return TransportStatus(.up, interface: adapter.name, detail: address, addresses: [address])
    } catch {
      let reason = "cannot listen for LE channels (\(error.reason.lowercased()))"
      return TransportStatus(
        .unavailable, reason: error.number == EAFNOSUPPORT ? AdapterCondition.noKernelSupport : reason)
    }
  }

  private func openListener(on adapter: Adapter) throws(SystemError) -> UInt8 {
    let (descriptor, psm) = try LESockets.bind(on: adapter.address, preferring: usualPSM)
    let listener = try Listener(owning: descriptor) { accepted in
      BusActor.enqueue { self.accept(accepted, on: adapter) }
    }
    listening = Listening(adapter: adapter, psm: psm, listener: listener)
    return psm
  }

  private func accept(_ descriptor: Int32, on adapter: Adapter) {
    guard let running, let caller = LESockets.caller(on: descriptor, usualPSM: usualPSM) else {
      close(descriptor)
      return
    }
    ownDiscovery.expect(caller.text(usualPSM: usualPSM))
    running.report(.accepted(link((descriptor, nil), to: caller, on: adapter)))
  }

  private func link(_ opened: LEDialler.Opened, to address: LEAddress, on adapter: Adapter) -> BluetoothLink {
    // BlueZ announces no new connection to a device that has a classic one, and yet it has ended our advert.
    running?.advert.renew()
    let details = LinkDetails(address: address.text(usualPSM: usualPSM), interface: adapter.name)
    return links.adopt(opened.channel, to: address.device, details: details, server: opened.server, on: adapter)
  }

  private func read(_ event: ScanEvent) -> [Sighting] {
    if case .roundEnded(let length, wasSkipped: false) = event {
      let advertisers = ownDiscovery.sightings.addresses.compactMap(Self.device)
      radio.revisePolicy { $0.noteLowEnergyRound(of: length, hearing: advertisers) }
    }
    guard case .advertised(let device) = event, let uuid = running?.uuid,
      let data = device.serviceData[uuid.text].flatMap(AdvertData.init)
    else { return [] }
    links.noteAdvert(from: device.address)
    radio.revisePolicy { $0.noteAdvert(from: device.address) }
    let address = LEAddress(device: device.address, psm: data.psm, isRandom: device.hasRandomAddress)
    return [Sighting(address: address.text(usualPSM: usualPSM), idPrefix: data.idPrefix, nameHash: data.nameHash)]
  }
}
