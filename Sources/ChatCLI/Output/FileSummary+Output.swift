import ChatModel

extension FileSummary {
  var awaitsAnswer: Bool { status == .offered && !isOutgoing }
  var percent: Int { size == 0 ? 100 : Int(Double(doneBytes) / Double(size) * 100) }

  /// Its status, for people.
  var progress: String {
    guard status == .moving else { return status.rawValue }
    return isStalled != true ? "moving, \(percent)%" : doneBytes == 0 ? "waiting" : "stalled, \(percent)%"
  }

  var json: JSON {
    [
      "id": id, "from": from.name, "from_id": from.id, "to": to.name, "to_id": to.id, "room": room,
      "direction": isOutgoing ? "out" : "in", "name": name, "size": size, "done_bytes": doneBytes,
      "status": status.rawValue, "path": path, "reason": reason, "entries": entries, "stalled": isStalled ?? false,
    ]
  }

  /// Safe to print.
  var sentence: String {
    let (what, who) = ("\(name.printable) (\(extent))", peer.label)
    return switch (status, isOutgoing) {
    case (.queued, _): "\(what) is queued for \(who)."
    case (.offered, true): "Offered \(what) to \(who)."
    case (.offered, false): "\(who) offers \(what), as transfer \(id)."
    case (.moving, _): "\(isOutgoing ? "Sending \(what) to" : "Receiving \(what) from") \(who): \(percent)%."
    case (.done, true): "\(who) has \(what)."
    case (.done, false):
      "Saved \(what) from \(who) as \(path?.printable ?? "")\(reason.map { "; \($0.printable)" } ?? "")."
    case (.declined, true): "\(who) declined \(what)."
    case (.declined, false): "Declined \(what) from \(who)."
    case (.failed, _): "\(what) \(isOutgoing ? "to" : "from") \(who) has failed: \(reason?.printable ?? "")."
    }
  }
}
