import ChatControl
import ChatStore
import EarshotCore
import EarshotLinux
import Glibc

/// Starts a profile's service on demand. Any number of commands may try at once: the service's lock picks one.
struct ServiceLauncher {
  private static let patience: Duration = .seconds(30)
  private static let mostStarts: Int = 3
  /// POSIX_SPAWN_SETSID, which Swift does not import.
  private static let newSession: Int32 = 0x80
  let profile: UserProfile

  func connect() throws -> ControlClient {
    let deadline = ContinuousClock.now + Self.patience
    var starts = 0
    while ContinuousClock.now < deadline {
      if let client = try ControlClient.connect(dataFolder: profile.dataFolder) {
        if starts > 0 { Console.note("Started the background service; `earshot stop` ends it.") }
        return client
      }
      if ServiceLock.isHeld(in: profile.dataFolder) {
        // Another command's service is on its way up, or an old one on its way out.
        usleep(5000)
      } else {
        guard starts < Self.mostStarts else {
          throw Failure(.failed, "the service ends as soon as it starts; run `earshot daemon` to see why")
        }
        try start()
        starts += 1
      }
    }
    throw Failure(
      .failed,
      "a service holds \(profile.dataFolder) but cannot be reached; end the `earshot daemon` process, and retry")
  }

  /// The service closes its standard error once it listens, so whatever comes through it is why it could not.
  private func start() throws {
    var ends: [Int32] = [0, 0]
    try systemCall("pipe") { pipe(&ends) }
    defer { close(ends[0]) }
    let process = Result { try spawn(standardError: ends[1]) }
    close(ends[1])
    let child = try process.get()
    var complaint = LineBuffer(limit: .max)
    repeat {
      guard !waitUntilReadable([ends[0]], seconds: Double(Self.patience.wholeSeconds)).isEmpty else {
        throw Failure(.failed, "the service is stuck starting; run `earshot daemon` to see why")
      }
    } while complaint.fill(from: ends[0]) > 0
    let text = String(decoding: complaint.takeRest(), as: UTF8.self).trimmed
    guard !text.isEmpty else { return }
    var status: Int32 = 0
    // The dynamic loader also writes here, with warnings that stop nothing.
    guard try ControlClient.connect(dataFolder: profile.dataFolder) == nil, waitpid(child, &status, 0) == child,
      status != 0
    else { return }
    let kind: Failure.Kind = status >> 8 == Failure.Kind.usage.rawValue ? .usage : .failed
    throw Failure(kind, "the service cannot start: \(text.trimmingPrefix("earshot: "))")
  }

  private func spawn(standardError: Int32) throws -> pid_t {
    var actions = posix_spawn_file_actions_t()
    var attributes = posix_spawnattr_t()
    posix_spawn_file_actions_init(&actions)
    posix_spawnattr_init(&attributes)
    let words = ["earshot", "daemon", "--detached"] + (profile.name.map { ["--profile", $0] } ?? [])
    let arguments = words.map { strdup($0) } + [nil]
    defer {
      posix_spawn_file_actions_destroy(&actions)
      posix_spawnattr_destroy(&attributes)
      for argument in arguments { free(argument) }
    }
    posix_spawn_file_actions_adddup2(&actions, standardError, 2)
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0)
    posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0)
    var noSignals = sigset_t()
    posix_spawnattr_setsigmask(&attributes, &noSignals)
    posix_spawnattr_setflags(&attributes, Int16(Self.newSession | POSIX_SPAWN_SETSIGMASK))
    var process: pid_t = 0
    let failure = posix_spawn(&process, Self.executable, &actions, &attributes, arguments, environ)
    guard failure == 0 else {
      let reason = SystemError("posix_spawn", number: failure).reason
      throw Failure(.failed, "cannot start the service: \(reason); run `earshot daemon` in another terminal")
    }
    return process
  }

  /// The real path, so that the process is listed as `earshot` rather than `exe`.
  static var executable: String {
    guard let path = realpath("/proc/self/exe", nil) else { return "/proc/self/exe" }
    defer { free(path) }
    return String(cString: path)
  }
}
