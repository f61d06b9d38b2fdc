import ChatControl
import Glibc

enum StatusCommand {
  private static let timeout: Double = 4

  static let command: Command = Command(
    name: "status", summary: "Show who you are, and whether the service runs",
    details: "Exits with 1 if the service is not running.", run: run)

  private static func run(_ invocation: Invocation) throws {
    let service = try connect(to: invocation.profile().dataFolder)
    if try service.isOutdated() { Console.note(ControlClient.outdatedNotice) }
    guard case .status(let status) = try service.ask(.status) else { throw Failure.unexpectedReply }
    let faults = status.faults?.map(\.reason) ?? []
    let rows = [
      ["Name", status.name], ["ID", status.id], ["Visible", status.isVisible ? "yes" : "no"],
      ["Port", status.port.map(String.init) ?? "-"], ["Service", "version \(status.version), process \(status.pid)"],
    ]
    try invocation.report(
      [
        "id": status.id, "name": status.name, "visible": status.isVisible, "pid": Int(status.pid),
        "port": status.port.map(Int.init), "version": status.version, "faults": faults,
      ], or: Format.table(rows + faults.map { ["Fault", $0] }))
  }

  private static func connect(to folder: String) throws -> ControlClient {
    let deadline = ContinuousClock.now + .seconds(timeout)
    while ServiceLock.isHeld(in: folder) {
      if let service = try ControlClient.connect(dataFolder: folder, timeout: timeout) { return service }
      // It may be starting, or moving its socket.
      guard ContinuousClock.now < deadline else { throw ServiceLauncher.unreachable }
      usleep(5000)
    }
    throw Failure(.failed, "the service is not running; `earshot peers` starts it")
  }
}
