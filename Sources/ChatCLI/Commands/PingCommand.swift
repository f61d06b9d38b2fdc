import ChatControl

enum PingCommand {
  private static let pause: Double = 0.2
  private static let via: Option = Option(
    name: "via", value: "KIND", summary: "Use this link: tcp, rfcomm, le or relay")
  private static let count: Option = Option(name: "count", value: "N", summary: "Make N round trips (3)")

  static let command: Command = Command(
    name: "ping", summary: "Time round trips to a peer, naming the link", operands: [.required("PEER")],
    options: [via, count], examples: ["earshot ping bob --via rfcomm --count 10"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let rounds = try invocation.number(count, atLeast: 1) ?? 3
    let request = Request.ping(peer: invocation.operands[0], via: invocation.text(via)?.lowercased())
    let service = try invocation.service()
    var results: [JSON] = []
    let outcome = Result {
      for round in 0..<rounds {
        if round > 0 { _ = waitUntilReadable([service.descriptor], seconds: pause) }
        guard case .pong(let peer, let kind, let milliseconds) = try service.ask(request) else {
          throw Failure.unexpectedReply
        }
        if invocation.has(.json) {
          results.append(["via": kind.name, "rtt_ms": milliseconds])
        } else {
          try Console.print("Reply from \(peer.label) over \(kind.title) in \(Quantity.milliseconds(milliseconds))")
        }
      }
    }
    if !results.isEmpty { try Console.print(results.jsonText) }
    try outcome.get()
  }
}
