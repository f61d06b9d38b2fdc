import ChatService

enum DaemonCommand {
  private static let detached: Option = Option(
    name: "detached", summary: "Log only to the file, not to standard error too")

  static let command: Command = Command(
    name: "daemon", summary: "Run the service in the foreground", options: [detached],
    details: "Other commands start it by themselves. SIGTERM or Ctrl-C ends it cleanly.", run: run)

  private static func run(_ invocation: Invocation) async throws {
    let profile = try invocation.profile()
    let isDetached = invocation.has(detached)
    if isDetached { Daemon.closeInheritedDescriptors() }
    try await Daemon.run(profile: profile, isDetached: isDetached)
  }
}
