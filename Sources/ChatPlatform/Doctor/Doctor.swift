import Earshot
import EarshotLinux

/// Checks this machine on behalf of one profile. It needs no service, starts none and mends nothing.
package struct Doctor: Sendable {
  /// All that may hang is asked at the same time, and given this long.
  private static let timeout: Duration = .seconds(2)

  /// A check is left out if the settings make it pointless, or another fault prevents it.
  package private(set) var findings: [Finding] = []
  /// The kinds of link over which another machine could be reached.
  package private(set) var usableKinds: [KindRef] = []

  package init(examining profile: UserProfile) async {
    var settings = profile.defaultSettings
    do {
      settings = try SettingsFile(of: profile).load()
      findings.append(Finding("settings", "transports \(settings[.transports]), adapter \(settings[.adapter])"))
    } catch {
      findings.append(Finding("settings", reason: "\(error)"))
    }
    let adapter = settings.adapter
    async let pendingData = Self.limited { DataFolderCheck.run(for: profile) }
    async let pendingService = Self.limited { ServiceCheck(dataFolder: profile.dataFolder) }
    async let pendingBluetooth = BluetoothCheckup.run(adapter: adapter, timeout: Self.timeout)
    async let pendingAvahi = NetworkCheckup.avahi(timeout: Self.timeout)
    let wantsDirect = settings.directWiFi != .never
    async let pendingDirect = wantsDirect ? DirectWiFiCheck.run(timeout: Self.timeout) : nil
    let (service, bluetooth, avahi) = await (pendingService ?? .mute, pendingBluetooth, pendingAvahi)
    let data = await pendingData ?? DataFolderCheck.stuck(profile)
    let damage = data.isOK ? try? await runBlocking { DataFolderCheck.damage(in: profile) } : nil
    findings += [damage ?? data, service.finding] + service.faults
    // A running service keeps the settings that it had.
    let canRun = service.status == nil ? findings.allSatisfy(\.isOK) : findings.dropFirst().allSatisfy(\.isOK)
    findings.append(bluetooth.bus)

    let wanted = [LinkKind.tcp, .rfcomm, .le].filter { settings.transports.contains($0.name) }
    var usable = wanted.filter { $0.medium == .bluetooth }
    if !usable.isEmpty { add(bluetooth.findings, for: usable, in: service) }
    usable.removeAll { !($0 == .rfcomm ? bluetooth.allowsRFCOMM : bluetooth.allowsLowEnergy) }
    if wanted.contains(.tcp) {
      let (interfaces, port) = (NetworkCheckup.interfaces(), service.port(preferring: settings.port))
      add([interfaces, port.finding, bluetooth.bus.isOK ? avahi : nil].compactMap(\.self), for: [.tcp], in: service)
      if interfaces.isOK, port.isOpen { usable.insert(.tcp, at: 0) }
    }
    if let direct = await pendingDirect, bluetooth.bus.isOK { findings.append(direct) }
    let down = service.transports.filter { $0.state != TransportStatus.State.up.rawValue }.map(\.kind.name)
    usableKinds = canRun ? usable.filter { !down.contains($0.name) }.map(KindRef.init) : []
  }

  /// Where the machine looks sound, the service may know better, as when another user's has taken Bluetooth.
  private mutating func add(_ checked: [Finding], for kinds: [LinkKind], in service: ServiceCheck) {
    let isSound = (checked + findings.filter { $0.check == "dbus" }).allSatisfy(\.isOK)
    findings += checked
    for transport in service.transports where isSound && kinds.contains(where: { $0.name == transport.kind.name }) {
      guard let reason = transport.reason else { continue }
      findings.append(Finding("\(transport.kind.name)-transport", reason: reason))
    }
  }

  private static func limited<Value: Sendable>(_ work: @escaping @Sendable () -> Value) async -> Value? {
    let result = Promise<Value>()
    startThread { result.fulfil(work()) }
    return try? await result.value(within: timeout, on: Reactor.shared)
  }
}
