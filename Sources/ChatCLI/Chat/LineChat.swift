import ChatControl
import ChatStore

/// The chat, line by line: one loop over what is typed, the service's events and a long request under way.
final class LineChat: ChatDisplay {
  private static let recentMessages: Int = 10

  private let chat: Chat
  private let isInteractive: Bool = Console.isInteractive
  private var input: TextInput = TextInput()
  private var presence: PresenceNotices
  /// Conversations whose latest messages are on the screen already.
  private var onScreen: Set<String> = []
  /// The picture last printed for each game, so that a guess does not print it again.
  private var pictures: [String: Picture] = [:]

  init(_ chat: Chat) {
    self.chat = chat
    presence = PresenceNotices(knowing: chat.overview.peers)
    chat.display = self
  }

  func run(with name: String?) throws {
    if chat.isServiceOutdated { Console.note(ControlClient.outdatedNotice) }
    noteActivity()
    try greet(openingChatWith: name)
    var asked: String?
    while !chat.hasQuit {
      while let batch = try chat.nextEvents() { try show(batch) }
      do {
        try chat.followLongRequest()
      } catch {
        // A script that named a peer would otherwise pour its lines into a chat that never opened.
        if name != nil, chat.conversation == nil, !isInteractive { throw error }
        complain(Failure(error))
      }
      if let question = chat.question, question.text != asked { try say("\(question.text) Type y or n.") }
      asked = chat.question?.text
      // Piped lines wait for the invitation that they follow.
      let takesInput = isInteractive || chat.longRequest == nil
      if takesInput {
        if takeLine() { continue }
        if input.hasEnded { return }
      }
      if waitUntilReadable(chat.descriptors + (takesInput ? [input.descriptor] : [])).contains(input.descriptor) {
        try input.fill()
        noteActivity()
      }
    }
  }

  func say(_ notice: String) throws { try Console.print("* \(notice)") }
  func complain(_ failure: Failure) { Console.note("! \(failure.message.printable)") }
  func show(_ text: String) throws { try Console.print(text) }
  func showHelp() throws {
    try show(Format.table(SlashCommand.allCases.map { [$0.synopsis, $0.summary] }, indent: "  "))
  }
  func show(_ link: GuestLinkSummary) throws { try show(link.text(isColoured: false, answeredBy: "/accept NAME")) }
  func show(_ card: CardSummary) throws { try show(card.details.joined(separator: "\n")) }

  func showCanvas(for game: Game, in conversation: Conversation) throws {
    try say("You are drawing: \(game.word). Ink left: \(game.inkLeft) dots.")
    try say(
      "/draw X,Y X,Y... sends a line through those points, from 0,0 at the top left to \(Picture.width - 1),\(Picture.height - 1)."
    )
  }

  func find(_ text: String, in conversation: Conversation) throws {
    var lines: [String] = []
    try Timeline(chat.database, of: conversation).forEach(HistoryFilter(containing: text), newest: Self.recentMessages)
    {
      lines.append($0.line(ownName: chat.overview.status.name))
    }
    guard !lines.isEmpty else { throw Failure.noMatch(for: text, in: conversation) }
    try show(lines.joined(separator: "\n"))
    if lines.count == Self.recentMessages { try say("These are the newest; `earshot search` finds all.") }
  }

  func open(_ conversation: Conversation) throws {
    chat.conversation = conversation
    if isInteractive, onScreen.insert(conversation.id).inserted {
      let unread = try chat.database.conversations.all().first { $0.conversation == conversation }?.unread ?? 0
      let timeline = try Timeline(chat.database, of: conversation)
      try timeline.forEach(newest: Self.recentMessages, orFrom: timeline.messages.firstUnread(of: unread)) {
        try show($0.line(ownName: chat.overview.status.name))
      }
      try markRead(conversation.address)
    }
    try say("What you type now goes to \(conversation.title).")
  }

  private func greet(openingChatWith name: String?) throws {
    let status = chat.overview.status
    let visibility = status.isVisible ? "visible to people nearby" : "hidden (/show changes that)"
    try say("You are \(status.name.printable), \(visibility). /help lists the commands.")
    for file in chat.overview.files where file.awaitsAnswer { try show([.file(seq: nil, file)]) }
    if let name { return try chat.openOrInvite(name) }
    // This also gives a service that has just started a moment to look around.
    if case .peers(let peers, _) = try chat.service.ask(.peers(wait: 0)) { presence = PresenceNotices(knowing: peers) }
    try SlashRunner(chat: chat).listPeers()
    let contacts = chat.overview.peers.filter(\.isContact)
    if contacts.count == 1, chat.overview.rooms.isEmpty { try chat.open(contacts[0].peer.id) }
  }

  private func show(_ batch: [Event]) throws {
    var read: Set<String> = []
    for event in batch {
      switch event {
      case .ready, .changed, .delivered, .link: break
      case .alert: if isInteractive { try Console.print("\u{7}", terminator: "") }
      case .peer(let summary): try presence.news(of: summary).map(say)
      case .invitation(let invitation):
        let name = invitation.typedName
        let condition = invitation.needsComparison ? "If they see the same code" : "If you like"
        try show("\(event.text)\n  \(condition), /accept \(name); if not, /decline \(name).")
      case .file(_, let file) where file.awaitsAnswer:
        try show("\(event.text)\n  /file accept or /file decline answers it.")
      case .directQuestion(let question):
        try say("\(question.sentence)\n  /direct accept or /direct decline answers it.")
      case .card(_, let summary):
        try show(event.text)
        try chat.refresh()
        try chat.game(summary.card.id)?.advice(after: summary).map(say)
        guard let game = GameCard(summary.card), game.picture != pictures[summary.card.id] ?? Picture() else {
          continue
        }
        pictures[summary.card.id] = game.picture
        try show((game.picture.framed + [game.footnote]).joined(separator: "\n"))
      default: if !event.isProgress { try show(event.text) }
      }
      if case .message(_, let message) = event { read.insert(message.room.map { "+\($0)" } ?? message.from.id) }
      if case .left(_, let peer, nil, _) = event, peer.id == chat.conversation?.address { chat.conversation = nil }
    }
    // Older messages of another conversation have not been shown.
    let rooms = read.isEmpty ? [] : try chat.database.rooms.all()
    for address in read where onScreen.contains(rooms.first { "+\($0.name)" == address }?.id.description ?? address) {
      try markRead(address)
    }
  }

  /// Lines tell nothing of the focus, so the user counts as looking for a while after each.
  private func noteActivity() { chat.look(Attention(to: .everything, fades: true)) }

  private func markRead(_ address: String) throws {
    try chat.service.ask(.markRead(address, through: chat.database.conversations.newestItem()))
  }

  /// Whether there was a line.
  private func takeLine() -> Bool {
    var wasWaiting = true
    reportingFailure {
      guard let line = try input.nextLine() else { return wasWaiting = false }
      if isInteractive, chat.question == nil, let open = chat.conversation, let paths = TypedPaths.dropped(in: line) {
        chat.question = Chat.Question(text: "\(SlashFiles.question(about: paths, to: open)) If not, the text is sent.")
        {
          [unowned chat] in try $0 ? SlashFiles(chat: chat).send(paths) : chat.send(line)
        }
        return
      }
      let isMessage = try SlashCommand.parse(line) == nil && chat.question == nil && !line.trimmed.isEmpty
      try chat.submit(line)
      if isMessage, case .direct(let peer)? = chat.conversation, !presence.isConnected(peer.id.description) {
        try say("Queued until \(peer.name.printable) is in reach.")
      }
    }
    return wasWaiting
  }
}
