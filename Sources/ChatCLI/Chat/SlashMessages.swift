import ChatStore

/// Carries out the slash commands that write a message or change one.
struct SlashMessages {
  let chat: Chat

  /// The name may be in double quotes. The open conversation stays.
  func send(_ argument: String) throws {
    let isQuoted = argument.hasPrefix("\"")
    let parts = argument.split(separator: isQuoted ? "\"" : " ", maxSplits: 1).map(\.trimmed)
    guard parts.count == 2, !parts[1].isEmpty else {
      throw Failure(.usage, "something is missing: \(SlashCommand.msg.synopsis)")
    }
    try chat.service.ask(.send(to: parts[0], drafts: [Draft(text: parts[1])]))
    try chat.display?.say("Queued for \(parts[0].printable).")
  }

  func reply(_ text: String, to key: Int64) throws {
    try chat.askUpToDate(.reply(to: chat.openConversation().address, about: .key(key), drafts: [Draft(text: text)]))
  }

  func correct(_ key: Int64, _ correction: Correction) throws { try chat.askUpToDate(.correct(.key(key), correction)) }

  func delete(_ key: Int64) throws {
    guard Console.isInteractive, let message = try chat.database.messages.message(key) else {
      return try correct(key, .delete)
    }
    let start = Cells.clipped(message.start.printable, to: 40)
    chat.question = Chat.Question(text: "Delete \"\(start)\" for everybody?") { [unowned chat] isYes in
      if isYes { try SlashMessages(chat: chat).correct(key, .delete) }
    }
  }

  /// The key of the newest message in the open conversation: our own, or somebody else's.
  func latest(isOwn: Bool) throws -> Int64 {
    try chat.checkServiceIsUpToDate()
    guard let message = try chat.database.messages.latest(isOwn: isOwn, in: chat.openConversation()) else {
      throw Failure(.usage, "\(isOwn ? "you have written" : "the others have written") nothing here yet")
    }
    return message.key
  }
}
