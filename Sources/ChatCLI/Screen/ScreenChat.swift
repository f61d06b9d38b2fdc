import ChatControl
import ChatStore
import EarshotLinux

/// The chat on the whole screen: one loop that takes keys and events, and draws again.
final class ScreenChat: ChatDisplay {
  private static let tick: Duration = .seconds(2)
  private static let flashTime: Duration = .seconds(6)
  /// A stream of messages is drawn this often at most.
  private static let framePause: Duration = .milliseconds(40)
  /// The list of who is nearby is kept fresh for so long after a key, since scanning has its price.
  private static let searchTimeAfterKey: Duration = .seconds(120)

  let chat: Chat
  let transcript: Transcript
  let terminal: Terminal
  var state: ScreenState = ScreenState()
  private var presence: PresenceNotices
  private var drafts: [String: String] = [:]
  private var isStale: Bool = true
  private var (lastKey, flashEnd, nextSearch, nextRefresh): (Instant, Instant, Instant, Instant)

  init(_ chat: Chat, on terminal: Terminal) {
    (self.chat, self.terminal) = (chat, terminal)
    transcript = Transcript(database: chat.database)
    presence = PresenceNotices(knowing: chat.overview.peers)
    let now = Reactor.shared.now
    (lastKey, flashEnd, nextSearch, nextRefresh) = (now, now, now, now)
    chat.display = self
  }

  var layout: ScreenLayout { ScreenLayout(chat: chat, state: state, transcript: transcript, size: terminal.size) }

  func run(with name: String?) throws {
    defer {
      terminal.close()
      if case .canvas(let canvas) = state.overlay { try? chat.games.keep(draft: canvas.picture, of: canvas.cardID) }
      for text in [state.editor.text] + drafts.values where !text.isEmpty {
        Console.note("Not sent: \(text.printable)")
      }
    }
    try chat.searchHard()
    try refresh()
    if let name {
      reportingFailure { try chat.openOrInvite(name) }
    } else {
      choose(state.sidebar.entries.first { $0.unread > 0 } ?? state.sidebar.entries.first)
    }
    if chat.isServiceOutdated { reportingFailure { throw Failure(.failed, ControlClient.outdatedNotice) } }
    var keyboard = ScreenKeyboard(screen: self)
    while !chat.hasQuit {
      try takeEvents()
      reportingFailure(chat.followLongRequest)
      let now = Reactor.shared.now
      if now >= nextRefresh + (isStale ? .zero : Self.tick) { try refresh() }
      let frame = try layout.compose()
      if case .canvas = state.overlay { terminal.wantsMouse = true } else { terminal.wantsMouse = false }
      terminal.draw(frame.rows, cursor: frame.cursor)
      keyboard.noteDrawn()
      let pause = nextRefresh + (isStale ? .zero : Self.tick) - Reactor.shared.now
      _ = waitUntilReadable(
        terminal.descriptors + (isStale ? [] : chat.descriptors), seconds: max(pause / .seconds(1), 0))
      while !chat.hasQuit, let key = try terminal.nextKey() {
        lastKey = Reactor.shared.now
        reportingFailure { try keyboard.handle(key) }
      }
    }
  }

  /// What was being typed stays with the conversation that it was meant for.
  func choose(_ entry: Sidebar.Entry?) {
    if entry?.address != state.chosen {
      if let old = state.chosen, !state.editor.text.hasPrefix("/") {
        drafts[old] = state.editor.text
        state.editor.text = entry.flatMap { drafts.removeValue(forKey: $0.address) } ?? ""
      }
      transcript.scrollToEnd()
      (state.link, state.flash) = (nil, nil)
      if entry?.conversation != nil { transcript.forgetGeneralNotes() }
    }
    (state.chosen, chat.conversation, isStale) = (entry?.address, entry?.conversation, true)
  }

  /// Desktop notifications come again meanwhile, since nobody sees the chat.
  func suspend() throws {
    chat.unsubscribe()
    terminal.suspend()
    try chat.subscribe()
    isStale = true
  }

  func say(_ notice: String) { transcript.note(notice, .faint, in: chat.conversation) }

  func complain(_ failure: Failure) {
    transcript.note(failure.message.printable, .alert, in: chat.conversation)
    if state.overlay != nil || transcript.isScrolled { flash(failure.message.printable) }
  }

  func show(_ text: String) { state.overlay = .text(text.lines) }

  func showHelp() {
    let sections = [ScreenKeys.all, SlashCommand.allCases.map { ($0.synopsis, $0.summary) }]
    let marks = "Your messages are marked … while queued, ✓ once stored on the other side, and ✗ if they have failed."
    show((sections.map { Format.table($0.map { [$0, $1] }) } + [marks]).joined(separator: "\n\n"))
  }

  func show(_ card: CardSummary) {
    state.flash = nil
    guard let secret = chat.games.secret(of: card.card.id), let here = chat.conversation,
      here.id == secret.conversationID
    else { return state.overlay = .card(card) }
    showCanvas(for: secret, in: here)
  }

  func showCanvas(for secret: Secret, in conversation: Conversation) {
    state.overlay = .canvas(Canvas(for: secret, in: conversation))
  }

  func open(_ conversation: Conversation) throws {
    try reloadSidebar(keeping: conversation.address)
    // An answer that comes in the middle of a line must not send that line to somebody else.
    guard state.editor.isEmpty || chat.conversation == nil || state.chosen == conversation.address else {
      return flash("\(conversation.title) is in your list now")
    }
    choose(state.sidebar[conversation.address])
  }

  private func flash(_ text: String) {
    (state.flash, flashEnd) = (Cells.displayable(text), Reactor.shared.now + Self.flashTime)
  }

  private func takeEvents() throws {
    let deadline = Reactor.shared.now + Self.framePause
    while let batch = try nextEvents() {
      isStale = true
      batch.forEach(note)
      if Reactor.shared.now > deadline { break }
    }
  }

  /// A chat that was stopped for long has fallen behind. It shows what is stored, so it only needs to listen again.
  private func nextEvents() throws -> [Event]? {
    do { return try chat.nextEvents() } catch let failure as Failure where failure != ControlClient.serviceGone {
      try chat.subscribe()
      return []
    }
  }

  private func note(_ event: Event) {
    func tell(_ text: String, about address: String) {
      transcript.note(text, .faint, in: state.sidebar[address]?.conversation ?? chat.conversation)
    }
    switch event {
    case .peer(let summary):
      guard let news = presence.news(of: summary), summary.isContact else { return }
      if let known = try? chat.database.conversations.find(summary.peer.id) {
        transcript.note(news, .faint, in: known)
      }
      if state.chosen == summary.peer.id, let link = summary.via { flash("now over \(link.title)") }
    case .notice(let text): say(text)
    case .roomNews(let room, let text):
      if state.sidebar["+\(room)"] == nil { try? reloadSidebar(keeping: chat.conversation?.address) }
      tell(text, about: "+\(room)")
    case .message(_, let message) where message.isLate && state.chosen == message.room.map({ "+\($0)" }):
      flash("\(message.from.label) wrote further up")
    case .left(_, let peer, let room, _): tell(String(event.text.dropFirst(2)), about: room.map { "+\($0)" } ?? peer.id)
    case .file(_, let file) where file.status.isFinal:
      tell(file.sentence, about: file.room.map { "+\($0)" } ?? file.peer.id)
    case .card(_, let card):
      if case .card(let open, let scroll) = state.overlay, open.card.id == card.card.id, open.room == card.room {
        state.overlay = .card(card, scroll: scroll)
      } else if card.author.id != chat.overview.status.id, state.chosen == card.room.map({ "+\($0)" }) ?? card.author.id
      {
        flash("^O opens the card")
      }
    default: break
    }
  }

  private func reloadSidebar(keeping address: String?) throws {
    state.sidebar = Sidebar(
      try chat.refresh(), conversations: try chat.database.conversations.all(), open: address)
  }

  private func refresh() throws {
    Format.followTimeZone()
    let newest = try chat.database.conversations.newestItem()
    try chat.followRename()
    state.chosen = chat.conversation?.room.map { "+\($0.name)" } ?? state.chosen
    try reloadSidebar(keeping: chat.conversation?.address)
    // A stranger may have gone or become a contact.
    let entry = state.sidebar[state.chosen]
    chat.conversation = entry?.conversation
    if state.chosen == nil || entry == nil, chat.longRequest == nil, state.editor.isEmpty {
      choose(state.sidebar.entries.allSatisfy { $0.conversation == nil } ? state.sidebar.entries.first : nil)
    }
    if let entry, entry.unread > 0, chat.conversation != nil, !transcript.isScrolled {
      reportingFailure { try chat.service.ask(.markRead(entry.address, through: newest)) }
      try reloadSidebar(keeping: entry.address)
    }
    reportingFailure {
      for news in try chat.games.judge() {
        transcript.note(news.text, .faint, in: state.sidebar[news.conversation]?.conversation)
      }
    }
    if case .canvas(let canvas) = state.overlay, chat.games.secret(of: canvas.cardID) == nil { state.overlay = nil }
    if let id = entry?.peer?.peer.id, case .links(_, let links, _, _)? = try? chat.service.ask(.links(peer: id)) {
      state.link = links.first { $0.state == "active" }
    }
    let now = Reactor.shared.now
    if now >= flashEnd { state.flash = nil }
    if now >= nextSearch, chat.conversation == nil, now - lastKey < Self.searchTimeAfterKey {
      try chat.searchHard()
      nextSearch = now + .seconds(Chat.searchSeconds - 2)
    }
    (isStale, nextRefresh) = (false, now + Self.framePause)
  }
}
