import ChatControl
import ChatStore

/// Words the events that leave no row in a conversation, or whose row may be out of sight.
struct ScreenNews {
  private var presence: PresenceNotices

  init(knowing peers: [PeerSummary]) { presence = PresenceNotices(knowing: peers) }

  mutating func tell(of event: Event, on screen: ScreenChat) {
    let (chat, chosen) = (screen.chat, screen.state.chosen)
    switch event {
    case .peer(let summary):
      guard let news = presence.news(of: summary), summary.isContact else { return }
      if let known = try? chat.database.conversations.find(summary.peer.id) {
        screen.transcript.note(news, .faint, in: known)
      }
      if chosen == summary.peer.id, let link = summary.via { screen.flash("now over \(link.title)") }
    case .notice(let text): screen.say(text)
    case .roomNews(let room, let text):
      if screen.state.sidebar["+\(room)"] == nil { try? screen.reloadSidebar(keeping: chat.conversation?.address) }
      note(text, in: "+\(room)", on: screen)
    case .message(_, let message) where message.isLate && chosen == message.room.map({ "+\($0)" }):
      screen.flash("\(message.from.label) wrote further up")
    case .left(_, let peer, nil, _) where chosen != peer.id: screen.flash("\(peer.label) left the chat")
    case .file(_?, let file) where file.status.isFinal && (file.status != .done || !file.isOutgoing):
      screen.flash("\(file.status == .done ? "saved" : file.status.rawValue): \(file.name)")
    case .card(_, let card): tell(of: card, on: screen)
    default: break
    }
  }

  private func tell(of card: CardSummary, on screen: ScreenChat) {
    let (chat, room) = (screen.chat, card.room.map { "+\($0)" })
    if let game = GameCard(card.card), card.card.revision > 2,
      let address = room ?? (try? chat.database.cards.partner(of: card.card.id))?.description
    {
      // A caption is a peer's text, which must not pass for a notice of ours.
      note("Game, \(card.author.label): \(card.card.caption.printable)", in: address, on: screen)
      if game.drawer == chat.overview.status.id, let advice = chat.game(card.card.id)?.advice(after: card) {
        note(advice, in: address, on: screen)
      }
    }
    if case .card(let open, let scroll) = screen.state.overlay, open.card.id == card.card.id, open.room == card.room {
      screen.state.overlay = .card(card, scroll: scroll)
    } else if card.author.id != chat.overview.status.id, screen.state.chosen == room ?? card.author.id {
      screen.flash("^O opens the card")
    }
  }

  private func note(_ text: String, in address: String, on screen: ScreenChat) {
    screen.transcript.note(text, .faint, in: screen.state.sidebar[address]?.conversation ?? screen.chat.conversation)
  }
}
