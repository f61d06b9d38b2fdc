import ChatControl
import ChatPlatform
import EarshotLinux
import Glibc

/// Starts a profile's service on demand. Any number of commands may try at once: the service's lock picks one.
struct ServiceLauncher {
  static let unreachable: Failure = Failure(
    .failed, "the service runs but cannot be reached; run `earshot stop`, then try again")
  private static let mostStarts: Int = 3
  let profile: UserProfile
  /// The command's own.
  var timeout: Double?

  func connect() throws -> ControlClient {
    let deadline = ContinuousClock.now + .seconds(ControlClient.patience(for: timeout))
    var starts = 0
    while ContinuousClock.now < deadline {
      if let client = try ControlClient.connect(dataFolder: profile.dataFolder, timeout: timeout) {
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
        // A service that fails under systemd tells only the journal why, so the next try is our own.
        if starts > 0 || !startThroughSystemd(by: deadline) { try start(by: deadline) }
        starts += 1
      }
    }
    throw Self.unreachable
  }

  /// Returns whether the unit's service has come as far as taking the lock.
  private func startThroughSystemd(by deadline: ContinuousClock.Instant) -> Bool {
    let unit = SystemdUnit(of: profile)
    guard unit.isEnabled, unit.start() else { return false }
    while !ServiceLock.isHeld(in: profile.dataFolder) {
      guard ContinuousClock.now < deadline, unit.isActive else { return false }
      usleep(5000)
    }
    return true
  }

  /// The service closes its standard error once it listens, so whatever comes through it is why it could not.
  private func start(by deadline: ContinuousClock.Instant) throws {
    let (child, errors) = try spawn()
    defer { close(errors) }
    var complaint = LineBuffer(limit: .max)
    repeat {
      guard !waitUntilReadable([errors], seconds: max((deadline - .now) / .seconds(1), 0)).isEmpty else {
        throw Failure(.failed, "the service has not started in time; try again, or run `earshot daemon` to see why")
      }
    } while complaint.fill(from: errors) > 0
    let text = String(decoding: complaint.takeRest(), as: UTF8.self).trimmed
    guard !text.isEmpty else { return }
    // The dynamic loader also writes here, with warnings that stop nothing.
    guard try ControlClient.connect(dataFolder: profile.dataFolder) == nil, let status = Subprocess.wait(for: child),
      status != 0
    else { return }
    let kind: Failure.Kind = status >> 8 == Failure.Kind.usage.rawValue ? .usage : .failed
    throw Failure(kind, "the service cannot start: \(text.trimmingPrefix("earshot: "))")
  }

  private func spawn() throws -> (pid_t, Int32) {
    let words = ["daemon", "--detached"] + (profile.name.map { ["--profile", $0] } ?? [])
    do {
      return try Subprocess.spawn(Subprocess.ownExecutable, words, piped: 2)
    } catch {
      throw Failure(.failed, "cannot start the service: \(error.reason); run `earshot daemon` in another terminal")
    }
  }
}
