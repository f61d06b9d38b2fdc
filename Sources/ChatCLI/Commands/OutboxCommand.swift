import ChatModel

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
    guard case .outbox(let messages) = try service.ask(words.last.map { .cancel(id: $0) } ?? .outbox) else {
      throw Failure.unexpectedReply
    }
    let files = try service.ask(.overview).overview().files.filter { $0.isOutgoing && (words.last ?? $0.id) == $0.id }
    let status = words.isEmpty ? "queued" : "failed"
    let entries =
      messages.map { (id: $0.id, kind: "message", to: $0.to, room: $0.room, text: $0.text) }
      + files.map { (id: $0.id, kind: "file", to: $0.to, room: $0.room, text: $0.name) }
    if let id = words.last {
      for file in files { try service.ask(.answerFile(id: file.id, .cancel)) }
      guard !entries.isEmpty else {
        throw Failure(.usage, "nothing with the ID \"\(id)\" is queued; it may have gone already, see `earshot outbox`")
      }
    }
    let objects: [JSON] = entries.map {
      [
        "id": $0.id, "kind": $0.kind, "to": $0.to.name, "to_id": $0.to.id, "room": $0.room, "text": $0.text,
        "status": status,
      ]
    }
    let rows = entries.map {
      [$0.id, $0.to.label + ($0.room.map { " in +\($0)" } ?? ""), $0.kind, Cells.clipped($0.text, to: 32)]
    }
    let text = words.isEmpty ? Format.table([["ID", "TO", "KIND", ""]] + rows) : "Cancelled."
    try invocation.report(objects, or: text, ifEmpty: "Nothing is queued.")
  }
}
