import ChatModel

enum PeersCommand {
  private static let wait: Option = Option(name: "wait", value: "S", summary: "Look harder for S seconds first")

  static let command: Command = Command(
    name: "peers", summary: "List who is around, and contacts who are away", options: [wait],
    examples: ["earshot peers --wait 10"], run: run)

  static func table(of peers: [PeerSummary]) -> String {
    let rows = peers.map {
      [
        $0.peer.label, String($0.peer.id.prefix(8)), $0.state,
        $0.isContact ? "yes" : $0.room.map { "in +\($0)" } ?? "no", $0.via?.title ?? "-",
      ]
    }
    return Format.table([["NAME", "ID", "STATE", "CONTACT", "VIA"]] + rows)
  }

  static func list(of hints: [String]) -> String { hints.map { "  - \($0.printable)" }.joined(separator: "\n") }

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(wait) ?? 0
    guard case .peers(let peers, let hints) = try invocation.service().ask(.peers(wait: seconds), taking: seconds)
    else { throw Failure.unexpectedReply }
    let objects = peers.map {
      $0.peer.json + ["state": $0.state, "contact": $0.isContact, "via": $0.via?.name, "room": $0.room]
    }
    if invocation.has(.json) || !peers.isEmpty { try invocation.report(objects, or: table(of: peers)) }
    guard !hints.isEmpty else { return }
    Console.note("Nobody is in reach.\(seconds == 0 ? " `earshot peers --wait 15` looks harder." : "")")
    Console.note(list(of: hints))
  }
}
