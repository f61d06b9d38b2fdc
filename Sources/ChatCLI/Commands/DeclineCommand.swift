import ChatControl

enum DeclineCommand {
  static let command: Command = Command(
    name: "decline", summary: "Say no to an invitation", operands: [.required("TO")],
    examples: ["earshot decline ada"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let reply = try invocation.service().ask(.decline(invocation.operands[0]))
    guard case .peer(let peer) = reply else {
      return try invocation.report(reply.room().json, or: "Declined the invitation.")
    }
    try invocation.report(peer.json, or: "Declined the invitation from \(peer.label).")
  }
}
