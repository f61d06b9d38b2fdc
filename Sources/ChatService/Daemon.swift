import ChatControl
import ChatCore
import ChatPlatform
import Earshot
import EarshotLinux
import Glibc

/// The service as a process: its lock, its files, its socket and its end.
@MainActor
package enum Daemon {
  /// A daemon that never answers, such as a stuck BlueZ, must not keep us alive. This leaves time to say goodbye to
  /// peers and to send the daemons our last calls, which take effect whether or not we wait for the answers.
  private static let longestStop: Duration = Timings.shutdownGrace + .milliseconds(500)

  private static var kernelRelease: String {
    String(decoding: (try? Files.read("/proc/sys/kernel/osrelease")) ?? [], as: UTF8.self).trimmed
  }

  /// Call this before anything is opened. A pipe inherited from a script would keep that script waiting.
  nonisolated package static func closeInheritedDescriptors() {
    let descriptors = ((try? Files.list("/proc/self/fd")) ?? []).compactMap { Int32($0) }
    // What is close-on-exec was opened by this process.
    for descriptor in descriptors where descriptor > 2 && fcntl(descriptor, F_GETFD) == 0 { close(descriptor) }
  }

  /// Returns when the service has been told to stop. Once it listens, a detached one lets go of standard error.
  package static func run(profile: UserProfile, isDetached: Bool) async throws {
    Allocator.tune()
    _ = chdir("/")
    try profile.prepareDataFolder()
    guard let lock = try explained("lock \(profile.dataFolder)", { try ServiceLock.acquire(in: profile.dataFolder) })
    else {
      if isDetached { return }
      throw Failure(.failed, "the service is already running; `earshot stop` ends it")
    }
    defer { withExtendedLifetime(lock) {} }
    let log = Log(isDetached: isDetached)
    let service = try makeService(for: profile, log: log)
    let stopRequest = service.requests.stopRequest
    try Termination.observe { stopRequest.fulfil(()) }
    let watcher = SettingsWatcher(profile: profile, log: log) { await service.requests.network.followEdit() }
    defer { withExtendedLifetime(watcher) {} }
    try await service.start()
    let server = try explained("set up the control socket") {
      try ControlServer(dataFolder: profile.dataFolder, lock: lock, requests: service.requests, log: log)
    }
    log.open(at: profile.logPath)
    log.write("Earshot \(Control.release) is running as process \(getpid()), on Linux \(kernelRelease)")

    try await stopRequest.value()
    server.close()
    let stopped = Promise<Void>()
    Task {
      await service.stop()
      stopped.fulfil(())
    }
    let isClean = try await stopped.value(within: longestStop, on: Reactor.shared) != nil
    log.write(isClean ? "stopped" : "stopped without waiting any longer for the transports", isClean ? .info : .warning)
  }

  private static func makeService(for profile: UserProfile, log: Log) throws -> Service {
    let name = try DisplayName(SettingsFile(of: profile).load().name)
    try profile.checkNothingIsLost()
    let database = try Database.openForWriting(at: profile.databasePath)
    let identity = try Identity.stored(at: profile.identityPath)
    let node = Node(name: name, serviceType: try ServiceType("earshot"), identity: identity, transports: [])
    return try Service(
      node: node, wiFi: DirectWiFi(node, policy: .never), cryptography: IdentityCryptography(identity: identity),
      sources: TransportSource.standard,
      database: database, profile: profile, log: log)
  }

  private static func explained<Value>(_ action: String, _ body: () throws -> Value) throws -> Value {
    do {
      return try body()
    } catch let error as SystemError {
      throw Failure(.failed, "cannot \(action): \(error.reason); check the data folder's permissions and free space")
    }
  }
}
