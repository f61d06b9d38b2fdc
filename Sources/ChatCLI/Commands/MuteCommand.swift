import ChatStore

enum MuteCommand {
  static let command: Command = Command(
    name: "mute", summary: "Silence a conversation, or list those that are silenced", operands: [.optional("TO")],
    details: "It then makes no notification and rings no bell, unless a message to a room names you.",
    examples: ["earshot mute +trip"]
  ) { try run($0, isMuted: true) }

  static let unmuteCommand: Command = Command(
    name: "unmute", summary: "Let a conversation alert you again", operands: [.required("TO")],
    examples: ["earshot unmute +trip"]
  ) { try run($0, isMuted: false) }

  static func outcome(for conversation: Conversation, isMuted: Bool) -> String {
    guard isMuted else { return "\(conversation.title) alerts you again." }
    return "\(conversation.title) is muted\(conversation.room == nil ? "" : ", but for messages that name you")."
  }

  private static func run(_ invocation: Invocation, isMuted: Bool) throws {
    let (service, name) = (try invocation.service(), invocation.operands.first)
    if let name { try service.ask(.mute(name, isMuted: isMuted)) }
    guard let table = try Database.openForReading(at: invocation.profile().databasePath)?.conversations else {
      throw Failure.unexpectedReply
    }
    if let conversation = try name.map(table.resolve) {
      return try invocation.report(json(for: conversation), or: outcome(for: conversation, isMuted: isMuted))
    }
    let keys = try table.muted()
    let muted = try table.all().map(\.conversation).filter { keys.contains($0.key) }
    try invocation.report(muted.map(json), or: muted.map(\.title).joined(separator: "\n"), ifEmpty: "Nothing is muted.")
  }

  private static func json(for conversation: Conversation) -> JSON {
    if case .direct(let peer) = conversation { return ["id": conversation.id, "name": peer.name] }
    return ["id": conversation.id, "name": conversation.address]
  }
}
