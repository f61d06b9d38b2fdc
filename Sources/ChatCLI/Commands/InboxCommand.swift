import ChatStore

enum InboxCommand {
  private static let newestOfEach: Int = 100
  private static let read: Option = Option(name: "read", summary: "Also mark the messages as read")

  static let command: Command = Command(
    name: "inbox", summary: "Show what is unread or unanswered", options: [read],
    details:
      "Messages stay unread until a chat has shown them, or --read. It shows the newest \(newestOfEach) of each chat.",
    examples: ["earshot inbox --read"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let service = try invocation.service()
    let overview = try service.ask(.overview).overview()
    var (objects, paragraphs): ([JSON], [String]) = ([], [])
    if let database = try Database.openForReading(at: invocation.profile().databasePath) {
      let table = database.conversations
      let newest = try table.newestItem()
      for (conversation, count) in try table.all() where count > 0 {
        let entries = try HistoryTable(database, of: conversation).unread(newestOfEach)
        objects += entries.map { json(for: $0, in: conversation) }
        let lines = entries.map { HistoryCommand.line(for: $0, ownName: "") }
        paragraphs.append((["\(conversation.title): \(count) unread"] + lines).joined(separator: "\n"))
      }
      if invocation.has(read) { try service.ask(.markRead(nil, through: newest)) }
    }
    for invitation in overview.invitations {
      objects.append(["kind": "invitation"] + invitation.json)
      paragraphs.append("\(invitation.sentence)\n`earshot accept \(invitation.typedName)` says yes.")
    }
    for file in overview.files where file.awaitsAnswer {
      objects.append(["kind": "file"] + file.json)
      paragraphs.append("\(file.sentence)\n`earshot files accept \(file.id)` takes it.")
    }
    try invocation.report(
      objects, or: paragraphs.joined(separator: "\n\n"), ifEmpty: "Nothing is unread or unanswered.")
  }

  private static func json(for entry: HistoryEntry, in conversation: Conversation) -> JSON {
    [
      "kind": entry.cardID == nil ? "message" : "card", "id": entry.cardID ?? entry.id,
      "from": entry.sender?.name, "from_id": entry.sender?.id.description,
      "room": conversation.room?.name, "text": entry.text, "time": Format.timestamp(entry.time),
    ]
  }
}
