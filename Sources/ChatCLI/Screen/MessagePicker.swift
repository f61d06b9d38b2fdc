import ChatStore

/// Picks an entry of the open conversation with the keys, and acts on it.
struct MessagePicker {
  unowned let screen: ScreenChat
  let conversation: Conversation
  private let timeline: Timeline

  init(on screen: ScreenChat) throws {
    (self.screen, conversation) = (screen, try screen.chat.openConversation())
    timeline = try Timeline(screen.chat.database, of: conversation)
  }

  /// What the key bar offers for the entry.
  static func keys(for entry: Timeline.Entry?, isSearching: Bool) -> [(String, String)] {
    let actions: [(String, String)] =
      switch entry {
      case .message(let message)? where message.cardID != nil: [("o", "open")]
      case .message(let message)? where !message.isDeleted:
        [("r", "reply"), ("+", "react"), ("c", "copy")]
          + (message.sender == nil ? [("e", "edit"), ("d", "delete")] : [])
      case .happening(let file)? where file.path != nil: [("o", "open"), ("c", "copy path")]
      default: []
      }
    return [isSearching ? ("n N", "older, newer") : ("↑ ↓", "pick")] + actions + [("Esc", "back")]
  }

  /// Without its text.
  func picked() throws -> Timeline.Entry? {
    try screen.transcript.picked.flatMap { try timeline.entries(1, from: $0, backwards: true, bytes: 1).first }
  }

  func begin() throws {
    guard let last = try timeline.entries(1, from: screen.transcript.lowestShown, backwards: true, bytes: 1).first
    else {
      throw Failure(.usage, "there is no message to pick yet")
    }
    try pick(last.position)
  }

  func find(_ text: String) throws {
    guard let hit = try timeline.find(text, beyond: .end, backwards: true) else {
      throw Failure.noMatch(for: text, in: conversation)
    }
    screen.state.search = text
    try pick(hit)
  }

  /// Whether it has taken the key. No letter goes to the line meanwhile.
  func handle(_ key: Key) throws -> Bool {
    guard let entry = try picked() else { return false }
    switch (key, entry) {
    case (.up, _), (.text("k"), _), (.control("s"), _): try step(from: entry.position, backwards: true)
    case (.down, _), (.text("j"), _): try step(from: entry.position, backwards: false)
    case (.text("n"), _), (.text("N"), _): try findNext(from: entry.position, backwards: key == .text("n"))
    case (.escape, _), (.control("c"), _), (.text("q"), _):
      screen.endPicking()
      screen.transcript.scrollToEnd()
    case (.text("o"), _), (.enter, _), (.control("o"), _): try open(entry)
    case (.text("c"), .happening(let file)): if let path = file.path { copy(path) }
    case (.text(let letter), .message(let message)) where message.cardID == nil && !message.isDeleted:
      try act(letter, on: message)
    case (.text, _), (.backspace, _), (.delete, _), (.tab, _): break
    case (.paste, _):
      screen.endPicking()
      return false
    default: return false
    }
    return true
  }

  /// The latest card, or the latest file if that is newer.
  func openLatest() throws {
    let card = try screen.chat.database.cards.latest(1, in: conversation).first.flatMap {
      try timeline.messages.entry($0.item)
    }
    if let file = try timeline.latestFile(), file.position > card?.position ?? .start {
      return try open(.happening(file))
    }
    guard card != nil else { throw Failure(.usage, "there is no card or file in this chat") }
    try screen.chat.submit("/card")
  }

  private func act(_ letter: String, on brief: HistoryEntry) throws {
    guard let message = try timeline.messages.entry(brief.key) else { return }
    switch letter {
    case "c": copy(message.text)
    case "r": screen.begin(Intent(.reply, about: message))
    case "+": screen.begin(Intent(.react, about: message))
    case "e" where message.sender == nil: screen.begin(Intent(.edit, about: message), with: message.text)
    case "d" where message.sender == nil:
      try screen.chat.checkServiceIsUpToDate()
      screen.endPicking()
      try SlashMessages(chat: screen.chat).delete(message.key)
    case "e", "d": screen.flash("only its author can change it")
    default: break
    }
  }

  private func open(_ entry: Timeline.Entry) throws {
    if case .happening(let file) = entry, file.kind == .file {
      screen.flash("opening \(try SlashFiles(chat: screen.chat).open(file))")
    } else if case .message(let message) = entry, let id = message.cardID {
      try screen.chat.submit("/card \(id)")
    }
    screen.endPicking()
  }

  /// Control characters are written out, since one could end a paste early and have the rest run as commands.
  private func copy(_ text: String) {
    let safe = text.unicodeScalars.map {
      $0.properties.generalCategory == .control && $0 != "\n" && $0 != "\t" ? String($0).printable : String($0)
    }
    screen.terminal.copy(safe.joined())
    screen.endPicking()
    screen.flash("sent to the terminal's clipboard")
  }

  private func step(from position: Timeline.Position, backwards: Bool) throws {
    let pair = try timeline.entries(2, from: position, backwards: backwards, bytes: 1)
    if let next = backwards ? pair.first : pair.last { try pick(next.position) }
  }

  private func findNext(from position: Timeline.Position, backwards: Bool) throws {
    guard let text = screen.state.search else { return }
    guard let hit = try timeline.find(text, beyond: position, backwards: backwards) else {
      return screen.flash("no \(backwards ? "older" : "newer") match")
    }
    try pick(hit)
  }

  private func pick(_ position: Timeline.Position) throws {
    let layout = screen.layout
    screen.state.flash = nil
    try screen.transcript.pick(position, in: conversation, width: layout.paneWidth, height: layout.paneHeight)
  }
}
