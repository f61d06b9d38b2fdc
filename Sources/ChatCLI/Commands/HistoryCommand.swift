import ChatControl
import ChatStore
import EarshotCore

enum HistoryCommand {
  private static let search: Option = Option(
    name: "search", value: "TEXT", summary: "Only messages that hold TEXT, in any letter case")
  private static let limit: Option = Option(name: "limit", value: "N", summary: "Only the newest N")

  static let command: Command = Command(
    name: "history", summary: "Print a conversation, oldest first", operands: [.required("TO")],
    options: [search, limit], details: "It works without the service.",
    examples: ["earshot history bob --limit 20", "earshot history bob --search lunch"], run: run)

  /// Calls `visit` with each message and the name of its sender.
  static func forEach(
    with name: String, of profile: UserProfile, containing text: String? = nil, newest: Int?,
    visit: (HistoryEntry, String) throws -> Void
  ) throws {
    let query = try PeerQuery(name)
    let database = try Database.openForReading(at: profile.databasePath)
    let peers = try database.map { try PeerTable($0).all() } ?? []
    let id = try query.match(among: peers.map(\.named))?.id
    guard let database, let peer = peers.first(where: { $0.id == id }) else {
      throw Failure(.usage, "there is no history with \"\(name)\"; `earshot peers` lists your contacts")
    }
    // A slip in the settings is no reason to withhold the history.
    let ownName = (try? SettingsFile(of: profile).load().name) ?? profile.defaultDisplayName
    try HistoryTable(database).forEach(with: peer, containing: text, newest: newest) {
      try visit($0, $0.status == .received ? peer.name : ownName)
    }
  }

  static func line(for entry: HistoryEntry, from sender: String) -> String {
    let mark = entry.status == .queued || entry.status == .failed ? " (\(entry.status.rawValue))" : ""
    return Format.message(entry.text, from: sender.printable, at: Format.localTime(entry.time, withDate: true) + mark)
  }

  private static func run(_ invocation: Invocation) throws {
    let isJSON = invocation.has(.json)
    var output = isJSON ? "[" : ""
    var separator = ""
    try forEach(
      with: invocation.operands[0], of: invocation.profile(), containing: invocation.text(search),
      newest: invocation.number(limit, atLeast: 0)
    ) { entry, sender in
      output += isJSON ? separator + json(for: entry, from: sender).text : line(for: entry, from: sender) + "\n"
      separator = ","
      guard output.utf8.count > 64 << 10 else { return }
      try Console.print(output, terminator: "")
      output = ""
    }
    try Console.print(output, terminator: isJSON ? "]\n" : "")
  }

  private static func json(for entry: HistoryEntry, from sender: String) -> JSON {
    [
      "id": JSON(entry.id), "from": JSON(sender), "text": JSON(entry.text), "time": JSON(Format.timestamp(entry.time)),
      "status": JSON(entry.status.rawValue),
    ]
  }
}
