import ChatPlatform
import Earshot
import Glibc

/// How to make the transport of one kind. A transport runs once, so switching it on again makes a new one.
struct TransportSource: Sendable {
  let kind: LinkKind
  let make: @Sendable (Settings, Bluetooth) -> any Transport

  static let standard: [TransportSource] = [
    TransportSource(kind: .tcp) { settings, _ in TCPTransport(port: settings.port) },
    TransportSource(kind: .rfcomm) { _, bluetooth in bluetooth.rfcomm() },
    TransportSource(kind: .le) { _, bluetooth in bluetooth.lowEnergy() },
  ]
}

/// Makes the node follow the settings.
@MainActor
final class NetworkSettings {
  private let loop: Loop
  private let advertiser: Advertiser
  private let wiFi: DirectWiFi
  private let sources: [TransportSource]
  private let file: SettingsFile
  /// One for all Bluetooth transports, so that they agree on the adapter and take turns to scan.
  private var bluetooth: Bluetooth
  private var running: [String: any Transport] = [:]
  private var latestChange: Task<Void, Never>?
  private var isAdvertising: Bool = false

  init(loop: Loop, advertiser: Advertiser, wiFi: DirectWiFi, sources: [TransportSource], file: SettingsFile) {
    (self.loop, self.advertiser, self.wiFi, self.sources, self.file) = (loop, advertiser, wiFi, sources, file)
    bluetooth = Bluetooth(adapter: loop.core.settings.adapter)
  }

  private var node: Node { loop.connections.node }
  private var settings: Settings { loop.core.settings }

  func reload() async throws {
    let new = try file.load()
    guard new != settings else { return await latestChange?.value ?? () }
    if new.port != settings.port { running[LinkKind.tcp.name] = nil }
    if new.adapter != settings.adapter {
      bluetooth = Bluetooth(adapter: new.adapter)
      running = running.filter { $0.value.kind.medium != .bluetooth }
    }
    loop.post(.settings(new))
    try await apply()
  }

  /// A faulty file changes nothing.
  func followEdit() async {
    do { try await reload() } catch { loop.notice("The settings stay as they were: \(error).", .warning) }
  }

  func apply() async throws {
    loop.log.level = settings.logLevel
    node.name = try DisplayName(settings.name)
    node.preference = settings.preference
    node.relaysForMembers = settings.relays
    wiFi.policy = settings.directWiFi
    if settings.isVisible != isAdvertising {
      if settings.isVisible { try advertiser.start() } else { advertiser.stop() }
      isAdvertising = settings.isVisible
    }
    for source in sources {
      let name = source.kind.name
      running[name] = settings.transports.contains(name) ? running[name] ?? source.make(settings, bluetooth) : nil
    }
    let transports = sources.compactMap { running[$0.kind.name] }
    latestChange = Task { [previous = latestChange] in
      await previous?.value
      await node.setTransports(transports)
    }
    await latestChange?.value
  }

  var status: ServiceStatus {
    var status = ServiceStatus(
      id: node.id.description, name: settings.name, isVisible: settings.isVisible, pid: getpid(),
      port: (running[LinkKind.tcp.name] as? TCPTransport)?.port)
    status.faults = faults
    return status
  }

  private var faults: [ServiceFault] {
    (loop.core.database.checkFiles().map { [ServiceFault(check: "storage", reason: "\($0)")] } ?? [])
      + node.identityClashes.prefix(1).map { .identityClash(at: $0.text) }
  }

  /// Every transport of this release, also those that are switched off.
  var transports: [TransportSummary] {
    let reports = node.transports
    return sources.map { source in
      guard let status = reports.first(where: { $0.kind.name == source.kind.name })?.status else {
        let wanted = (settings.transports + [source.kind.name]).joined(separator: ",")
        let reason = "switched off; `earshot config transports \(wanted)` switches it on"
        return TransportSummary(kind: KindRef(source.kind), state: TransportStatus.State.off.rawValue, reason: reason)
      }
      var summary = TransportSummary(kind: KindRef(source.kind), state: status.state.rawValue, reason: status.reason)
      (summary.interface, summary.detail, summary.isStarting) = (status.interface, status.detail, status.isStarting)
      return summary
    }
  }

  var whyNobodyIsFound: [String] {
    let faults = transports.compactMap { transport in transport.reason.map { "\(transport.kind.title): \($0)" } }
    let hidden = settings.isVisible ? [] : ["You are hidden; `earshot config visible true` lets others see you"]
    return [
      "Others must run Earshot, be visible, and be close by or on this network; `earshot guest open` lets a phone in"
    ] + faults + hidden
      + self.faults.map { $0.reason.prefix(1).uppercased() + $0.reason.dropFirst() }
  }
}
