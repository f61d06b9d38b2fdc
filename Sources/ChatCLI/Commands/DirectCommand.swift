import ChatControl

enum DirectCommand {
  static let verbs: [String] = ["off", "accept", "decline"]

  static let command: Command = Command(
    name: "direct", summary: "Make a Wi-Fi network with a peer where there is no router, or end it",
    operands: [.optional("PEER|\(verbs.joined(separator: "|"))"), .optional("PEER")],
    details: """
      Long transfers over Bluetooth do this by themselves; see the setting `direct-wifi`.
      With PEER it returns once the two are linked. Your Wi-Fi leaves its network until either of you runs `direct off`.
      `accept` and `decline` answer the question that comes before you would lose a network.
      Alone, it shows how things stand. `earshot links` says why an attempt has failed.
      """,
    examples: ["earshot direct bob", "earshot direct accept", "earshot direct off"], run: run)

  static func request(for words: [String]) throws(Failure) -> DirectRequest {
    switch (words.first, words.count) {
    case (nil, _): .status
    case ("off", 1): .off
    case ("accept", ...2), ("decline", ...2): .answer(peer: words.dropFirst().first, isYes: words[0] == "accept")
    case (let peer?, 1): .connect(peer: peer)
    default: throw Failure(.usage, "write `direct PEER`, `direct off`, or `direct accept|decline [PEER]`")
    }
  }

  static func text(of summary: DirectSummary, after request: DirectRequest) -> String {
    if case .answer(_, let isYes) = request {
      return isYes ? "Accepted; the network is on its way." : "Declined; Bluetooth carries on."
    }
    return ([summary.sentence] + summary.questions.map(\.advice)).joined(separator: "\n")
  }

  private static func run(_ invocation: Invocation) throws {
    let request = try request(for: invocation.operands)
    let service = try invocation.service()
    guard case .status(let status) = try service.ask(.status), status.direct != nil else {
      throw Failure(.failed, "the running service is too old for this; run `earshot stop`, then try again")
    }
    if case .connect(let peer) = request, !invocation.has(.json) { Console.note(asking(peer)) }
    guard case .direct(let summary) = try service.askWhileAlive(.direct(request)) else { throw Failure.unexpectedReply }
    try invocation.report(summary.json, or: text(of: summary, after: request))
  }

  static func asking(_ peer: String) -> String {
    "Asking \(peer.printable) for a direct Wi-Fi network. While it lasts, your Wi-Fi is on no other."
  }
}

extension DirectSummary {
  var json: JSON {
    [
      "network": network?.name, "host": network?.isHost ?? false, "up": network?.isUp ?? false,
      "displaced": network?.displaced, "peers": peers.map(\.json), "questions": questions.map(\.json),
    ]
  }
}

extension DirectQuestion {
  var json: JSON { peer.json + ["displaced": displaced, "by_hand": isByHand] }

  /// For somebody at a shell. Safe to print.
  var advice: String { "\(sentence) Answer with `earshot direct accept` or `earshot direct decline`." }
}
