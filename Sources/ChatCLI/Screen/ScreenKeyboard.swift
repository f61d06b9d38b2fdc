import ChatModel

/// What each key does on the screen.
struct ScreenKeyboard {
  unowned let screen: ScreenChat
  /// The prompt as it was drawn, so that a yes never goes to one that the user has not seen.
  private var shownPrompt: Prompt?

  init(screen: ScreenChat) { self.screen = screen }

  private var chat: Chat { screen.chat }

  mutating func noteDrawn(_ prompt: Prompt?) { shownPrompt = prompt }

  mutating func handle(_ key: Key) throws {
    if case .focus = key { return }
    screen.state.choices = []
    if case .canvas(let canvas) = screen.state.overlay, try handle(key, on: canvas) { return }
    if screen.transcript.picked != nil, screen.state.overlay == nil, try MessagePicker(on: screen).handle(key) {
      return
    }
    if let intent = screen.state.intent, screen.state.overlay == nil, try handle(key, for: intent) { return }
    let (isEmpty, isListing) = (screen.state.editor.isEmpty, chat.conversation == nil && screen.state.editor.isEmpty)
    switch key {
    case .control("n"), .altDown: move(by: 1)
    case .control("p"), .altUp: move(by: -1)
    case .down where isListing: move(by: 1)
    case .up where isListing: move(by: -1)
    case .control("y"), .control("r"): try answer(key == .control("y"))
    case .control("t"): try chat.submit(chat.refresh().status.isVisible ? "/hide" : "/show")
    case .control("x"): try askToLeave()
    case .control("g"), .control("o"):
      guard screen.state.overlay.take() == nil else { return }
      try key == .control("g") ? screen.showHelp() : MessagePicker(on: screen).openLatest()
    case .control("s"):
      screen.state.overlay = nil
      try MessagePicker(on: screen).begin()
    case .alt("s"): screen.state.isSidebarHidden.toggle()
    case .control("c") where !isEmpty: _ = screen.state.editor.take()
    case .control("c"): chat.hasQuit = true
    case .control("d") where isEmpty: chat.hasQuit = true
    case .control("l"): screen.terminal.redraw()
    case .control("z"): try screen.suspend()
    case .escape: if screen.state.overlay.take() == nil { screen.transcript.scrollToEnd() }
    case .pageUp, .pageDown: try scroll(up: key == .pageUp)
    case .tab: complete()
    case .enter: try enter()
    default: screen.state.editor.apply(key)
    }
  }

  /// Whether the canvas has taken the key.
  private func handle(_ key: Key, on open: Canvas) throws -> Bool {
    var canvas = open
    switch key {
    case .enter:
      try chat.play(.send(canvas.picture), in: canvas.conversation)
      screen.state.overlay = nil
    case .escape, .control("c"), .control("o"):
      try chat.play(.keep(draft: canvas.picture), in: canvas.conversation)
      screen.state.overlay = nil
    case .control("l"), .control("z"): return false
    default:
      canvas.apply(key, ink: chat.game(canvas.cardID)?.ink ?? 0)
      screen.state.overlay = .canvas(canvas)
    }
    return true
  }

  /// Whether the reply, edit or reaction that is being written has taken the key.
  private func handle(_ key: Key, for intent: Intent) throws -> Bool {
    let (messages, line, target) = (SlashMessages(chat: chat), screen.state.editor.text, intent.message.key)
    switch (key, intent.kind) {
    case (.escape, _): break
    case (.text(let digit), .react) where line.isEmpty && Int(digit).map((0...Intent.emoji.count).contains) == true:
      try messages.correct(target, .react(Int(digit).flatMap { $0 == 0 ? nil : Intent.emoji[$0 - 1] }))
    case (.enter, .react): if !line.isEmpty { try messages.correct(target, .react(line.trimmed)) }
    case (.enter, .edit):
      guard !line.trimmed.isEmpty else {
        throw Failure(.usage, "the text is empty; to delete a message, pick it and press d")
      }
      if line != intent.message.text { try messages.correct(target, .edit(line)) }
    case (.enter, .reply):
      guard !line.trimmed.isEmpty, (try? SlashCommand.parse(line) == nil) == true else { return false }
      try messages.reply(Chat.message(in: line), to: target)
      _ = screen.state.editor.take()
      screen.noteSent()
    default: return false
    }
    screen.state.intent = nil
    if intent.kind != .reply { screen.state.editor.text = intent.draft }
    return true
  }

  private func move(by offset: Int) {
    screen.state.overlay = nil
    screen.choose(screen.state.sidebar.neighbour(of: screen.state.chosen, by: offset))
  }

  private mutating func enter() throws {
    let line = screen.state.editor.take()
    let isGuessOnCard = if case .card = screen.state.overlay { line.hasPrefix("/guess") } else { false }
    if !isGuessOnCard, screen.state.overlay.take() != nil, line.isEmpty { return }
    if line.isEmpty { screen.transcript.scrollToEnd() } else { screen.noteSent() }
    if line.isEmpty, shownPrompt == nil, chat.longRequest == nil, chat.conversation == nil,
      let address = screen.state.chosen
    {
      return try chat.openOrInvite(address)
    }
    if chat.conversation == nil, ["y", "n"].contains(line.lowercased()) { return try answer(line.lowercased() == "y") }
    let before = chat.conversation
    do {
      if !line.isEmpty { try chat.submit(line) }
    } catch {
      // A message waits in the line. A command would be glued to the next text, and Up brings it back.
      if (try? SlashCommand.parse(line) == nil) == true { screen.state.editor.text = line }
      chat.conversation = before
      throw error
    }
    if chat.conversation == nil, before != nil { screen.choose(nil) }
  }

  private mutating func answer(_ isYes: Bool) throws {
    let runner = SlashRunner(chat: chat)
    switch shownPrompt.take() {
    case .question: try chat.answer(isYes)
    case .invitation(let invitation): try runner.answer(invitation.address, code: invitation.code, isYes: isYes)
    case .file(let file): try SlashFiles(chat: chat).answer(isYes ? .accept : .decline, file.id)
    case .direct(let question): try runner.direct(.answer(peer: question.peer.id, isYes: isYes))
    case .paths(let paths, let conversation):
      guard isYes, conversation.key == chat.conversation?.key, TypedPaths.dropped(in: screen.state.editor.text) == paths
      else { break }
      try SlashFiles(chat: chat).send(paths)
      _ = screen.state.editor.take()
    case nil: break
    }
    try chat.refresh()
  }

  private func askToLeave() throws {
    let conversation = try chat.openConversation()
    guard chat.question == nil else { return }
    let text = conversation.room == nil ? "End the chat with \(conversation.title)?" : "Leave \(conversation.title)?"
    chat.question = Chat.Question(text: "\(text) The history stays.") { [unowned chat] isYes in
      if isYes { try SlashRunner(chat: chat).leave(conversation.address) }
    }
  }

  private func scroll(up: Bool) throws {
    let layout = screen.layout
    let count = max(layout.paneHeight - 2, 1)
    func moved(_ scroll: Int, in lines: [String]) -> Int {
      max(min(scroll + (up ? -count : count), layout.rows(ofOverlay: lines).count - layout.paneHeight), 0)
    }
    switch (screen.state.overlay, chat.conversation) {
    case (.text(let lines, let scroll), _): screen.state.overlay = .text(lines, scroll: moved(scroll, in: lines))
    case (.card(let card, let scroll), _): screen.state.overlay = .card(card, scroll: moved(scroll, in: card.details))
    case (.scannable(let steps, _, let isColoured), _):
      screen.state.overlay = .scannable(steps, shown: up ? 0 : steps.count - 1, isColoured: isColoured)
    case (nil, let open?) where up:
      try screen.transcript.scrollUp(by: count, in: open, width: layout.paneWidth, height: layout.paneHeight)
    case (nil, let open?): try screen.transcript.scrollDown(by: count, in: open, width: layout.paneWidth)
    default: break
    }
  }

  private func complete() {
    let members = chat.overview.rooms.flatMap { $0.members.dropFirst() }.map(\.label)
    (screen.state.editor.head, screen.state.choices) = LineCompletion.complete(
      screen.state.editor.head, names: Set(chat.overview.names + members).sorted())
  }
}
