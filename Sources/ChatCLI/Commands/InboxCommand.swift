import ChatStore
import EarshotLinux
import Glibc

enum InboxCommand {
  private static let newestOfEach: Int = 100
  private static let read: Option = Option(name: "read", summary: "Also mark the messages as read")

  static let command: Command = Command(
    name: "inbox", summary: "Show what is unread or unanswered", options: [read],
    details: """
      Messages stay unread until a chat has shown them, or --read has printed them.
      With --read or --json it prints all of them, and otherwise the newest \(newestOfEach) of each chat.
      """,
    examples: ["earshot inbox --read"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let (service, profile) = (try invocation.service(), try invocation.profile())
    // Two readers at once would both print what neither has marked yet.
    let turn =
      invocation.has(read)
      ? try OpenFile.workingFolder.openFolder(Array(profile.dataFolder.utf8), followingLink: true) : nil
    if let turn { flock(turn.descriptor, LOCK_EX) }
    defer { withExtendedLifetime(turn) {} }
    let invitations = try service.ask(.overview).overview().invitations
    let offers = try service.ask(.files).files().filter(\.awaitsAnswer)
    var output = LongOutput(for: invocation)
    let database = try Database.openForReading(at: profile.databasePath)
    let newest = try database?.conversations.newestItem() ?? 0
    if let database { try printMessages(of: database, through: newest, all: invocation.has(read), to: &output) }
    for invitation in invitations {
      let text = "\(invitation.sentence)\n`earshot accept \(invitation.typedName)` says yes.".asParagraph(of: output)
      try output.add(["kind": "invitation"] + invitation.json, or: text)
    }
    for file in offers {
      let text = "\(file.sentence)\n`earshot files accept \(file.id)` takes it.".asParagraph(of: output)
      try output.add(["kind": "file"] + file.json, or: text)
    }
    try output.finish()
    if output.isEmpty, !output.isJSON { Console.note("Nothing is unread or unanswered.") }
    if invocation.has(read) { try service.ask(.markRead(nil, through: newest)) }
  }

  private static func printMessages(
    of database: Database, through newest: Int64, all: Bool, to output: inout LongOutput
  )
    throws
  {
    for (conversation, count) in try database.conversations.all() where count > 0 {
      let history = try HistoryTable(database, of: conversation)
      let keys = try history.unreadKeys(through: newest)
      guard !keys.isEmpty else { continue }
      let shown = keys.suffix(all || output.isJSON ? keys.count : newestOfEach)
      let rest = shown.count < keys.count ? "; these are the newest \(shown.count), and --read prints all" : ""
      let heading = "\(conversation.title): \(keys.count) unread\(rest)".asParagraph(of: output)
      try output.add(nil, or: heading)
      for key in shown {
        guard let entry = try history.entry(key) else { continue }
        try output.add(json(for: entry, in: conversation), or: entry.line(ownName: ""))
      }
    }
  }

  private static func json(for entry: HistoryEntry, in conversation: Conversation) -> JSON {
    [
      "kind": entry.cardID == nil ? "message" : "card", "id": entry.cardID ?? entry.id,
      "from": entry.guestPost?.author(hostedBy: entry.sender?.name) ?? entry.sender?.name,
      "from_id": entry.sender.map { entry.guestPost == nil ? "\($0.id)" : "\($0.id)/guest" },
      "room": conversation.room?.name, "text": entry.text, "time": Format.timestamp(entry.time),
      "written": Format.timestamp(entry.written), "reply_to": entry.quote?.id,
    ]
  }
}

extension String {
  fileprivate func asParagraph(of output: LongOutput) -> String { output.isEmpty ? self : "\n" + self }
}
