import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// Keeps our service registered with BlueZ, which then listens for us and hands over links in both directions.
@BusActor
final class Profile {
  private struct WeakLink {
    let devicePath: String
    weak var link: BluetoothLink?
  }

  private static let retryPause: Duration = .seconds(2)
  private static var instances: Int = 0

  let uuid: ServiceUUID
  private(set) var status: TransportStatus = TransportStatus(.unavailable)
  private let radio: Radio
  private let path: String
  private lazy var reconciler: Reconciler = Reconciler { [weak self] in await self?.step() }
  private var onStatus: (TransportStatus) -> Void = { _ in }
  private var onLink: (BluetoothLink) -> Void = { $0.close() }
  private var isWanted: Bool = false
  /// The daemon that may hold a registration of ours, also after a call that timed out.
  private var registrar: String?
  private var listening: (adapter: Adapter.Identity, channel: UInt8)?
  private var problem: String?
  private var links: [WeakLink] = []

  init(uuid: ServiceUUID, radio: Radio) {
    self.uuid = uuid
    self.radio = radio
    Self.instances += 1
    path = "/earshot/profile\(Self.instances)"
  }

  /// A status is reported at once.
  func start(onStatus: @escaping (TransportStatus) -> Void, onLink: @escaping (BluetoothLink) -> Void) {
    self.onStatus = onStatus
    self.onLink = onLink
    isWanted = true
    radio.blueZ.bus.export(at: path) { self.answer($0) }
    radio.join(self) {
      self.publishStatus()
      self.reconciler.run()
    }
  }

  func stop() async {
    isWanted = false
    onStatus = { _ in }
    onLink = { $0.close() }
    reconciler.run()
    await reconciler.settle()
    radio.blueZ.bus.export(at: path, nil)
    await radio.leave(self)
  }

  private func publishStatus() {
    let next: TransportStatus
    switch radio.condition {
    case .down(let status):
      next = status
    case .ready(let adapter):
      if let listening, listening.adapter == adapter.identity {
        next = TransportStatus(
          .up, interface: adapter.name, detail: "\(adapter.address), channel \(listening.channel)",
          addresses: [adapter.address.description])
      } else {
        next = problem.map { TransportStatus(.unavailable, reason: $0) } ?? AdapterCondition.startingStatus
      }
    }
    guard next != status else { return }
    status = next
    onStatus(next)
  }

  private func step() async -> Duration? {
    let adapter = isWanted ? radio.condition.adapter?.identity : nil
    if adapter != nil, adapter == listening?.adapter { return nil }
    await unregister()
    problem = if let adapter { await register(on: adapter) } else { nil }
    publishStatus()
    // BlueZ does not announce that a UUID has become free.
    return problem == nil ? nil : Self.retryPause
  }

  /// Returns what went wrong.
  private func register(on adapter: Adapter.Identity) async -> String? {
    let channel: UInt8?
    do {
      channel = try RFCOMMSockets.freeChannel(on: adapter.address)
    } catch {
      if error.number == EAFNOSUPPORT { return AdapterCondition.noKernelSupport }
      return "the kernel offers no RFCOMM (\(error.reason.lowercased())); try `sudo modprobe rfcomm`"
    }
    guard let channel else { return "every RFCOMM channel is taken; close another program that uses Bluetooth" }
    // Asking for authentication would ask for a bond. TLS proves who is there.
    let options: [String: BusValue] = [
      "Name": .string("Earshot"), "Channel": .uint16(UInt16(channel)),
      "RequireAuthentication": .bool(false), "RequireAuthorization": .bool(false),
    ]
    do {
      registrar = adapter.daemon
      try await callManager(adapter.daemon, "RegisterProfile", [.string(uuid.text), .properties(options)])
      // Registering succeeds even if listening failed.
      guard try await radio.blueZ.property("UUIDs", of: adapter)?.asStrings?.contains(uuid.text) == true else {
        return "bluetoothd cannot listen on RFCOMM; \(SystemAdvice.current.log(of: .bluetooth)) says why"
      }
      listening = (adapter, channel)
      return nil
    } catch {
      guard error.name == "org.bluez.Error.NotPermitted" else { return AdapterCondition.reason(for: error) }
      registrar = nil
      return "another profile or user on this machine has this service's Bluetooth; stop that one, and this takes over"
    }
  }

  private func unregister() async {
    listening = nil
    guard let daemon = registrar.take(), daemon == radio.blueZ.owner else { return }
    try? await callManager(daemon, "UnregisterProfile", [])
  }

  private func callManager(_ daemon: String, _ member: String, _ arguments: [BusValue]) async throws(BusError) {
    try await radio.blueZ.bus.call(
      BusMessage(
        peer: daemon, path: "/org/bluez", interface: "org.bluez.ProfileManager1", member: member,
        arguments: [.objectPath(path)] + arguments))
  }

  private func answer(_ call: BusMessage) -> BusReply {
    guard call.peer == radio.blueZ.owner else {
      return .failure(BusError(BusError.accessDenied, "only bluetoothd may call this object"))
    }
    switch call.member {
    case "NewConnection":
      guard accept(call[1]?.asDescriptor, from: call[0]?.asString ?? "") else {
        return .failure(BusError("org.bluez.Error.Rejected", "this adapter is not in use"))
      }
    case "RequestDisconnection":
      for entry in links where entry.devicePath == call[0]?.asString { entry.link?.close() }
    case "Release":
      // bluetoothd is on its way out, which the radio is about to report.
      registrar = nil
    default:
      return .failure(BusError(BusError.unknownMethod, "no method \(call.member)"))
    }
    return .success([])
  }

  /// BlueZ listens on every adapter, not only the chosen one.
  private func accept(_ descriptor: BusDescriptor?, from devicePath: String) -> Bool {
    guard let adapter = radio.condition.adapter, let device = adapter.device(at: devicePath),
      let number = descriptor?.take()
    else { return false }
    let link = BluetoothLink(
      owning: number, details: LinkDetails(address: device.description, interface: adapter.name, drawsRoles: true),
      largestWrite: RFCOMMSockets.largestWrite, adapter: adapter, handle: RFCOMMSockets.handle(of: number),
      onClose: { [radio] _ in BusActor.enqueue { radio.noteClosed(.rfcomm, to: device) } })
    radio.noteOpened(.rfcomm, to: device)
    links = links.filter { $0.link != nil } + [WeakLink(devicePath: devicePath, link: link)]
    onLink(link)
    return true
  }
}
