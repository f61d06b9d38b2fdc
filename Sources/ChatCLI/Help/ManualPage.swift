import ChatModel

/// The man page, in roff.
enum ManualPage {
  static var text: String {
    let sections: [(String, [String])] = [
      ("NAME", [#"earshot \- chat with people nearby, over Bluetooth and Wi\-Fi"#]),
      ("SYNOPSIS", [".B earshot", "[COMMAND] [OPTION...]"]),
      ("DESCRIPTION", ["With no command, on a terminal, it opens the chat.", escaped(HelpCommand.names)]),
      ("OPTIONS", list(Option.global.map { ($0.synopsis, $0.summary) })), ("COMMANDS", Command.all.flatMap(section)),
      ("IN THE CHAT", list(SlashCommand.allCases.map { ($0.synopsis, $0.summary) } + ScreenKeys.all)),
      ("FILES", list(files)), ("EXIT STATUS", [escaped(HelpCommand.exitCodes)]),
    ]
    let head = [#".TH EARSHOT 1 "" "Earshot \#(Control.release)" "User Commands""#, ".nh", ".ad l"]
    return (head + sections.flatMap { [".SH \($0)"] + $1 }).joined(separator: "\n")
  }

  private static let files: [(String, String)] = [
    ("~/.config/earshot/config", "The settings"), ("~/.local/share/earshot/", "The identity, the database and the log"),
  ]

  private static func section(on command: Command) -> [String] {
    var lines = [
      ".SS \(escaped(command.name))", ".B \(escaped(command.synopsis))", ".PP", escaped("\(command.summary)."),
    ]
    for line in command.details.lines where !line.isEmpty {
      if line.hasPrefix(" ") { lines.append(".br") }
      lines.append(escaped(line.trimmed))
    }
    lines += list(command.options.map { ($0.synopsis, $0.summary) })
    guard !command.examples.isEmpty else { return lines }
    let examples = command.examples.map { "$ \(escaped($0))" }
    return lines + [".PP"] + examples.flatMap { [$0, ".br"] }.dropLast()
  }

  private static func list(_ items: [(String, String)]) -> [String] {
    items.flatMap { [".TP", ".B \(escaped($0))", escaped($1)] }
  }

  private static func escaped(_ text: String) -> String {
    let replacements: [Unicode.Scalar: String] = [
      "\\": #"\e"#, "-": #"\-"#, "'": #"\(aq"#, "\"": #"\(dq"#, "`": #"\(ga"#, "~": #"\(ti"#, "^": #"\(ha"#,
    ]
    let characters = text.unicodeScalars.map {
      replacements[$0] ?? ($0.isASCII ? String($0) : "\\[u\(String($0.value, radix: 16, uppercase: true))]")
    }
    return (text.hasPrefix(".") ? #"\&"# : "") + characters.joined()
  }
}
