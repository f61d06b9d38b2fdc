import ChatControl
import ChatStore
import EarshotCore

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
      let table = ConversationTable(database)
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
      objects.append(.object([("kind", JSON("invitation"))] + invitation.fields))
      paragraphs.append("\(invitation.sentence)\n`earshot accept \(invitation.typedName)` says yes.")
    }
    for file in overview.files where file.awaitsAnswer {
      objects.append(.object([("kind", JSON("file"))] + file.fields))
      paragraphs.append("\(file.sentence)\n`earshot files accept \(file.id)` takes it.")
    }
    if objects.isEmpty, !invocation.has(.json) { return Console.note("Nothing is unread or unanswered.") }
    try invocation.report(.array(objects), or: paragraphs.joined(separator: "\n\n"))
  }

  private static func json(for entry: HistoryEntry, in conversation: Conversation) -> JSON {
    [
      "kind": JSON(entry.cardID == nil ? "message" : "card"), "id": JSON(entry.cardID ?? entry.id),
      "from": JSON(entry.sender?.name), "from_id": JSON(entry.sender?.id.description),
      "room": JSON(conversation.room?.name), "text": JSON(entry.text), "time": JSON(Format.timestamp(entry.time)),
    ]
  }
}
