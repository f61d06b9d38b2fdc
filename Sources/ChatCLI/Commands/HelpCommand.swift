enum HelpCommand {
  static let command: Command = Command(
    name: "help", summary: "List the commands, or explain one", operands: [.optional("COMMAND")],
    examples: ["earshot help send"], run: run)

  /// Nil lists them all.
  static func show(_ command: Command?, for invocation: Invocation) throws {
    guard let command else { return try invocation.report(.array(Command.all.map(json)), or: overview) }
    var sections = ["Usage: \(command.synopsis)", "\(command.summary).", command.details]
    sections.append("Options:\n" + table(of: command.options + Option.global))
    if !command.examples.isEmpty { sections.append((["Examples:"] + command.examples).joined(separator: "\n  ")) }
    try invocation.report(json(for: command), or: sections.filter { !$0.isEmpty }.joined(separator: "\n\n"))
  }

  private static func run(_ invocation: Invocation) throws {
    try show(invocation.operands.first.map { try Invocation.command(named: $0) }, for: invocation)
  }

  private static var overview: String {
    """
    Earshot: chat with people nearby, over Bluetooth and Wi-Fi.

    Usage: earshot [COMMAND] [OPTION...]

    Commands:
    \(Format.table(Command.all.map { [$0.name, $0.summary] }, indent: "  "))

    Options:
    \(table(of: Option.global))

    PEER and TO are a name in any letter case, an ID or its start, or name@id.
    Exit codes: 0 done, 1 failed, 2 wrong usage or name, 3 refused, 4 timed out.
    """
  }

  private static func table(of options: [Option]) -> String {
    Format.table(options.map { [$0.synopsis, $0.summary] }, indent: "  ")
  }

  private static func json(for command: Command) -> JSON {
    ["name": JSON(command.name), "usage": JSON(command.synopsis), "summary": JSON(command.summary)]
  }
}
