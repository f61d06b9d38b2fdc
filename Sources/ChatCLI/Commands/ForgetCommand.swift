import ChatControl

enum ForgetCommand {
  static let command: Command = Command(
    name: "forget", summary: "Leave a chat, and erase its history", operands: [.required("TO")],
    details: "It cannot be undone. Files that you saved stay, and so does the other side's copy of the history.",
    examples: ["earshot forget bob"], run: run)

  private static func run(_ invocation: Invocation) throws {
    switch try invocation.service().ask(.forget(invocation.operands[0]), taking: nil) {
    case .left(let peer, _): try invocation.report(peer.json, or: "Erased the chat with \(peer.label).")
    case let reply: try invocation.report(reply.room().json, or: "Erased the room, and you are not in it.")
    }
  }
}
