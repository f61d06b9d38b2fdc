import ChatModel

extension Event {
  /// Nil for a notice, which is no result.
  var json: JSON? {
    switch self {
    case .ready: ["event": "ready"]
    case .peer(let summary): ["event": "peer"] + summary.peer.json + ["state": summary.state, "via": summary.via?.name]
    case .invitation(let invitation): ["event": "invitation"] + invitation.json
    case .message(let seq, let message):
      [
        "event": "message", "seq": seq, "id": message.id, "from": message.from.name, "from_id": message.from.id,
        "room": message.room, "text": message.text, "time": Format.timestamp(message.time), "via": message.via,
        "late": message.isLate, "after_gap": message.followsGap ?? false, "partial": message.isPartial ?? false,
        "written": Format.timestamp(message.written ?? message.time), "reply_to": message.replyTo,
        "guest_of": message.host?.id,
      ]
    case .correction(let seq, let summary): summary.json(seq: seq)
    case .card(let seq, let card): ["event": "card", "seq": seq] + card.json
    case .delivered(let seq, let id, let peer, let room):
      ["event": "delivered", "seq": seq, "id": id, "to": peer.name, "to_id": peer.id, "room": room]
    case .link(let link): ["event": "link"] + link.briefJSON
    case .directQuestion(let question): ["event": "direct_question"] + question.json
    case .left(let seq, let peer, let room, let wasRemoved):
      [
        "event": "left", "seq": seq, "from": peer.name, "from_id": peer.id, "room": room,
        "removed": wasRemoved ?? false,
      ]
    case .file(let seq, let file): (seq == nil ? ["event": "file"] : ["event": "file", "seq": seq]) + file.json
    case .notice, .roomNews, .joined, .changed, .alert: nil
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
        at: message.shownTime + place(message.room) + message.remarks.map { " (\($0))" }.joined())
    case .correction(_, let summary): summary.text(at: Format.localTime(summary.time) + place(summary.room))
    case .card(_, let summary):
      Format.message(
        summary.card.caption, from: summary.author.label,
        at: "*\(place(summary.room)) [card \(summary.card.id.prefix(6))]")
    case .delivered(_, let id, let peer, _): "* Delivered to \(peer.label): \(id.printable)"
    case .link(let link):
      "* \(link.kind.title) to \(link.peer?.label ?? link.address.printable): \(link.state), \(link.reason.printable)"
        + ((link.route ?? link.interface).map { " (\($0.printable))" } ?? "")
    case .directQuestion(let question): "* \(question.advice)"
    case .left(_, let peer, let room, let wasRemoved):
      "* \(peer.label) \(wasRemoved == true ? "was removed from" : "left") \(room.map { "+\($0)" } ?? "the chat")."
    case .file(_, let file): "* \(file.sentence)"
    case .notice(let text), .roomNews(_, let text), .joined(_, let text): "* \(text.printable)"
    case .changed, .alert: ""
    }
  }
}

extension MessageSummary {
  fileprivate var shownTime: String {
    let isOfThatDay = Format.localDay(written ?? time) == Format.localDay(time)
    return Format.localTime(written ?? time, as: isOfThatDay ? "%H:%M" : Format.dayAndTime)
  }

  fileprivate var remarks: [String] {
    [
      Format.lateness(written: written ?? time, arrived: time) ?? (isLate ? "late" : nil),
      replyTo == nil ? nil : "reply", followsGap == true ? "an earlier message is missing" : nil,
      isPartial == true ? "not sent to every member" : nil,
    ].compactMap(\.self)
  }
}

extension CorrectionSummary {
  fileprivate func json(seq: Int64) -> JSON {
    let (event, more): (String, JSON) =
      switch correction {
      case .edit(let text): ("edited", ["text": text])
      case .delete: ("deleted", [:])
      case .react(let emoji): ("reaction", ["emoji": emoji, "author": author.name, "author_id": author.id])
      }
    return [
      "event": event, "seq": seq, "id": id, "from": from.name, "from_id": from.id, "room": room,
      "time": Format.timestamp(time),
    ] + more
  }

  fileprivate func text(at time: String) -> String {
    switch correction {
    case .edit(let text): Format.message(text, from: from.label, at: "\(time) (edited)")
    case .delete: "* \(from.label) deleted a message."
    case .react(let emoji?): "* \(from.label) reacted with \(emoji.printable) to a message from \(author.label)."
    case .react(nil): "* \(from.label) took back a reaction."
    }
  }
}
