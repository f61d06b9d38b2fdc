import ChatControl
import ChatPlatform
import ChatStore

/// What both forms of the chat share: the connections to the service, the open conversation, and what is under way.
final class Chat {
  /// Something that the user has set in motion, and must say yes or no to.
  struct Question {
    let text: String
    let answer: (Bool) throws -> Void
  }

  static let searchSeconds: Double = 20

  let profile: UserProfile
  let service: ControlClient
  let isServiceOutdated: Bool
  private var events: ControlClient?
  let database: Database
  weak var display: (any ChatDisplay)?
  private(set) var overview: Overview
  var conversation: Conversation?
  var question: Question?
  var hasQuit: Bool = false
  /// A request that takes long, on a connection of its own. Hanging up withdraws it.
  private(set) var longRequest: ControlClient?
  /// Holding this connection keeps the service looking hard.
  private var search: ControlClient?

  init(profile: UserProfile) throws {
    self.profile = profile
    service = try ServiceLauncher(profile: profile).connect()
    isServiceOutdated = try service.isOutdated()
    events = try Self.watch(profile)
    guard let database = try Database.openForReading(at: profile.databasePath) else { throw Failure.unexpectedReply }
    self.database = database
    overview = try service.ask(.overview).overview()
  }

  var descriptors: [Int32] { [events, longRequest].compactMap { $0?.descriptor } }

  func subscribe() throws { events = try Self.watch(profile) }

  func unsubscribe() { events = nil }

  /// It holds until the next call, or until the chat subscribes again.
  func look(_ attention: Attention) { if database.hasCorrections { try? events?.send(.look(attention)) } }

  /// An earlier release's service hangs up on a request that it does not know.
  func checkServiceIsUpToDate() throws {
    guard database.hasCorrections else { throw Failure(.failed, ControlClient.outdatedNotice) }
  }

  @discardableResult
  func askUpToDate(_ request: Request) throws -> Reply {
    try checkServiceIsUpToDate()
    return try service.ask(request)
  }

  @discardableResult
  func play(_ move: GameMove, in conversation: Conversation) throws -> Game {
    guard case .game(let game) = try askUpToDate(.play(in: conversation.address, move)) else {
      throw Failure.unexpectedReply
    }
    try refresh()
    return game
  }

  /// Nil unless the user draws in it, and it goes on.
  func game(_ cardID: String) -> Game? { overview.games?.first { $0.cardID == cardID } }

  @discardableResult
  func refresh() throws -> Overview {
    overview = try service.ask(.overview).overview()
    return overview
  }

  /// The next batch, if one is waiting.
  func nextEvents() throws -> [Event]? {
    guard let reply = try events?.receiveIfWaiting() else { return nil }
    Format.followTimeZone()
    guard case .events(let batch) = reply else { throw Failure.unexpectedReply }
    return batch
  }

  func searchHard() throws {
    search = try ControlClient.connect(dataFolder: profile.dataFolder)
    try search?.send(.peers(wait: Self.searchSeconds))
  }

  /// Takes one line that the user has typed.
  func submit(_ line: String) throws {
    if let (command, argument) = try SlashCommand.parse(line) {
      try SlashRunner(chat: self).perform(command, argument)
    } else if question != nil {
      let word = line.trimmed.lowercased()
      guard let isYes = ["y": true, "yes": true, "n": false, "no": false][word] else {
        throw Failure(.usage, "not sent; first answer the question with y or n")
      }
      try answer(isYes)
    } else if !line.trimmed.isEmpty {
      try send(Self.message(in: line))
    }
  }

  /// For a line that is no command.
  static func message(in line: String) -> String {
    line.hasPrefix("//") && line.lines.count == 1 ? String(line.dropFirst()) : line
  }

  func send(_ text: String) throws {
    try service.ask(.send(to: openConversation().address, drafts: [Draft(text: text)]))
  }

  func answer(_ isYes: Bool) throws { try question.take().map { try $0.answer(isYes) } }

  /// An admin may have renamed the open room, and its old name may be another's by now.
  func followRename() throws {
    guard let id = conversation?.room?.id, let room = try database.rooms.all().first(where: { $0.id == id }) else {
      return
    }
    conversation = .room(room)
  }

  func openConversation() throws -> Conversation {
    try followRename()
    guard let conversation else { throw Failure(.usage, "no chat is open; use /to NAME or /invite NAME") }
    return conversation
  }

  /// `address` is as the service gives it.
  func open(_ address: String) throws {
    guard let found = try database.conversations.find(address) else {
      throw Failure(.usage, "there is no chat with \"\(address)\"; /peers and /room list yours")
    }
    try display?.open(found)
  }

  /// The service answers an invitation to a contact at once, so this serves for both.
  func openOrInvite(_ name: String) throws {
    guard !name.hasPrefix("+") else { return try open(name) }
    try begin(.invite(peer: name, note: "", timeout: 4 * InviteCommand.defaultTimeout))
    if waitUntilReadable([longRequest?.descriptor ?? -1], seconds: 0.3).isEmpty {
      try display?.say("Looking for \(overview.peers.first { $0.peer.id == name }?.peer.label ?? name.printable)...")
    }
  }

  func begin(_ request: Request) throws {
    question = nil
    longRequest = try ServiceLauncher(profile: profile).connect()
    try longRequest?.send(request)
  }

  func followLongRequest() throws {
    do {
      while let reply = try longRequest?.receiveIfWaiting() {
        guard case .code(let peer, let code, let warning, let vouch) = reply else {
          (longRequest, question) = (nil, nil)
          if case .paired(let peer, _) = reply { return try open(peer.id) }
          if case .direct = reply { return try display?.say("Linked over direct Wi-Fi; /direct off ends it.") ?? () }
          if case .guestLink(let link) = reply { return try display?.show(link) ?? () }
          let room = try reply.room()
          return try display?.show(RoomCommand.table(of: [room])) ?? ()
        }
        try askToConfirm(code, of: peer, warning: warning, vouch: vouch)
      }
    } catch {
      (longRequest, question) = (nil, nil)
      throw error
    }
  }

  private static func watch(_ profile: UserProfile) throws -> ControlClient {
    let events = try ServiceLauncher(profile: profile).connect()
    try events.send(.watch(since: nil, isChat: true))
    _ = waitUntilReadable([events.descriptor], seconds: ControlClient.timeout)
    return events
  }

  private func askToConfirm(_ code: String, of peer: PeerRef, warning: String?, vouch: String?) throws {
    let text = InviteCommand.announcement(of: code, for: peer, warning: warning, vouch: vouch)
    guard Console.isInteractive, vouch == nil else {
      try? longRequest?.send(.confirm)
      return try display?.say(text) ?? ()
    }
    question = Question(text: "\(text) Do they see it too?") { [unowned self] codesMatch in
      if codesMatch { try? longRequest?.send(.confirm) } else { longRequest = nil }
      try display?.say(
        codesMatch ? "Waiting for \(peer.label) to accept code \(code)." : "The invitation is withdrawn.")
    }
  }
}
