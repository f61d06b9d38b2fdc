/// One row of the table that drives parsing and help.
struct Command: Sendable {
  let name: String
  let summary: String
  var operands: [Operand] = []
  var options: [Option] = []
  /// Further lines of help.
  var details: String = ""
  var examples: [String] = []
  let run: @MainActor (Invocation) async throws -> Void

  /// In the order in which help lists them.
  static let groups: [(title: String, commands: [Command])] = [
    (
      "Chat",
      [
        ChatCommand.command, SendCommand.command, CorrectionCommands.edit, CorrectionCommands.delete,
        CorrectionCommands.react, InboxCommand.command, OutboxCommand.command, HistoryCommand.command,
        HistoryCommand.searchCommand, WatchCommand.command, MuteCommand.command, MuteCommand.unmuteCommand,
        RoomCommand.command, CardCommand.command,
      ]
    ),
    (
      "People",
      [
        PeersCommand.command, InviteCommand.command, AcceptCommand.command, AcceptCommand.declineCommand,
        LeaveCommand.command, LeaveCommand.forgetCommand, AliasCommand.command, BlockCommand.command,
        BlockCommand.unblockCommand, GuestCommand.command,
      ]
    ), ("Files", [SendFileCommand.command, FilesCommand.command, PipeCommand.command]),
    (
      "Links",
      [
        LinksCommand.command, PingCommand.command, ConnectCommand.command, DirectCommand.command, DoctorCommand.command,
        LogCommand.command,
      ]
    ),
    (
      "The service",
      [
        StatusCommand.command, ConfigCommand.command, AutostartCommand.command, DaemonCommand.command,
        StopCommand.command, NewIdentityCommand.command, CompletionCommand.command, HelpCommand.command,
      ]
    ),
  ]
  static let all: [Command] = groups.flatMap(\.commands)

  /// What help calls the word at this position.
  func operand(at index: Int) -> String? {
    guard index >= 0 else { return nil }
    return switch operands.indices.contains(index) ? operands[index] : operands.last {
    case .required(let name), .optional(let name): index < operands.count ? name : nil
    case .any(let name): name
    default: nil
    }
  }

  var synopsis: String {
    (["earshot", name] + operands.compactMap(\.synopsis) + options.map { "[\($0.synopsis)]" }).joined(separator: " ")
  }
}

/// A word that a command takes by position.
enum Operand: Sendable {
  case required(String)
  case optional(String)
  case any(String)
  /// Any further words, which only our own scripts pass.
  case hidden

  var synopsis: String? {
    switch self {
    case .required(let name): name
    case .optional(let name): "[\(name)]"
    case .any(let name): "[\(name)...]"
    case .hidden: nil
    }
  }
}

/// A flag, with or without a value.
struct Option: Hashable, Sendable {
  let name: String
  /// What help calls the value; nil if there is none.
  var value: String?
  let summary: String

  static let json: Option = Option(name: "json", summary: "Print JSON, for scripts")
  static let profile: Option = Option(
    name: "profile", value: "NAME", summary: "Use a separate identity (or set EARSHOT_PROFILE)")
  static let help: Option = Option(name: "help", summary: "Explain the command")
  static let version: Option = Option(name: "version", summary: "Print the version")
  static let global: [Option] = [json, profile, help, version]

  var synopsis: String { value.map { "--\(name) \($0)" } ?? "--\(name)" }
}
