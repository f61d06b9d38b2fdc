import ChatControl

enum DeclineCommand {
  static let command: Command = Command(
    name: "decline", summary: "Say no to an invitation", operands: [.required("PEER")],
    examples: ["earshot decline ada"], run: run)

  private static func run(_ invocation: Invocation) throws {
    guard case .peer(let peer) = try invocation.service().ask(.decline(peer: invocation.operands[0])) else {
      throw ControlClient.unexpectedReply
    }
    try invocation.report(peer.json, or: "Declined the invitation from \(peer.label).")
  }
}
