import ChatControl
import EarshotCore

extension Event {
  /// Nil for a notice, which is no result.
  var json: JSON? {
    func object(_ name: String, seq: Int64? = nil, _ fields: [(String, JSON)]) -> JSON {
      .object([("event", JSON(name))] + (seq.map { [("seq", JSON($0))] } ?? []) + fields)
    }
    return switch self {
    case .ready: object("ready", [])
    case .peer(let summary):
      [
        "event": JSON("peer"), "id": JSON(summary.peer.id), "name": JSON(summary.peer.name),
        "state": JSON(summary.state), "via": JSON(summary.via?.name),
      ]
    case .invitation(let invitation): object("invitation", invitation.fields)
    case .message(let seq, let message):
      [
        "event": JSON("message"), "seq": JSON(seq), "id": JSON(message.id), "from": JSON(message.from.name),
        "from_id": JSON(message.from.id), "room": JSON(message.room), "text": JSON(message.text),
        "time": JSON(Format.timestamp(message.time)), "via": JSON(message.via), "late": .bool(message.isLate),
      ]
    case .card(let seq, let card): object("card", seq: seq, card.fields)
    case .delivered(let seq, let id, let peer, let room):
      object(
        "delivered", seq: seq,
        [("id", JSON(id)), ("to", JSON(peer.name)), ("to_id", JSON(peer.id)), ("room", JSON(room))])
    case .link(let link):
      [
        "event": JSON("link"), "peer": JSON(link.peer?.name), "peer_id": JSON(link.peer?.id),
        "kind": JSON(link.kind.name), "state": JSON(link.state), "reason": JSON(link.reason),
      ]
    case .left(let seq, let peer, let room): object("left", seq: seq, peer.asSender + [("room", JSON(room))])
    case .file(let seq, let file): object("file", seq: seq, file.fields)
    case .notice, .roomNews, .changed: nil
    }
  }

  /// It comes several times a second, which is too often for a line each.
  var isProgress: Bool { if case .file(nil, let file) = self { file.status == .moving } else { false } }

  /// Safe to print.
  var text: String {
    func place(_ room: String?) -> String { room.map { " +\($0)" } ?? "" }
    return switch self {
    case .ready: "* Watching; Ctrl-C ends it."
    case .peer(let summary): "* \(summary.peer.label): \(summary.state)\(summary.via.map { " (\($0.title))" } ?? "")"
    case .invitation(let invitation): "* \(invitation.sentence)"
    case .message(_, let message):
      Format.message(
        message.text, from: message.from.label,
        at: Format.localTime(message.time) + place(message.room) + (message.isLate ? " (late)" : ""))
    case .card(_, let summary):
      Format.message(
        summary.card.caption, from: summary.author.label,
        at: "*\(place(summary.room)) [card \(summary.card.id.prefix(6))]")
    case .delivered(_, let id, let peer, _): "* Delivered to \(peer.label): \(id.printable)"
    case .link(let link):
      "* \(link.kind.title) to \(link.peer?.label ?? link.address.printable): \(link.state), \(link.reason.printable)"
    case .left(_, let peer, let room): "* \(peer.label) left \(room.map { "+\($0)" } ?? "the chat")."
    case .file(_, let file): "* \(file.sentence)"
    case .notice(let text), .roomNews(_, let text): "* \(text.printable)"
    case .changed: ""
    }
  }
}
