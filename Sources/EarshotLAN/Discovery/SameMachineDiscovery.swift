import EarshotCore
import EarshotLinux
import EarshotTransport

/// Finds the same user's other peers through the runtime folder. Its state belongs to the shared reactor's thread.
final class SameMachineDiscovery: Discovery, @unchecked Sendable {
  private static let repairPause: Duration = .seconds(2)

  private let port: @Sendable () -> UInt16?
  private let runtimeFolder: @Sendable () throws -> String
  private var client: (beacon: Beacon, report: @Sendable (DiscoveryEvent) -> Void)?
  private var presence: Presence = Presence()
  private var folder: AdvertFolder?
  private var reported: Set<AdvertFolder.Advert> = []
  private var repair: ScheduledAction?

  init(
    port: @escaping @Sendable () -> UInt16?,
    runtimeFolder: @escaping @Sendable () throws -> String = { try Environment.runtimeFolder() }
  ) {
    self.port = port
    self.runtimeFolder = runtimeFolder
  }

  func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void) {
    Reactor.shared.execute {
      self.client = (beacon, report)
      self.reconcile()
    }
  }

  func update(_ presence: Presence) {
    Reactor.shared.execute {
      let asksAgain = presence.search == .eager && self.presence.search != .eager
      self.presence = presence
      self.reconcile(repeatingSightings: asksAgain)
    }
  }

  func stop() async {
    await Reactor.shared.perform {
      self.repair?.cancel()
      self.client = nil
      self.folder = nil
    }
  }

  private func reconcile(repeatingSightings: Bool = false) {
    guard let (beacon, report) = client, repair == nil else { return }
    do {
      let folder = try self.folder ?? openFolder(for: beacon.serviceType)
      self.folder = folder
      guard folder.isIntact else { return startOverSoon() }
      if presence.advertisedName != nil, let port = port() {
        try folder.publish(id: beacon.id, port: port)
      } else {
        folder.withdraw()
      }
      let others: Set<AdvertFolder.Advert> =
        presence.search == .off ? [] : folder.liveAdverts().filter { $0.id != beacon.id || $0.port != port() }
      for port in Set(reported.map(\.port)).subtracting(others.map(\.port)) {
        report(.lost(address: Self.address(port)))
      }
      for advert in repeatingSightings ? others : others.subtracting(reported) {
        report(.sighted(Sighting(address: Self.address(advert.port), idPrefix: advert.id.bytes)))
      }
      reported = others
      report(.impaired(nil))
    } catch {
      let remedy = "check XDG_RUNTIME_DIR and `sysctl fs.inotify`"
      report(.impaired("peers on this machine cannot be found (\(error)): \(remedy)"))
      startOverSoon()
    }
  }

  private func openFolder(for serviceType: ServiceType) throws -> AdvertFolder {
    try AdvertFolder(path: "\(runtimeFolder())/nearby/\(serviceType)") { [weak self] in
      self?.folder?.takeChanges()
      self?.reconcile()
    }
  }

  /// Not at once, so that whoever is removing the folder can finish.
  private func startOverSoon() {
    folder = nil
    repair = Reactor.shared.schedule(after: Self.repairPause) {
      self.repair = nil
      self.reconcile()
    }
  }

  private static func address(_ port: UInt16) -> String { Endpoint(ip: .loopback, port: port).description }
}
