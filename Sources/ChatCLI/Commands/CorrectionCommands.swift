import ChatModel

/// `edit`, `delete` and `react`.
enum CorrectionCommands {
  private static let chat: Option = Option(name: "in", value: "TO", summary: "The chat, if several have that ID")
  private static let remove: Option = Option(name: "remove", summary: "Take your reaction back")
  private static let options: [Option] = [chat, SendCommand.timeout, SendCommand.noWait, SendCommand.anyMember]
  private static let waiting: String = "`earshot history TO --ids` shows the IDs. It waits and exits as `send` does."

  static let edit: Command = Command(
    name: "edit", summary: "Change the text of one of your messages", operands: [.required("ID"), .any("TEXT")],
    options: options, details: "Without TEXT, takes standard input.\n\(waiting)",
    examples: ["earshot edit 9c1e7a40d2b35f6800000001 lunch at one"]
  ) { try send(.edit(SendCommand.text(from: $0.operands.dropFirst())), $0) }

  static let delete: Command = Command(
    name: "delete", summary: "Erase one of your messages, here and on the other side", operands: [.required("ID")],
    options: options, details: "Somebody on the first release keeps the text, and is only told.\n\(waiting)",
    examples: ["earshot delete 9c1e7a40d2b35f6800000001"]
  ) { try send(.delete, $0) }

  static let react: Command = Command(
    name: "react", summary: "Put an emoji on a message", operands: [.required("ID"), .optional("EMOJI")],
    options: [remove] + options, details: "It replaces your earlier reaction to that message.\n\(waiting)",
    examples: ["earshot react 9c1e7a40d2b35f6800000001 --remove"]
  ) { invocation in
    let emoji = invocation.operands.dropFirst().first
    guard (emoji == nil) == invocation.has(remove) else { throw Failure(.usage, "give either an emoji or --remove") }
    try send(.react(emoji?.trimmed), invocation)
  }

  private static func send(_ correction: Correction, _ invocation: Invocation) throws {
    let query = MessageQuery.id(invocation.operands[0], chat: invocation.text(chat))
    try SendCommand.deliver(to: "", for: invocation) { batch in try batch.store { _ in .correct(query, correction) } }
  }
}
