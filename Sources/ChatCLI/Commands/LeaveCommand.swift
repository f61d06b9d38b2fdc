import ChatModel

enum LeaveCommand {
  static let command: Command = Command(
    name: "leave", summary: "End a chat and the contact, or leave a room", operands: [.required("TO")],
    details:
      "The other side is told, and the history stays. Messages queued for a contact fail; those for a room still go.",
    examples: ["earshot leave bob"], run: run)

  static let forgetCommand: Command = Command(
    name: "forget", summary: "Leave a chat, and erase its history", operands: [.required("TO")],
    details: "It cannot be undone. Files that you saved stay, and so does the other side's copy of the history.",
    examples: ["earshot forget bob"], run: forget)

  static func outcome(of reply: Reply) throws(Failure) -> (address: String, sentence: String) {
    guard case .left(let peer, let undelivered) = reply else {
      let name = try reply.room().name
      return ("+\(name)", "Left +\(name); the history stays.")
    }
    let loss = undelivered == 0 ? "" : " \(Format.count(undelivered, "queued message")) will not be delivered."
    return (peer.id, "Left the chat with \(peer.label); the history stays.\(loss)")
  }

  private static func run(_ invocation: Invocation) throws {
    let reply = try invocation.service().askWhileAlive(.leave(invocation.operands[0]))
    let json = if case .left(let peer, _) = reply { peer.json } else { try reply.room().json }
    let sentence = try outcome(of: reply).sentence
    try invocation.report(json, or: sentence)
  }

  private static func forget(_ invocation: Invocation) throws {
    let service = try invocation.service()
    // Erasing a long history keeps the service from answering anything else, so it must answer first.
    try service.ask(.status)
    switch try service.ask(.forget(invocation.operands[0]), taking: nil) {
    case .left(let peer, _): try invocation.report(peer.json, or: "Erased the chat with \(peer.label).")
    case let reply: try invocation.report(reply.room().json, or: "Erased the room, and you are not in it.")
    }
  }
}
