import ChatPlatform
import ChatStore

enum HistoryCommand {
  private static let search: Option = Option(
    name: "search", value: "TEXT", summary: "Only messages that hold TEXT, ignoring letter case and accents")
  private static let limit: Option = Option(name: "limit", value: "N", summary: "Only the newest N")

  static let command: Command = Command(
    name: "history", summary: "Print a conversation, oldest first", operands: [.required("TO")],
    options: [search, limit], details: "It works without the service.",
    examples: ["earshot history bob --limit 20", "earshot history +trip --search cafe"], run: run)

  static func line(for entry: HistoryEntry, ownName: String) -> String {
    var mark = entry.status == .queued || entry.status == .failed ? " (\(entry.status.rawValue))" : ""
    if !mark.isEmpty, entry.deliveries.count > 1 { mark = " (\(entry.shortfall))" }
    if let caveat = entry.caveat { mark = " (\(caveat))" }
    return (entry.gap.map { "\($0)\n" } ?? "")
      + Format.message(
        entry.shownText, from: entry.senderLabel ?? ownName.printable,
        at: Format.localTime(entry.time, as: "%Y-%m-%d %H:%M") + mark)
  }

  private static func run(_ invocation: Invocation) throws {
    let (profile, name) = (try invocation.profile(), invocation.operands[0])
    let newest = try invocation.number(limit, atLeast: 0)
    _ = try PeerQuery(name)
    guard let database = try Database.openForReading(at: profile.databasePath),
      let conversation = try database.conversations.find(name)
    else { throw Failure(.usage, "there is no history with \"\(name)\"; `earshot peers` lists your contacts") }
    // A slip in the settings is no reason to withhold the history.
    let ownName = ((try? SettingsFile(of: profile).load()) ?? profile.defaultSettings).name
    var output = LongOutput(for: invocation)
    try HistoryTable(database, of: conversation).forEach(containing: invocation.text(search), newest: newest) { entry in
      try output.add(json(for: entry, ownName: ownName), or: line(for: entry, ownName: ownName))
    }
    try output.finish()
  }

  private static func json(for entry: HistoryEntry, ownName: String) -> JSON {
    let deliveries: [JSON] = entry.sortedDeliveries.map {
      ["to": $0.key.name, "to_id": $0.key.id.description, "status": $0.value.rawValue]
    }
    return [
      "id": entry.id, "from": entry.sender?.name ?? ownName, "text": entry.text, "time": Format.timestamp(entry.time),
      "status": entry.status.rawValue, "card": entry.cardID, "deliveries": deliveries,
      "missing_before": entry.missing.map(\.json), "not_sent_to": entry.leftOut.map(\.json),
      "unsigned": entry.omission == .unsigned,
    ]
  }
}
