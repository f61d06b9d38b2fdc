import ChatModel

/// Words the comings and goings of peers, and their changes of link.
struct PresenceNotices {
  private var known: [String: PeerSummary] = [:]

  /// Peers who have just been listed need no announcement.
  init(knowing peers: [PeerSummary]) {
    for summary in peers where summary.state != "away" { known[summary.peer.id] = summary }
  }

  func isConnected(_ id: String) -> Bool { known[id]?.state == "connected" }

  mutating func news(of summary: PeerSummary) -> String? {
    let (before, name) = (known[summary.peer.id], summary.peer.label)
    known[summary.peer.id] = summary.state == "away" ? nil : summary
    let link = summary.via.map { " over \($0.title)" } ?? ""
    switch summary.state {
    case "connected" where before?.state != "connected": return "Connected to \(name)\(link)."
    case "connected" where before?.via != summary.via && summary.via != nil:
      return "The chat with \(name) now runs\(link)."
    case "nearby" where before == nil && summary.isStranger: return "\(name) is nearby; /invite \(name) starts a chat."
    case "away" where before != nil && summary.isStranger: return "\(name) is no longer nearby."
    default: return nil
    }
  }
}

extension PeerSummary {
  var isStranger: Bool { !isContact && room == nil }
}
