import ChatModel
import Glibc

enum RoomCommand {
  static let verbs: [String] = ["create", "invite", "list", "members", "admin", "remove", "rename", "accept-files"]
  static let shareHistory: Option = Option(
    name: "share-history", summary: "With create: let newcomers read what was written before they came")
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Look for the peers for S seconds (30)")

  static let command: Command = Command(
    name: "room", summary: "Create a group chat, invite to one, run it, or list yours",
    operands: [.required(verbs.joined(separator: "|")), .optional("ROOM"), .any("PEER")],
    options: [shareHistory, timeout, InviteCommand.yes],
    details: """
      Write to a room as +ROOM, answer its invitation with `accept +ROOM`, and leave it with `leave +ROOM`.
      `invite` does not wait for the answers. Somebody who is no contact is shown a code, as you are.
      `members` shows each member's role, who invited them, and when they were last heard.
      The creator is an admin. An admin names more with `admin`, removes a key for good with `remove`, and can `rename`.
      `accept-files ROOM on` saves what its members send there without asking you, and `off` asks again.
      """,
    examples: [
      "earshot room create trip --share-history", "earshot room invite trip bob cy",
      "earshot send +trip we leave at six",
      "earshot room remove trip cy", "earshot room rename trip alps",
    ],
    run: run)

  static func request(for words: [String], sharesHistory: Bool, timeout: Double) throws(Failure) -> Request {
    guard !sharesHistory || words.first == "create" else {
      throw Failure(.usage, "--share-history goes with `room create`, and cannot be changed later")
    }
    return switch (words.first ?? "list", words.count) {
    case ("list", ...1): .rooms
    case ("create", 2): sharesHistory ? .room(name: words[1], .createSharingHistory) : .createRoom(name: words[1])
    case ("invite", 3...): .inviteToRoom(name: words[1], peers: Array(words.dropFirst(2)), timeout: timeout)
    case ("members", 2): .room(name: words[1], .members)
    case ("admin", 3): .room(name: words[1], .appoint(peer: words[2]))
    case ("remove", 3): .room(name: words[1], .remove(peer: words[2]))
    case ("rename", 3): .room(name: words[1], .rename(to: words[2]))
    case ("accept-files", 3) where ["on", "off"].contains(words[2]):
      .room(name: words[1], .acceptFiles(words[2] == "on"))
    default:
      throw Failure(
        .usage,
        "write `room list`, `room create|members NAME`, `room invite NAME PEER...`, `room admin|remove NAME PEER`, "
          + "`room rename NAME NEW` or `room accept-files NAME on|off`")
    }
  }

  static func table(of rooms: [RoomSummary]) -> String {
    let rows = rooms.map { room in
      let people = room.members.map(\.label) + room.invited.map { "\($0.label) (invited)" }
      return [
        "+\(room.name)", room.status == "joining" ? "(waiting for the inviter)" : people.joined(separator: ", "),
        room.acceptsFiles == true ? "files are taken without asking" : "",
      ]
    }
    return Format.table([["ROOM", "MEMBERS", ""]] + rows)
  }

  static func table(of members: [MemberSummary]) -> String {
    let rows = members.map { member in
      let heard = member.isInReach ? "now" : member.lastHeard.map { Format.localTime($0, as: Format.dayAndTime) }
      return [member.peer.label, member.role.rawValue, member.invitedBy?.label ?? "-", heard ?? "-"]
    }
    let notes = members.flatMap { member in member.remarks(among: members).map { "\(member.peer.label) \($0)." } }
    return
      ([Format.table([["MEMBER", "ROLE", "INVITED BY", "LAST HEARD"]] + rows)] + (notes.isEmpty ? [] : [""] + notes))
      .joined(separator: "\n")
  }

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(timeout) ?? InviteCommand.defaultTimeout
    let request = try request(for: invocation.operands, sharesHistory: invocation.has(shareHistory), timeout: seconds)
    switch try InviteCommand.converse(request, for: invocation, taking: seconds) {
    case .members(let members): try invocation.report(members.map(\.json), or: table(of: members), ifEmpty: "")
    case .rooms(let rooms):
      let hint = "You are in no room; `earshot room create NAME` starts one."
      try invocation.report(rooms.map(\.json), or: table(of: rooms), ifEmpty: hint)
    default: throw Failure.unexpectedReply
    }
  }
}

extension MemberSummary {
  fileprivate var json: JSON {
    [
      "id": peer.id, "name": peer.name, "role": role.rawValue, "invited_by": invitedBy?.name,
      "invited_by_id": invitedBy?.id, "removed_by": removedBy?.name, "in_reach": isInReach,
      "last_heard": lastHeard.map(Format.timestamp), "blocked": isBlocked, "first_release": isOnFirstRelease,
      "forked": hasForked,
    ]
  }

  /// Each completes a sentence that begins with the member's name.
  fileprivate func remarks(among members: [MemberSummary]) -> [String] {
    if let removedBy { return ["was removed by \(removedBy.label)"] }
    let isOrphan = members.contains { $0.role == .removed && $0.peer.id == invitedBy?.id }
    return [
      hasForked ? "has told members different things" : nil,
      isOnFirstRelease ? "runs the first release, which carries nothing for others and ignores removals" : nil,
      isOrphan ? "stays in, although whoever invited them was removed" : nil, isBlocked ? "is blocked by you" : nil,
    ].compactMap(\.self)
  }
}
