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
  private var news: ScreenNews
  private var attention: ScreenAttention = ScreenAttention()
  private var drafts: [String: (text: String, intent: Intent?)] = [:]
  /// Whether the user has seen the open conversation to its end, and goes on looking.
  private var isFollowing: Bool = false
  private var isStale: Bool = true
  private var (flashEnd, nextSearch, nextRefresh): (Instant, Instant, Instant)

  init(_ chat: Chat, on terminal: Terminal) {
    (self.chat, self.terminal) = (chat, terminal)
    transcript = Transcript(database: chat.database, thumbnails: Thumbnails(for: terminal))
    news = ScreenNews(knowing: chat.overview.peers)
    let now = Reactor.shared.now
    (flashEnd, nextSearch, nextRefresh) = (now, now, now)
    chat.display = self
  }

  var layout: ScreenLayout {
    ScreenLayout(chat: chat, state: state, transcript: transcript, size: terminal.size, prompt: Prompt(in: chat, state))
  }

  /// Whether a new message in the open conversation would be on the screen.
  private var showsEnd: Bool { !transcript.isScrolled && state.overlay == nil }

  func run(with name: String?) throws {
    defer {
      terminal.close()
      if case .canvas(let canvas) = state.overlay {
        _ = try? chat.play(.keep(draft: canvas.picture), in: canvas.conversation)
      }
      attention.noteTyping(in: nil, to: chat)
      let unsent = [(text: state.editor.text, intent: state.intent)] + drafts.values
      for text in unsent.flatMap({ [$0.text, $0.intent?.draft ?? ""] }) where !text.isEmpty {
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
      attention.report(to: chat, showsEnd: showsEnd)
      keyboard.noteDrawn(try draw())
      let pause = nextRefresh + (isStale ? .zero : Self.tick) - Reactor.shared.now
      _ = waitUntilReadable(
        terminal.descriptors + transcript.thumbnails.descriptors + (isStale ? [] : chat.descriptors),
        seconds: max(pause / .seconds(1), 0))
      try takeKeys(&keyboard)
    }
  }

  /// What was being typed stays with the conversation that it was meant for.
  func choose(_ entry: Sidebar.Entry?) {
    if entry?.address != state.chosen {
      if let old = state.chosen, !state.editor.text.hasPrefix("/") {
        drafts[old] = (state.editor.text, state.intent)
        (state.editor.text, state.intent) = entry.flatMap { drafts.removeValue(forKey: $0.address) } ?? ("", nil)
      } else {
        state.intent = nil
      }
      transcript.scrollToEnd()
      endPicking()
      (state.link, state.flash, transcript.firstUnread, isFollowing) = (nil, nil, nil, false)
      if entry?.conversation != nil { transcript.forgetGeneralNotes() }
    }
    (state.chosen, chat.conversation, isStale) = (entry?.address, entry?.conversation, true)
  }

  /// An edit or a reaction sets aside what is in the line.
  func begin(_ intent: Intent, with text: String = "") {
    endPicking()
    if let earlier = state.intent, earlier.kind != .reply { state.editor.text = earlier.draft }
    var intent = intent
    if intent.kind != .reply { (intent.draft, state.editor.text) = (state.editor.text, text) }
    state.intent = intent
  }

  func endPicking() { (transcript.picked, state.search) = (nil, nil) }

  /// Whoever writes has read what is above.
  func noteSent() {
    transcript.scrollToEnd()
    transcript.firstUnread = nil
  }

  /// Desktop notifications come again meanwhile, since nobody sees the chat.
  func suspend() throws {
    chat.unsubscribe()
    terminal.suspend()
    try chat.subscribe()
    attention.reset()
    (isStale, isFollowing) = (true, false)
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
    guard let game = chat.game(card.card.id), let here = chat.conversation, here.id == game.conversationID else {
      return state.overlay = .card(card)
    }
    showCanvas(for: game, in: here)
  }

  func show(_ link: GuestLinkSummary) {
    state.overlay = .scannable(link.steps(answeredBy: "Ctrl-Y"), isColoured: terminal.showsPictures)
  }

  func showCanvas(for game: Game, in conversation: Conversation) {
    state.overlay = .canvas(Canvas(for: game, in: conversation))
  }

  func find(_ text: String, in conversation: Conversation) throws { try MessagePicker(on: self).find(text) }

  func open(_ conversation: Conversation) throws {
    try reloadSidebar(keeping: conversation.address)
    // For a room the code stays up, since more guests are likely to come.
    if case .scannable = state.overlay, conversation.room == nil { state.overlay = nil }
    // An answer that comes in the middle of a line must not send that line to somebody else.
    guard state.editor.isEmpty || chat.conversation == nil || state.chosen == conversation.address else {
      return flash("\(conversation.title) is in your list now")
    }
    choose(state.sidebar[conversation.address])
  }

  func flash(_ text: String) {
    (state.flash, flashEnd) = (Cells.displayable(text), Reactor.shared.now + Self.flashTime)
  }

  /// Returns the prompt that is on the screen now.
  private func draw() throws -> Prompt? {
    transcript.thumbnails.collect()
    transcript.ownName = chat.overview.status.name
    if chat.conversation == nil { endPicking() }
    var layout = layout
    if transcript.picked != nil {
      layout.pickerKeys = MessagePicker.keys(
        for: try MessagePicker(on: self).picked(), isSearching: state.search != nil)
    }
    let frame = try layout.compose()
    if case .canvas = state.overlay { terminal.wantsMouse = true } else { terminal.wantsMouse = false }
    terminal.title = state.sidebar.unread > 0 ? "(\(state.sidebar.unread)) Earshot" : "Earshot"
    terminal.draw(frame.rows, cursor: frame.cursor)
    return layout.prompt
  }

  private func takeKeys(_ keyboard: inout ScreenKeyboard) throws {
    let (line, wasSeeing) = (state.editor.text, attention.isLooking && showsEnd)
    while !chat.hasQuit, let key = try terminal.nextKey() {
      attention.note(key)
      reportingFailure { try keyboard.handle(key) }
    }
    if wasSeeing != (attention.isLooking && showsEnd) { isStale = true }
    guard case let text = state.editor.text, !text.utf8.elementsEqual(line.utf8) else { return }
    let isMessage = !text.isEmpty && !text.hasPrefix("/") && state.intent?.kind ?? .reply == .reply
    attention.noteTyping(in: isMessage ? chat.conversation?.address : nil, to: chat)
  }

  private func takeEvents() throws {
    let deadline = Reactor.shared.now + Self.framePause
    while let batch = try nextEvents() {
      isStale = true
      for event in batch {
        if case .alert = event { attention.ring(terminal) } else { news.tell(of: event, on: self) }
      }
      if Reactor.shared.now > deadline { break }
    }
  }

  /// A chat that was stopped for long has fallen behind. It shows what is stored, so it only needs to listen again.
  private func nextEvents() throws -> [Event]? {
    do { return try chat.nextEvents() } catch let failure as Failure where failure != ControlClient.serviceGone {
      try chat.subscribe()
      attention.reset()
      return []
    }
  }

  func reloadSidebar(keeping address: String?) throws {
    state.sidebar = Sidebar(
      try chat.refresh(), conversations: try chat.database.conversations.all(),
      muted: try chat.database.conversations.muted(), open: address)
  }

  /// What comes while the user looks is read at once. Anything else gets a line above it, and waits.
  private func read(_ unread: Int, in conversation: Conversation, through newest: Int64) throws {
    let isSeeing = attention.isLooking && showsEnd
    if unread > 0, !isFollowing || !isSeeing {
      transcript.firstUnread = try HistoryTable(chat.database, of: conversation).firstUnread(of: unread)
    }
    isFollowing = isSeeing
    guard unread > 0, isSeeing else { return }
    reportingFailure { try chat.service.ask(.markRead(conversation.address, through: newest)) }
    try reloadSidebar(keeping: conversation.address)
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
    if let entry, let conversation = chat.conversation { try read(entry.unread, in: conversation, through: newest) }
    if case .canvas(let canvas) = state.overlay, chat.game(canvas.cardID) == nil { state.overlay = nil }
    if let id = entry?.peer?.peer.id, case .links(_, let links, _, _)? = try? chat.service.ask(.links(peer: id)) {
      state.link = links.first { $0.state == "active" }
    }
    let now = Reactor.shared.now
    if now >= flashEnd { state.flash = nil }
    if now >= nextSearch, chat.conversation == nil, now - attention.lastKey < Self.searchTimeAfterKey {
      try chat.searchHard()
      nextSearch = now + .seconds(Chat.searchSeconds - 2)
    }
    (isStale, nextRefresh) = (false, now + Self.framePause)
  }
}
