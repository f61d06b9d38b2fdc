import ChatStore

extension HistoryEntry {
  var shownText: String { cardID.map { "[card \($0.prefix(6))] \(text)" } ?? text }

  /// As `status`, but our edit must have arrived too, and of a deleted message only the deletion counts.
  var shownStatus: MessageStatus {
    [.queued, .failed].first(where: openDeliveries.values.contains) ?? (sender == nil ? .delivered : .received)
  }

  /// What is said of it in brackets. Safe to print.
  var remarks: [String] {
    [Format.lateness(written: written, arrived: time), isEdited ? "edited" : nil].compactMap(\.self)
  }

  /// Safe to print.
  var quoteLine: String? {
    quote.map { quote in
      let start = quote.start.map { Cells.clipped($0.printable, to: 60) }
      return "↳ \(quote.label ?? "you"): \(start ?? (quote.isDeleted ? "(deleted)" : "(not here)"))"
    }
  }

  /// Safe to print.
  var reactionLine: String? {
    let groups = Dictionary(grouping: reactions, by: \.emoji).sorted {
      ($1.value.count, $0.key) < ($0.value.count, $1.key)
    }
    let words = groups.map { "\($0.printable) \($1.map { $0.label ?? "you" }.joined(separator: ", "))" }
    return words.isEmpty ? nil : words.joined(separator: "  ")
  }

  /// What belongs above it, if something is known to be missing there. Safe to print.
  var gap: String? {
    missing.isEmpty
      ? nil : "[missing: something that \(missing.map(\.label).joined(separator: " and ")) wrote before this]"
  }

  var leftOut: [PeerRef] { if case .members(let members)? = omission { members } else { [] } }

  /// Why others may not have somebody else's message. Safe to print.
  var caveat: String? {
    switch omission {
    case nil: nil
    case .unsigned: "unsigned, so others may not have it"
    case .members(let members): "not sent to \(members.map(\.label).joined(separator: ", "))"
    }
  }

  /// Who does not have it, or its correction. Safe to print.
  var shortfall: String {
    [MessageStatus.queued, .failed].compactMap { status in
      let names = openDeliveries.filter { $0.value == status }.map(\.key.name.printable).sorted()
      return names.isEmpty ? nil : "\(status.rawValue) for \(names.joined(separator: ", "))"
    }.joined(separator: "; ")
  }

  /// Safe to print.
  func line(ownName: String, withID: Bool = false) -> String {
    var marks = (withID ? ["id \(id.printable)"] : []) + remarks + (isDeleted ? ["deleted"] : [])
    if shownStatus == .queued || shownStatus == .failed {
      marks.append(deliveries.count > 1 ? shortfall : shownStatus.rawValue)
    }
    let time =
      Format.localTime(written, as: Format.dayAndTime)
      + (marks + [caveat].compactMap(\.self)).map { " (\($0))" }.joined()
    let message = Format.message(shownText, from: senderLabel ?? ownName.printable, at: time)
    return ([gap, message] + [quoteLine, reactionLine].map { $0.map { "    \($0)" } }).compactMap(\.self).joined(
      separator: "\n")
  }

  func author(ownName: String) -> String {
    let name = sender?.name ?? ownName
    return guestPost?.author(hostedBy: name) ?? name
  }

  func json(ownName: String) -> JSON {
    let recipients: [JSON] = deliveries.sorted { $0.key.name < $1.key.name }.map {
      ["to": $0.key.name, "to_id": $0.key.id.description, "status": $0.value.rawValue]
    }
    let emoji: [JSON] = reactions.map {
      ["emoji": $0.emoji, "from": $0.peer?.name ?? ownName, "from_id": $0.peer?.id.description]
    }
    let arrived = Format.timestamp(time)
    return [
      "id": id, "from": author(ownName: ownName), "text": text, "time": arrived, "status": status.rawValue,
      "card": cardID, "deliveries": recipients, "missing_before": missing.map(\.json),
      "not_sent_to": leftOut.map(\.json), "unsigned": omission == .unsigned,
      "written": written == time ? arrived : Format.timestamp(written), "reply_to": quote?.id, "edited": isEdited,
      "deleted": isDeleted, "reactions": emoji,
    ]
  }

  private var openDeliveries: [StoredPeer: MessageStatus] {
    (isDeleted ? [:] : deliveries.filter { $0.value != .delivered }).merging(correctionDeliveries) { first, _ in first }
  }
}

extension Happening {
  /// For a file, that of the recipient who is furthest behind.
  var status: MessageStatus {
    guard peer == nil else { return .received }
    return transfers.contains { !$0.status.isFinal }
      ? .queued : transfers.allSatisfy { $0.status == .done } ? .delivered : .failed
  }

  /// Where the file is on this machine.
  var path: String? { transfers.first.flatMap { $0.isOutgoing || $0.status == .done ? $0.path : nil } }

  /// Safe to print. For a file it leaves out who has sent it.
  var sentence: String {
    let file = transfers.first.map { "\($0.name.printable) (\(Quantity.extent(size: $0.size, entries: $0.entries)))" }
    return switch kind {
    case .file: "[file] \(file ?? "")"
    case .joined: "\(label ?? "") has joined."
    case .left: "\(label ?? "") left the chat."
    case .removed: "\(label ?? "") was removed."
    }
  }

  /// What has become of a file, unless it is ours and everybody has it. Safe to print.
  var outcome: String? {
    guard let file = transfers.first, status != .delivered else { return nil }
    guard transfers.count == 1 else {
      return "\(transfers.count { $0.status == .done }) of \(transfers.count) members have it"
    }
    let word = [.offered: "offered", .moving: "accepted", .done: "saved as \(file.path?.printable ?? "")"][file.status]
    return (word ?? file.status.rawValue) + (file.reason.map { "; \($0.text.printable)" } ?? "")
  }

  /// Safe to print.
  func line(ownName: String) -> String {
    let time = Format.localTime(time, as: Format.dayAndTime)
    guard kind == .file else { return "\(time) -- \(sentence)" }
    return "\(time) -- \(label ?? ownName.printable): \(sentence)\(outcome.map { ", \($0)" } ?? "")"
  }

  func json(ownName: String) -> JSON {
    let files: [JSON] = transfers.map {
      [
        "id": $0.id, "peer_id": $0.peer.description, "status": $0.status.rawValue, "reason": $0.reason?.text,
      ]
    }
    return [
      "from": peer?.name ?? ownName, "time": Format.timestamp(time), "name": transfers.first?.name,
      "size": transfers.first?.size, "path": path, "transfers": files,
    ]
  }
}

extension Timeline.Entry {
  /// Safe to print.
  func line(ownName: String, withID: Bool = false) -> String {
    switch self {
    case .message(let message): message.line(ownName: ownName, withID: withID)
    case .happening(let happening): happening.line(ownName: ownName)
    }
  }

  func json(ownName: String) -> JSON {
    switch self {
    case .message(let message): ["kind": message.cardID == nil ? "message" : "card"] + message.json(ownName: ownName)
    case .happening(let happening): ["kind": happening.kind.rawValue] + happening.json(ownName: ownName)
    }
  }
}
