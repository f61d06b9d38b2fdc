import ChatControl

enum LeaveCommand {
  static let command: Command = Command(
    name: "leave", summary: "End a chat and the contact", operands: [.required("TO")],
    details: "The other side is told, and the history stays. Queued messages fail.",
    examples: ["earshot leave bob"], run: run)

  static func sentence(leaving peer: PeerRef, undelivered: Int) -> String {
    let loss = undelivered == 0 ? "" : " \(Format.count(undelivered, "queued message")) will not be delivered."
    return "Left the chat with \(peer.label); the history stays.\(loss)"
  }

  private static func run(_ invocation: Invocation) throws {
    let reply = try invocation.service().ask(.leave(peer: invocation.operands[0]), taking: nil)
    guard case .left(let peer, let undelivered) = reply else { throw ControlClient.unexpectedReply }
    try invocation.report(peer.json, or: sentence(leaving: peer, undelivered: undelivered))
  }
}
