import ChatControl

enum StatusCommand {
  static let command: Command = Command(
    name: "status", summary: "Show who you are, and whether the service runs",
    details: "Exits with 1 if the service is not running.", run: run)

  private static func run(_ invocation: Invocation) throws {
    guard let service = try ControlClient.connect(dataFolder: invocation.profile().dataFolder) else {
      throw Failure(.failed, "the service is not running; `earshot peers` starts it")
    }
    if try service.isOutdated() { Console.note(ControlClient.outdatedNotice) }
    guard case .status(let status) = try service.ask(.status) else { throw Failure.unexpectedReply }
    let rows = [
      ["Name", status.name], ["ID", status.id], ["Visible", status.isVisible ? "yes" : "no"],
      ["Port", status.port.map(String.init) ?? "-"], ["Service", "version \(status.version), process \(status.pid)"],
    ]
    try invocation.report(
      [
        "id": status.id, "name": status.name, "visible": status.isVisible, "pid": Int(status.pid),
        "port": status.port.map(Int.init), "version": status.version,
      ], or: Format.table(rows))
  }
}
