import ChatModel

enum ConnectCommand {
  static let command: Command = Command(
    name: "connect", summary: "Reach a peer that discovery cannot find", operands: [.required("ADDRESS")],
    details: """
      ADDRESS is host[:port], [v6%zone]:port or a Bluetooth address.
      `earshot links` on the other machine shows it.
      It is remembered, and nobody is invited.
      """,
    examples: ["earshot connect 198.51.100.2"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let peer = try invocation.service().ask(.connect(address: invocation.operands[0]), taking: 30).peer()
    try invocation.report(peer.json, or: "Reached \(peer.label) (ID \(peer.id.prefix(8))).")
  }
}
