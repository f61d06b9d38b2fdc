import ChatControl
import ChatPlatform
import Glibc

/// Ends a profile's service in whatever state it is: by asking, then by a signal, and at last by force.
struct ServiceStopper {
  /// A service that works has gone well within this.
  private static let patience: Duration = .seconds(3)

  let profile: UserProfile

  /// Returns whether one was running. What it had stored is safe however it ends.
  func stop() throws -> Bool {
    let folder = profile.dataFolder
    guard ServiceLock.isHeld(in: folder) else { return false }
    // A service that starts after this one is not ours to end.
    let process = ServiceLock.holder(in: folder)
    var service: ControlClient?
    func hasGone() -> Bool {
      if service == nil, let reached = try? ControlClient.connect(dataFolder: folder) {
        service = reached
        try? reached.send(.stop)
      }
      // The connection lasts as long as the process, and the lock may last a moment longer.
      if let service, (try? service.receiveIfWaiting() == nil) != nil { return false }
      return !ServiceLock.isHeld(in: folder) || ServiceLock.holder(in: folder).map { $0 != process } == true
    }
    if wait(until: hasGone) { return true }
    // systemd would start a killed service again.
    SystemdUnit(of: profile).beginStopping()
    for signals in [[SIGTERM, SIGCONT], [SIGKILL]] {
      guard let process, ServiceLock.holder(in: folder) == process else { break }
      for number in signals { kill(process, number) }
      if wait(until: hasGone) { return true }
    }
    guard !hasGone() else { return true }
    let which = process.map { "process \($0) does not end" } ?? "its process cannot be seen from here"
    throw Failure(
      .failed, "the service does not stop, as \(which); check the disk of \(folder), or end it where it runs")
  }

  private func wait(until isDone: () -> Bool) -> Bool {
    let deadline = ContinuousClock.now + Self.patience
    while !isDone() {
      guard ContinuousClock.now < deadline else { return false }
      usleep(5000)
    }
    return true
  }
}
