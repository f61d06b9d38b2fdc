import ChatModel

enum PipeCommand {
  private static let listen: Option = Option(name: "listen", summary: "Wait for PEER, or any contact, to open the pipe")

  static let command: Command = Command(
    name: "pipe", summary: "Join standard input and output to a contact's", operands: [.optional("PEER")],
    options: [listen],
    details: """
      Each direction ends by itself, and the command ends when both have.
      Input from a terminal ends with the other side's, if the output goes elsewhere.
      Exit 0 means that the other side's command has written out all that you sent.
      Exits with 3 if nobody listens, and with 1 if the pipe is cut short.
      """,
    examples: ["earshot pipe --listen ada | tar x", "tar c photos | earshot pipe bob"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let name = invocation.operands.first
    guard name != nil || invocation.has(listen) else {
      throw Failure(.usage, "PEER is missing; name a contact, or wait for one with --listen")
    }
    let service = try invocation.service()
    if invocation.has(listen) {
      try service.ask(.listenForPipe(from: name))
      Console.note("Waiting for \(name?.printable ?? "a contact") to run `earshot pipe`.")
    } else {
      try service.send(.openPipe(to: name ?? ""))
    }
    let peer = try service.receive(taking: nil).peer()
    try withExtendedLifetime(service) {
      try PipeEnd(socket: service.descriptor, peer: peer).run(startingWith: service.takeUnread())
    }
  }
}
