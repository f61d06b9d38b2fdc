import ChatModel
import Glibc

enum RoomCommand {
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Look for the peers for S seconds (30)")

  static let command: Command = Command(
    name: "room", summary: "Create a group chat, invite to one, or list yours",
    operands: [.required("create|invite|list"), .optional("ROOM"), .any("PEER")],
    options: [timeout, InviteCommand.yes],
    details: """
      Write to a room as +ROOM, answer its invitation with `accept +ROOM`, and leave it with `leave +ROOM`.
      `invite` does not wait for the answers. Somebody who is no contact is shown a code, as you are.
      """,
    examples: ["earshot room create trip", "earshot room invite trip bob cy", "earshot send +trip we leave at six"],
    run: run)

  static func request(for words: [String], timeout: Double) throws(Failure) -> Request {
    switch (words.first ?? "list", words.count) {
    case ("list", ...1): return .rooms
    case ("create", 2): return .createRoom(name: words[1])
    case ("invite", 3...): return .inviteToRoom(name: words[1], peers: Array(words.dropFirst(2)), timeout: timeout)
    default: throw Failure(.usage, "write `room create NAME`, `room invite NAME PEER...` or `room list`")
    }
  }

  static func table(of rooms: [RoomSummary]) -> String {
    let rows = rooms.map { room in
      let people = room.members.map(\.label) + room.invited.map { "\($0.label) (invited)" }
      return ["+\(room.name)", room.status == "joining" ? "(waiting for the inviter)" : people.joined(separator: ", ")]
    }
    return Format.table([["ROOM", "MEMBERS"]] + rows)
  }

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(timeout) ?? InviteCommand.defaultTimeout
    let request = try request(for: invocation.operands, timeout: seconds)
    let reply = try InviteCommand.converse(request, for: invocation, taking: seconds)
    guard case .rooms(let rooms) = reply else { throw Failure.unexpectedReply }
    let hint = "You are in no room; `earshot room create NAME` starts one."
    try invocation.report(rooms.map(\.json), or: table(of: rooms), ifEmpty: hint)
  }
}
