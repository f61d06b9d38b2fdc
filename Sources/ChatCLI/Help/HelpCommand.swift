import ChatPlatform

enum HelpCommand {
  static let names: String =
    "PEER is a name in any letter case, an ID or its start, or name@id. TO is a PEER or a +ROOM."
  static let exitCodes: String = "0 done, 1 failed, 2 wrong usage or name, 3 refused, 4 timed out."
  private static let man: Option = Option(name: "man", summary: "Print the man page's source")
  private static let unit: Option = Option(
    name: "unit", value: "PATH", summary: "Print the systemd unit for an earshot at PATH")

  static let command: Command = Command(
    name: "help", summary: "List the commands, or explain one", operands: [.optional("COMMAND")],
    options: [man, unit], examples: ["earshot help send", "man -l <(earshot help --man)"], run: run)

  /// Nil lists them all.
  static func show(_ command: Command?, for invocation: Invocation) throws {
    guard let command else { return try invocation.report(Command.all.map(json), or: overview) }
    let details = command.details.lines.flatMap { Cells.wrapped(String($0), first: 79, then: 79) }
    var sections = ["Usage: \(command.synopsis)", "\(command.summary).", details.joined(separator: "\n")]
    sections.append("Options:\n" + table(of: command.options + Option.global))
    if !command.examples.isEmpty { sections.append((["Examples:"] + command.examples).joined(separator: "\n  ")) }
    try invocation.report(json(for: command), or: sections.filter { !$0.isEmpty }.joined(separator: "\n\n"))
  }

  private static func run(_ invocation: Invocation) throws {
    if invocation.has(man) { return try invocation.report(["roff": ManualPage.text], or: ManualPage.text) }
    if let text = invocation.text(unit).map({ SystemdUnit(installing: $0).text }) {
      return try invocation.report(["unit": text], or: text)
    }
    try show(invocation.operands.first.map { try Invocation.command(named: $0) }, for: invocation)
  }

  private static var overview: String {
    """
    Earshot: chat with people nearby, over Bluetooth and Wi-Fi.

    Usage: earshot [COMMAND] [OPTION...]

    \(Command.groups.map(table).joined(separator: "\n\n"))

    Options:
    \(table(of: Option.global))

    \(Cells.wrapped(names, first: 79, then: 79).joined(separator: "\n"))
    Exit codes: \(exitCodes)
    """
  }

  private static func table(of group: (title: String, commands: [Command])) -> String {
    "\(group.title):\n"
      + Format.table(
        group.commands.map { [Cells.padded($0.name, to: Command.all.map(\.name.count).max() ?? 0), $0.summary] },
        indent: "  ")
  }

  private static func table(of options: [Option]) -> String {
    Format.table(options.map { [$0.synopsis, $0.summary] }, indent: "  ")
  }

  private static func json(for command: Command) -> JSON {
    ["name": command.name, "usage": command.synopsis, "summary": command.summary]
  }
}
