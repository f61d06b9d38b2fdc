import ChatModel

enum ChatCommand {
  private static let plain: Option = Option(name: "plain", summary: "Chat line by line, as it does in a pipe")

  static let command: Command = Command(
    name: "chat", summary: "Open the chat; also what bare `earshot` does on a terminal", operands: [.optional("TO")],
    options: [plain], details: "It invites TO if need be. /help says more. Quitting does not end a chat.",
    examples: ["earshot chat bob"], run: run)

  private static func run(_ invocation: Invocation) throws {
    guard !invocation.has(.json) else {
      throw Failure(.usage, "the chat is for people; scripts use `earshot watch --json` and `earshot send`")
    }
    let chat = try Chat(profile: invocation.profile())
    if Console.isInteractive, !invocation.has(plain), let terminal = Terminal() {
      try ScreenChat(chat, on: terminal).run(with: invocation.operands.first)
    } else {
      try LineChat(chat).run(with: invocation.operands.first)
    }
  }
}
