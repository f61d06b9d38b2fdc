import ChatControl
import Glibc

enum StopCommand {
  static let command: Command = Command(
    name: "stop", summary: "Stop the background service",
    details:
      "It returns when the service has gone, and ends one that does not answer by force. Queued messages wait for the next start.",
    run: run)

  private static func run(_ invocation: Invocation) throws {
    let wasRunning = try ServiceStopper(profile: invocation.profile()).stop()
    try invocation.report(
      ["stopped": wasRunning], or: wasRunning ? "Stopped the service." : "The service is not running.")
  }
}
