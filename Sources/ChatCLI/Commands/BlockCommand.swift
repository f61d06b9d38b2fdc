import ChatModel

enum BlockCommand {
  static let command: Command = Command(
    name: "block", summary: "Refuse everything from a peer, or list who is blocked", operands: [.optional("PEER")],
    details: "It ends the contact, and the history stays. In a room, neither of you gets the other's messages.",
    examples: ["earshot block eve"], run: block)

  static let unblockCommand: Command = Command(
    name: "unblock", summary: "Make a blocked peer a stranger again", operands: [.required("PEER")],
    examples: ["earshot unblock eve"], run: unblock)

  private static func block(_ invocation: Invocation) throws {
    let service = try invocation.service()
    if let name = invocation.operands.first {
      let peer = try service.ask(.block(peer: name)).peer()
      return try invocation.report(peer.json, or: "Blocked \(peer.label); `earshot unblock` undoes it.")
    }
    guard case .blocked(let peers) = try service.ask(.blocked) else { throw Failure.unexpectedReply }
    let rows = peers.map { [$0.label, String($0.id.prefix(8))] }
    try invocation.report(peers.map(\.json), or: Format.table([["NAME", "ID"]] + rows), ifEmpty: "Nobody is blocked.")
  }

  private static func unblock(_ invocation: Invocation) throws {
    let peer = try invocation.service().ask(.unblock(peer: invocation.operands[0])).peer()
    try invocation.report(peer.json, or: "Unblocked \(peer.label). To chat, one of you invites the other.")
  }
}
