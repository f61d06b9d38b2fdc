import ChatControl

enum LeaveCommand {
  static let command: Command = Command(
    name: "leave", summary: "End a chat and the contact, or leave a room", operands: [.required("TO")],
    details:
      "The other side is told, and the history stays. Messages queued for a contact fail; those for a room still go.",
    examples: ["earshot leave bob"], run: run)

  static func outcome(of reply: Reply) throws(Failure) -> (address: String, sentence: String) {
    guard case .left(let peer, let undelivered) = reply else {
      let name = try reply.room().name
      return ("+\(name)", "Left +\(name); the history stays.")
    }
    let loss = undelivered == 0 ? "" : " \(Format.count(undelivered, "queued message")) will not be delivered."
    return (peer.id, "Left the chat with \(peer.label); the history stays.\(loss)")
  }

  private static func run(_ invocation: Invocation) throws {
    let reply = try invocation.service().ask(.leave(invocation.operands[0]), taking: nil)
    let json = if case .left(let peer, _) = reply { peer.json } else { try reply.room().json }
    let sentence = try outcome(of: reply).sentence
    try invocation.report(json, or: sentence)
  }
}
