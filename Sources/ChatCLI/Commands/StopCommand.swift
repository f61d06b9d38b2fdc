import ChatControl
import Glibc

enum StopCommand {
  static let command: Command = Command(
    name: "stop", summary: "Stop the background service",
    details: "It returns when the service has gone. Queued messages wait for the next start.", run: run)

  private static func run(_ invocation: Invocation) throws {
    let folder = try invocation.profile().dataFolder
    let deadline = ContinuousClock.now + .seconds(ControlClient.timeout)
    var wasRunning = false
    while ServiceLock.isHeld(in: folder) {
      guard ContinuousClock.now < deadline else {
        throw Failure(.failed, "the service does not stop; end the `earshot daemon` process with kill")
      }
      if !wasRunning, let service = try ControlClient.connect(dataFolder: folder) {
        wasRunning = true
        _ = try? service.ask(.stop)
        // The connection lasts as long as the process, and a service that starts after it is not ours to wait for.
        if !waitUntilReadable([service.descriptor], seconds: ControlClient.timeout).isEmpty { break }
      }
      usleep(5000)
    }
    try invocation.report(
      ["stopped": wasRunning], or: wasRunning ? "Stopped the service." : "The service is not running.")
  }
}
