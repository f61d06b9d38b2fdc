import ChatControl
import EarshotCore

extension Event {
  /// Nil for a notice, which is no result.
  var json: JSON? {
    switch self {
    case .ready:
      ["event": JSON("ready")]
    case .peer(let summary):
      [
        "event": JSON("peer"), "id": JSON(summary.peer.id), "name": JSON(summary.peer.name),
        "state": JSON(summary.state), "via": JSON(summary.via?.name),
      ]
    case .invitation(let peer, let code, let note):
      [
        "event": JSON("invitation"), "from": JSON(peer.name), "from_id": JSON(peer.id), "code": JSON(code),
        "note": JSON(note.isEmpty ? nil : note), "room": .null,
      ]
    case .message(let seq, let id, let peer, let text, let time, let via):
      [
        "event": JSON("message"), "seq": JSON(seq), "id": JSON(id), "from": JSON(peer.name), "from_id": JSON(peer.id),
        "room": .null, "text": JSON(text), "time": JSON(Format.timestamp(time)), "via": JSON(via),
      ]
    case .delivered(let seq, let id, let peer):
      ["event": JSON("delivered"), "seq": JSON(seq), "id": JSON(id), "to": JSON(peer.name), "to_id": JSON(peer.id)]
    case .link(let link):
      [
        "event": JSON("link"), "peer": JSON(link.peer?.name), "peer_id": JSON(link.peer?.id),
        "kind": JSON(link.kind.name), "state": JSON(link.state), "reason": JSON(link.reason),
      ]
    case .left(let seq, let peer):
      ["event": JSON("left"), "seq": JSON(seq), "from": JSON(peer.name), "from_id": JSON(peer.id), "room": .null]
    case .file(let seq, let file):
      .object([("event", JSON("file"))] + (seq.map { [("seq", JSON($0))] } ?? []) + file.fields)
    case .notice:
      nil
    }
  }

  /// It comes several times a second, which is too often for a line each.
  var isProgress: Bool { if case .file(nil, let file) = self { file.status == .moving } else { false } }

  /// Safe to print.
  var text: String {
    switch self {
    case .ready:
      "* Watching; Ctrl-C ends it."
    case .peer(let summary):
      "* \(summary.peer.label): \(summary.state)\(summary.via.map { " (\($0.title))" } ?? "")"
    case .invitation(let peer, let code, let note):
      "* \(peer.label) invites you to chat, with code \(code)\(note.isEmpty ? "." : ": \"\(note.printable)\"")"
    case .message(_, _, let peer, let text, let time, _):
      Format.message(text, from: peer.label, at: Format.localTime(time))
    case .delivered(_, let id, let peer):
      "* Delivered to \(peer.label): \(id.printable)"
    case .link(let link):
      "* \(link.kind.title) to \(link.peer?.label ?? link.address.printable): \(link.state), \(link.reason.printable)"
    case .left(_, let peer):
      "* \(peer.label) left the chat."
    case .file(_, let file):
      "* \(file.sentence)"
    case .notice(let text):
      "* \(text)"
    }
  }
}

extension PeerRef {
  var json: JSON { ["id": JSON(id), "name": JSON(name)] }

  func json(code: String) -> JSON { ["id": JSON(id), "name": JSON(name), "code": JSON(code)] }
}
