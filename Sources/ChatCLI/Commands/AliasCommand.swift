enum AliasCommand {
  static let command: Command = Command(
    name: "alias", summary: "Give a contact another name on this machine",
    operands: [.required("PEER"), .required("NAME")],
    details: "They are not told.", examples: ["earshot alias thinkpad-x1 Bob"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let (old, new) = (invocation.operands[0], invocation.operands[1])
    let peer = try invocation.service().ask(.alias(peer: old, name: new)).peer()
    try invocation.report(peer.json, or: "They are now called \(peer.label).")
  }
}
