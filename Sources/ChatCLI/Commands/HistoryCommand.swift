import ChatPlatform
import ChatStore

enum HistoryCommand {
  private static let search: Option = Option(
    name: "search", value: "TEXT", summary: "Only messages that hold TEXT, ignoring letter case and accents")
  private static let limit: Option = Option(name: "limit", value: "N", summary: "Only the newest N")
  private static let since: Option = Option(
    name: "since", value: "WHEN", summary: "Only what was written on that day or at that time, or later")
  private static let until: Option = Option(
    name: "until", value: "WHEN", summary: "Only what was written on that day or at that time, or earlier")
  private static let ids: Option = Option(name: "ids", summary: "Show each message's ID")
  private static let all: Option = Option(name: "all", summary: "With --json: also files, joins and leaves")
  private static let when: String =
    "WHEN is today, yesterday, 2027-01-31, \"2027-01-31 14:05\", or a time as --json prints it."

  static let command: Command = Command(
    name: "history", summary: "Print a conversation, oldest first", operands: [.required("TO")],
    options: [search, limit, since, until, ids, all], details: "It works without the service.\n\(when)",
    examples: [
      "earshot history bob --limit 20 --ids", "earshot history +trip --search cafe",
      "earshot history +trip --since yesterday --until yesterday",
    ], run: run)

  static let searchCommand: Command = Command(
    name: "search", summary: "Find messages and files in all conversations",
    operands: [.required("TEXT"), .any("TEXT")], options: [since, until, ids],
    details: "It ignores letter case and accents, and works without the service.\n\(when)",
    examples: ["earshot search train times"], run: runSearch)

  private static func run(_ invocation: Invocation) throws {
    let (profile, name) = (try invocation.profile(), invocation.operands[0])
    let (newest, filter) = (try invocation.number(limit, atLeast: 0), try filter(invocation.text(search), invocation))
    _ = try PeerQuery(name)
    let database = try Database.openForReading(at: profile.databasePath) ?? .inMemory()
    let (timeline, ownName) = (try Timeline(database, of: database.conversations.resolve(name)), ownName(in: profile))
    var output = LongOutput(for: invocation)
    if output.isJSON, !invocation.has(all) {
      try timeline.messages.forEach(filter, newest: newest) { try output.add($0.json(ownName: ownName), or: "") }
    } else {
      try timeline.forEach(filter, newest: newest) {
        try output.add($0.json(ownName: ownName), or: $0.line(ownName: ownName, withID: invocation.has(ids)))
      }
    }
    try output.finish()
  }

  private static func runSearch(_ invocation: Invocation) throws {
    let (profile, text) = (try invocation.profile(), invocation.operands.joined(separator: " "))
    guard !text.trimmed.isEmpty else { throw Failure(.usage, "the text is empty; give a word to look for") }
    let (filter, ownName) = (try filter(text, invocation), ownName(in: profile))
    let database = try Database.openForReading(at: profile.databasePath) ?? .inMemory()
    let refs = try database.addressBook.refs
    var output = LongOutput(for: invocation)
    for (conversation, _) in try database.conversations.all() {
      let peer = conversation.room == nil ? PeerID(conversation.id).flatMap { refs[$0] } : nil
      let place: JSON = ["chat": peer?.name ?? conversation.address, "chat_id": conversation.id]
      var heading: String? = "\(output.isEmpty ? "" : "\n")\(peer?.label ?? conversation.title):"
      try Timeline(database, of: conversation).forEach(filter) { entry in
        if let line = heading.take() { try output.add(nil, or: line) }
        try output.add(
          place + entry.json(ownName: ownName), or: entry.line(ownName: ownName, withID: invocation.has(ids)))
      }
    }
    try output.finish()
    if output.isEmpty, !output.isJSON { Console.note("Nothing holds \"\(text.printable)\".") }
  }

  private static func filter(_ text: String?, _ invocation: Invocation) throws -> HistoryFilter {
    var filter = HistoryFilter(containing: text)
    (filter.since, filter.until) = (
      try invocation.timeSpan(since)?.start ?? .min, try invocation.timeSpan(until)?.end ?? .max
    )
    guard filter.since < filter.until else { throw Failure(.usage, "--since is later than --until; swap them") }
    return filter
  }

  /// A slip in the settings is no reason to withhold the history.
  private static func ownName(in profile: UserProfile) -> String {
    ((try? SettingsFile(of: profile).load()) ?? profile.defaultSettings).name
  }
}
