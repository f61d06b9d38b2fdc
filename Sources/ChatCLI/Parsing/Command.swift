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

  static let all: [Command] = [
    ChatCommand.command, PeersCommand.command, InviteCommand.command, AcceptCommand.command, DeclineCommand.command,
    LeaveCommand.command, SendCommand.command, SendFileCommand.command, FilesCommand.command, PipeCommand.command,
    WatchCommand.command, HistoryCommand.command, LinksCommand.command,
    PingCommand.command, DoctorCommand.command, LogCommand.command, ConnectCommand.command, StatusCommand.command,
    ConfigCommand.command, DaemonCommand.command,
    StopCommand.command, HelpCommand.command,
  ]

  var synopsis: String {
    (["earshot", name] + operands.map(\.synopsis) + options.map { "[\($0.synopsis)]" }).joined(separator: " ")
  }
}

/// A word that a command takes by position.
enum Operand: Sendable {
  case required(String)
  case optional(String)
  case any(String)

  var synopsis: String {
    switch self {
    case .required(let name): name
    case .optional(let name): "[\(name)]"
    case .any(let name): "[\(name)...]"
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
