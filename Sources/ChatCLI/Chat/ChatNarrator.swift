import ChatControl

/// Chooses which events are worth a line in the chat, and words them.
struct ChatNarrator {
  private var known: [String: PeerSummary] = [:]

  /// Peers who have just been listed need no announcement.
  mutating func note(_ peers: [PeerSummary]) {
    for summary in peers where summary.state != "away" { known[summary.peer.id] = summary }
  }

  func isConnected(_ peer: PeerRef) -> Bool { known[peer.id]?.state == "connected" }

  mutating func line(for event: Event) -> String? {
    switch event {
    case .ready, .delivered, .link: nil
    case .message, .left, .notice: event.text
    case .invitation(let peer, _, _):
      "\(event.text)\n  If they see the same code, /accept \(peer.label); if not, /decline \(peer.label)."
    case .file(_, let file):
      event.isProgress ? nil : event.text + (file.awaitsAnswer ? "\n  /file accept or /file decline answers it." : "")
    case .peer(let summary): news(of: summary).map { "* \($0)" }
    }
  }

  private mutating func news(of summary: PeerSummary) -> String? {
    let (before, name) = (known[summary.peer.id], summary.peer.label)
    known[summary.peer.id] = summary.state == "away" ? nil : summary
    let link = summary.via.map { " over \($0.title)" } ?? ""
    switch summary.state {
    case "connected" where before?.state != "connected": return "Connected to \(name)\(link)."
    case "connected" where before?.via != summary.via && summary.via != nil:
      return "The chat with \(name) now runs\(link)."
    case "nearby" where before == nil && !summary.isContact: return "\(name) is nearby; /invite \(name) starts a chat."
    case "away" where before != nil && !summary.isContact: return "\(name) is no longer nearby."
    default: return nil
    }
  }
}
