import ChatModel

/// How a chat shows what its commands lead to: line by line, or on a screen. All text given to it is safe to print.
protocol ChatDisplay: AnyObject {
  func say(_ notice: String) throws
  func complain(_ failure: Failure)
  /// A table, or other lines that belong together.
  func show(_ text: String) throws
  func showHelp() throws
  func show(_ card: CardSummary) throws
  func show(_ link: GuestLinkSummary) throws
  func showCanvas(for game: Game, in conversation: Conversation) throws
  func find(_ text: String, in conversation: Conversation) throws
  /// What is typed goes there from now on, if the display agrees.
  func open(_ conversation: Conversation) throws
}

extension ChatDisplay {
  func reportingFailure(_ body: () throws -> Void) {
    do { try body() } catch { complain(Failure(error)) }
  }
}

extension Failure {
  static func noMatch(for text: String, in conversation: Conversation) -> Failure {
    Failure(.usage, "nothing in \(conversation.title) holds \"\(text)\"; `earshot search` looks in all chats")
  }
}
