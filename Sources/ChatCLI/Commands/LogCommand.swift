import ChatPlatform

enum LogCommand {
  private static let level: Option = Option(
    name: "level", value: "LEVEL", summary: "Leave out what matters less: \(LogLevel.expectation)")
  private static let limit: Option = Option(name: "limit", value: "N", summary: "Print only the newest N entries")

  static let command: Command = Command(
    name: "log", summary: "Print the service's log of transports and links", options: [level, limit],
    details: """
      It holds names and addresses, and no message text. It is read without the service.
      The setting log-level says how much is written.
      """, examples: ["earshot log --level warning --limit 20"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let typed = invocation.text(level) ?? LogLevel.debug.rawValue
    guard let threshold = LogLevel(rawValue: typed.lowercased()) else {
      throw Failure(.usage, "--level cannot be \"\(typed)\"; use \(LogLevel.expectation)")
    }
    let count = try invocation.number(limit, atLeast: 1) ?? .max
    let all = try LogFile.entries(at: invocation.profile().logPath)
    let entries = all.filter { threshold.admits($0.level) }.suffix(count)
    let objects: [JSON] = entries.map { ["time": $0.time, "level": $0.level.rawValue, "text": $0.text] }
    let note = all.isEmpty ? "The log is empty." : "The log has nothing at that level."
    try invocation.report(objects, or: entries.map(\.line).joined(separator: "\n"), ifEmpty: note)
  }
}
