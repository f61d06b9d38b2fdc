import ChatControl
import ChatPlatform
import ChatStore
import EarshotLinux

enum CompletionCommand {
  static let command: Command = Command(
    name: "completion", summary: "Print the completion script for a shell",
    operands: [.required("bash|zsh|fish"), .hidden], details: "An installed Earshot has them in place already.",
    examples: ["source <(earshot completion bash)", "earshot completion fish"], run: run)

  private static func run(_ invocation: Invocation) throws {
    if invocation.operands[0] == "words" {
      let found = Completion(names: names).candidates(for: Array(invocation.operands.dropFirst()))
      return try Console.print(found.map { "\($0)\n" }.joined(), terminator: "")
    }
    guard let script = Completion.scripts[invocation.operands[0]] else {
      throw Failure(.usage, "there is no completion for \"\(invocation.operands[0])\"; name bash, zsh or fish")
    }
    try invocation.report(["script": script], or: script)
  }

  /// Pressing Tab starts no service.
  private static func names(of profileName: String?) -> [String] {
    guard let profile = try? UserProfile(name: profileName ?? Environment.variable("EARSHOT_PROFILE")) else {
      return []
    }
    if case .overview(let overview)? = try? ControlClient.connect(dataFolder: profile.dataFolder)?.ask(.overview) {
      return overview.names
    }
    let stored = try? Database.openForReading(at: profile.databasePath).map { try $0.conversations.all() }
    return (stored ?? []).map { $0.conversation.title }
  }
}
