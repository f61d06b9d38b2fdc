import ChatControl
import ChatStore
import ChatWire

/// Carries out slash commands.
struct SlashRunner {
  let chat: Chat

  private var service: ControlClient { chat.service }

  func perform(_ command: SlashCommand, _ argument: String?) throws {
    func name(or fallback: String? = nil) throws -> String {
      let name = try argument ?? fallback ?? text()
      return name.count > 2 && name.hasPrefix("\"") && name.hasSuffix("\"") ? String(name.dropFirst().dropLast()) : name
    }
    func text() throws -> String {
      guard let argument else { throw Failure(.usage, "something is missing: \(command.synopsis)") }
      return argument
    }
    let messages = SlashMessages(chat: chat)
    switch command {
    case .me: try chat.send("/me \(text())")
    case .msg: try messages.send(text())
    case .reply: try messages.reply(text(), to: messages.latest(isOwn: false))
    case .edit: try messages.correct(messages.latest(isOwn: true), .edit(text()))
    case .delete: try messages.delete(messages.latest(isOwn: true))
    case .react: try messages.correct(messages.latest(isOwn: false), .react(argument))
    case .search: try chat.display?.find(name(), in: chat.openConversation())
    case .mute, .unmute:
      let conversation = try argument == nil ? chat.openConversation() : chat.database.conversations.resolve(name())
      try chat.askUpToDate(.mute(conversation.address, isMuted: command == .mute))
      try say(MuteCommand.outcome(for: conversation, isMuted: command == .mute))
    case .nick:
      let settings = try ConfigCommand.set(.name, to: name(), of: chat.profile)
      try chat.refresh()
      try say("You are \(settings.name.printable) now. Contacts and roommates keep the name that they know you by.")
    case .peers: try listPeers()
    case .invite, .to:
      // After a slip in the name, the next line must not go to whoever came before.
      chat.conversation = nil
      guard command == .to, try !name().hasPrefix("+") else { return try chat.openOrInvite(name()) }
      if case .queued(let address, _) = try service.ask(.send(to: name(), drafts: [])) { try chat.open(address) }
    case .accept, .decline:
      let overview = try chat.refresh()
      if argument == nil, overview.invitations.isEmpty, overview.files.contains(where: \.awaitsAnswer) {
        return try SlashFiles(chat: chat).answer(command == .accept ? .accept : .decline, nil)
      }
      if argument == nil, overview.invitations.isEmpty, overview.status.direct?.questions.isEmpty == false {
        return try direct(.answer(peer: nil, isYes: command == .accept))
      }
      try answer(
        name(or: overview.invitations.count == 1 ? overview.invitations[0].address : nil), isYes: command == .accept)
    case .leave: try leave(name(or: chat.conversation?.address))
    case .hide, .show:
      try ConfigCommand.set(.visible, to: String(command == .show), of: chat.profile)
      try say(command == .show ? "You are visible to people nearby." : "You are hidden from strangers; chats go on.")
    case .links:
      guard case .links(let transports, let links, let relayed, let direct) = try service.ask(.links(peer: argument))
      else { break }
      try chat.display?.show(
        LinksCommand.text(transports: transports, links: links, relayed: relayed ?? [], direct: direct))
    case .direct: try direct(DirectCommand.request(for: SlashCommand.words(in: argument)))
    case .file: try SlashFiles(chat: chat).perform(argument)
    case .room: try SlashRoom(chat: chat).perform(SlashCommand.words(in: argument))
    case .guest: try SlashGuest(chat: chat).perform(SlashCommand.words(in: argument))
    case .card: try card(argument)
    case .draw: try draw(SlashCommand.words(in: argument))
    case .guess: try guess(name())
    case .help: try chat.display?.showHelp()
    case .quit: chat.hasQuit = true
    }
  }

  func answer(_ name: String, code: String? = nil, isYes: Bool) throws {
    switch try service.ask(isYes ? .accept(name, code: code) : .decline(name)) {
    case .paired(let peer, _): try chat.open(peer.id)
    case .guests(let guests, _):
      for guest in guests {
        try chat.open(guest.room.map { "+\($0)" } ?? guest.peer.id)
        try say(guest.arrival)
      }
    case .rooms(let rooms) where isYes && !rooms.isEmpty:
      try chat.open("+\(rooms[0].name)")
      try say(rooms[0].arrival)
    default: try say("Declined the invitation.")
    }
  }

  func direct(_ request: DirectRequest) throws {
    if case .connect(let peer) = request {
      try chat.begin(.direct(request))
      return try say(DirectCommand.asking(peer))
    }
    guard case .direct(let summary) = try service.askWhileAlive(.direct(request)) else { throw Failure.unexpectedReply }
    // The service announces the end of a network by itself.
    if case .off = request, chat.overview.status.direct?.peers.isEmpty == false { return }
    try say(DirectCommand.text(of: summary, after: request))
  }

  func leave(_ name: String) throws {
    let (address, sentence) = try LeaveCommand.outcome(of: service.ask(.leave(name), taking: nil))
    if address == chat.conversation?.address { chat.conversation = nil }
    try say(sentence)
  }

  func listPeers() throws {
    let overview = try chat.refresh()
    if !overview.peers.isEmpty { try chat.display?.show(PeersCommand.table(of: overview.peers)) }
    if !overview.hints.isEmpty { try say("Nobody is in reach yet.\n\(PeersCommand.list(of: overview.hints))") }
    if overview.peers.contains(where: { !$0.isContact }) { try say("/invite NAME starts a chat.") }
    try chat.searchHard()
  }

  private func card(_ id: String?) throws {
    let latest = try chat.conversation.flatMap { try chat.database.cards.latest(1, in: $0).first }
    guard let id = id ?? latest.flatMap({ try? Card(decoding: $0.body).id }) else {
      throw Failure(.usage, "there is no card in this chat; /draw starts a game on one")
    }
    if case .card(let card) = try service.ask(.card(id: id)) { try chat.display?.show(card) }
  }

  /// Points draw a line without a canvas, and send it.
  private func draw(_ words: [String]) throws {
    let conversation = try chat.openConversation()
    if words == ["end"] {
      try chat.play(.giveUp, in: conversation)
      return
    }
    let points = try words.map { word in
      let numbers = word.split(separator: ",").compactMap { Int($0) }
      guard numbers.count == 2 else {
        throw Failure(.usage, "\"\(word)\" is no point; write /draw, or /draw X,Y X,Y...")
      }
      return Picture.Point(x: numbers[0], y: numbers[1])
    }
    let game = try chat.play(.start, in: conversation)
    guard !points.isEmpty else { return try chat.display?.showCanvas(for: game, in: conversation) ?? () }
    var picture = game.draft
    for (start, end) in zip([points[0]] + points, points) { picture.draw(from: start, to: end, ink: game.ink) }
    try chat.play(.send(picture), in: conversation)
    try say("You are drawing: \(game.word). Ink left: \(game.ink - picture.dotCount) dots.")
  }

  private func guess(_ word: String) throws {
    let (conversation, status) = (try chat.openConversation(), chat.overview.status)
    for stored in try chat.database.cards.latest(100, in: conversation) {
      guard let card = try? Card(decoding: stored.body), var game = GameCard(card), game.word == nil,
        game.drawer != status.id
      else { continue }
      game.guess = word
      let caption = "Draw and guess: \(status.name) guesses \"\(word.prefix(40))\"."
      try service.ask(.sendCard(to: conversation.address, game.card(id: card.id, caption: caption)))
      return
    }
    throw Failure(.usage, "nobody else is drawing here; /draw starts a game")
  }

  private func say(_ notice: String) throws { try chat.display?.say(notice) }
}
