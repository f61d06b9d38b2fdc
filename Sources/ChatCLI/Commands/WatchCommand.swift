import ChatModel

enum WatchCommand {
  private static let since: Option = Option(
    name: "since", value: "SEQ", summary: "First replay stored events newer than SEQ")

  static let command: Command = Command(
    name: "watch", summary: "Print events as they happen", options: [since],
    details: "Exits with 1 if the service goes, or if the reader falls too far behind.",
    examples: ["earshot watch --json --since 0"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let start = try invocation.number(since, atLeast: 0).map(Int64.init)
    let service = try invocation.service()
    try service.send(.watch(since: start))
    while case .events(let events) = try service.receive(taking: nil) {
      Format.followTimeZone()
      var output = ""
      for event in events {
        switch event {
        case .notice, .roomNews, .joined: Console.note(event.text)
        case _ where invocation.has(.json): output += event.json.map { "\($0.jsonText)\n" } ?? ""
        case .ready: Console.note(event.text)
        case _ where event.isProgress: break
        default: output += "\(event.text)\n"
        }
      }
      try Console.print(output, terminator: "")
    }
    throw Failure.unexpectedReply
  }
}
