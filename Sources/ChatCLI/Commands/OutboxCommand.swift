import ChatModel
import ChatPlatform
import ChatStore

enum OutboxCommand {
  static let command: Command = Command(
    name: "outbox", summary: "Show what is still queued, or cancel some of it",
    operands: [.optional("cancel"), .optional("ID")],
    details: "A message that was on its way when you cancelled it may still arrive.",
    examples: ["earshot outbox", "earshot outbox cancel 9c1e7a40d2b35f6800000001"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let words = invocation.operands
    guard words.isEmpty || (words[0] == "cancel" && words.count == 2) else {
      throw Failure(.usage, "write `earshot outbox`, or `earshot outbox cancel ID`")
    }
    let service = try invocation.service()
    let reply = try words.last.map { try service.ask(.cancel(id: $0)) } ?? .outbox(waiting(in: invocation.profile()))
    guard case .outbox(let messages) = reply else { throw Failure.unexpectedReply }
    let files = try service.ask(.files).files().filter {
      $0.isOutgoing && !$0.status.isFinal && (words.last ?? $0.id) == $0.id
    }
    let status = words.isEmpty ? "queued" : "failed"
    let entries =
      messages.map { (id: $0.id, kind: $0.correction ?? "message", to: $0.to, room: $0.room, text: $0.text) }
      + files.map { (id: $0.id, kind: "file", to: $0.to, room: $0.room, text: $0.name) }
    if let id = words.last {
      for file in files { try service.ask(.answerFile(id: file.id, .cancel)) }
      guard !entries.isEmpty else {
        throw Failure(.usage, "nothing with the ID \"\(id)\" is queued; it may have gone already, see `earshot outbox`")
      }
    }
    guard !invocation.has(.json) else {
      var output = LongOutput(for: invocation)
      for entry in entries {
        let object: JSON = [
          "id": entry.id, "kind": entry.kind, "to": entry.to.name, "to_id": entry.to.id, "room": entry.room,
          "text": entry.text, "status": status,
        ]
        try output.add(object, or: "")
      }
      return try output.finish()
    }
    guard !entries.isEmpty else { return Console.note("Nothing is queued.") }
    let rows = entries.map {
      [$0.id, $0.to.label + ($0.room.map { " in +\($0)" } ?? ""), $0.kind, Cells.clipped($0.text, to: 32)]
    }
    try Console.print(words.isEmpty ? Format.table([["ID", "TO", "KIND", ""]] + rows) : "Cancelled.")
  }

  /// From the database itself, so that a long queue does not hold the service up.
  private static func waiting(in profile: UserProfile) throws -> [QueuedSummary] {
    guard let database = try Database.openForReading(at: profile.databasePath) else { return [] }
    let (deliveries, book) = (try database.outbox.waiting(), try database.addressBook)
    return deliveries.compactMap { delivery in
      let room = delivery.item.room.flatMap(book.room(_:))?.name
      return book.refs[delivery.recipient].map {
        QueuedSummary(id: delivery.item.id, kind: delivery.kind, to: $0, room: room, text: delivery.text)
      }
    }
  }
}
