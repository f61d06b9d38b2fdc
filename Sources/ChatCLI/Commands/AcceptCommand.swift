import ChatModel

enum AcceptCommand {
  private static let code: Option = Option(name: "code", value: "N", summary: "Accept only if the code is N")

  static let command: Command = Command(
    name: "accept", summary: "Accept an invitation, or let a guest in", operands: [.required("TO")], options: [code],
    details:
      "The two of you are then contacts, and reconnect by yourselves. An invitation to a room makes no contacts.",
    examples: ["earshot accept ada --code 204817", "earshot accept +trip"], run: run)

  static let declineCommand: Command = Command(
    name: "decline", summary: "Say no to an invitation", operands: [.required("TO")],
    examples: ["earshot decline ada"], run: decline)

  private static func run(_ invocation: Invocation) throws {
    let digits = invocation.text(code)?.filter { $0 != " " && $0 != "-" }
    if let digits, digits.utf8.count != 6 || !digits.allSatisfy({ $0.isASCII && $0.isNumber }) {
      throw Failure(.usage, "--code cannot be \"\(digits)\"; give the six digits that the inviter sees")
    }
    let reply = try invocation.service().ask(.accept(invocation.operands[0], code: digits))
    if case .guests(let guests, _) = reply, let guest = guests.first {
      return try invocation.report(guest.json, or: guest.arrival)
    }
    guard case .paired(let peer, let code) = reply else {
      return try invocation.report(reply.room().json, or: (try? reply.room().arrival) ?? "")
    }
    try invocation.report(peer.json(code: code), or: "\(peer.label) is your contact (code \(code)).")
  }

  private static func decline(_ invocation: Invocation) throws {
    let reply = try invocation.service().ask(.decline(invocation.operands[0]))
    guard case .peer(let peer) = reply else {
      return try invocation.report(reply.room().json, or: "Declined the invitation.")
    }
    try invocation.report(peer.json, or: "Declined the invitation from \(peer.label).")
  }
}
