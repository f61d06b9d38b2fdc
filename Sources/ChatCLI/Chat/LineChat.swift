import ChatControl
import ChatStore
import EarshotCore

/// The chat, line by line: one loop over what is typed, the service's events and an invitation under way.
final class LineChat {
  private static let searchSeconds: Double = 20
  private static let recentMessages: Int = 10

  private let profile: UserProfile
  private let service: ControlClient
  private let events: ControlClient
  private let isInteractive: Bool = Console.isInteractive
  private var input: TextInput = TextInput()
  private var narrator: ChatNarrator = ChatNarrator()
  private var recipient: PeerRef?
  /// Peers whose latest messages are on the screen already.
  private var onScreen: Set<String> = []
  private var invitation: ControlClient?
  private var awaitsConfirmation: Bool = false
  /// Holding this connection keeps the service looking hard.
  private var search: ControlClient?
  private var hasQuit: Bool = false

  init(profile: UserProfile) throws {
    self.profile = profile
    service = try ServiceLauncher(profile: profile).connect()
    events = try ServiceLauncher(profile: profile).connect()
  }

  func run(with name: String?) throws {
    let first = try events.ask(.watch(since: nil))
    try greet(openingChatWith: name)
    try show(first)
    while !hasQuit {
      while let reply = try events.receiveIfWaiting() { try show(reply) }
      // A script that named a peer would otherwise pour its lines into a chat that never opened.
      try reportingFailure(unless: name != nil && recipient == nil && !isInteractive) { try followInvitation() }
      // Piped lines wait for the invitation that they follow.
      let takesInput = isInteractive || invitation == nil
      if takesInput {
        if try takeLine() { continue }
        if input.hasEnded { return }
      }
      let descriptors = [events.descriptor, invitation?.descriptor, takesInput ? input.descriptor : nil]
      if waitUntilReadable(descriptors.compactMap(\.self)).contains(input.descriptor) { try input.fill() }
    }
  }

  private func greet(openingChatWith name: String?) throws {
    guard case .status(let status) = try service.ask(.status) else { throw ControlClient.unexpectedReply }
    let visibility = status.isVisible ? "visible to people nearby" : "hidden (/show changes that)"
    try say("You are \(status.name.printable), \(visibility). /help lists the commands.")
    if let name {
      narrator.note(try peers().list)
      return try open(name)
    }
    let contacts = try listPeers().filter(\.isContact)
    if contacts.count == 1 { try write(to: contacts[0].peer) }
  }

  private func show(_ reply: Reply) throws {
    guard case .events(let batch) = reply else { throw ControlClient.unexpectedReply }
    for event in batch {
      if let line = narrator.line(for: event) { try Console.print(line) }
      if case .message(_, _, let peer, _, _, _) = event { onScreen.insert(peer.id) }
      if case .left(_, let peer) = event, peer.id == recipient?.id { recipient = nil }
    }
  }

  /// Whether there was a line.
  private func takeLine() throws -> Bool {
    var wasWaiting = true
    try reportingFailure {
      guard let line = try input.nextLine() else { return wasWaiting = false }
      if let (command, argument) = try SlashCommand.parse(line) {
        try perform(command, argument)
      } else if awaitsConfirmation {
        try confirm(by: line)
      } else if !line.trimmed.isEmpty {
        try send(line.hasPrefix("//") ? String(line.dropFirst()) : line)
      }
    }
    return wasWaiting
  }

  private func perform(_ command: SlashCommand, _ argument: String?) throws {
    func name(or fallback: String? = nil) throws -> String {
      guard let name = argument ?? fallback else { throw Failure(.usage, "say who: /\(command.rawValue) NAME") }
      return name
    }
    switch command {
    case .peers: try listPeers()
    case .invite: try open(name())
    case .to:
      // After a slip in the name, the next line must not go to whoever came before.
      recipient = nil
      guard case .queued(let peer, _) = try service.ask(.send(to: name(), drafts: [])) else { break }
      try write(to: peer)
    case .accept:
      guard case .paired(let peer, _) = try service.ask(.accept(peer: name(or: onlyInviter()), code: nil)) else {
        break
      }
      try write(to: peer)
    case .decline:
      guard case .peer(let peer) = try service.ask(.decline(peer: name(or: onlyInviter()))) else { break }
      try say("Declined the invitation from \(peer.label).")
    case .leave:
      guard case .left(let peer, let count) = try service.ask(.leave(peer: name(or: recipient?.id)), taking: nil) else {
        break
      }
      if peer.id == recipient?.id { recipient = nil }
      try say(LeaveCommand.sentence(leaving: peer, undelivered: count))
    case .hide, .show:
      try ConfigCommand.set(.visible, to: String(command == .show), of: profile)
      try say(command == .show ? "You are visible to people nearby." : "You are hidden from strangers; chats go on.")
    case .links:
      guard case .links(let transports, let links) = try service.ask(.links(peer: argument)) else { break }
      try Console.print(LinksCommand.text(transports: transports, links: links))
    case .help: try Console.print(SlashCommand.overview)
    case .quit: hasQuit = true
    }
  }

  private func send(_ text: String) throws {
    guard let recipient else {
      throw Failure(.usage, "not sent, as no chat is open; use /to NAME or /invite NAME")
    }
    try service.ask(.send(to: recipient.id, drafts: [Draft(text: text)]))
    if !narrator.isConnected(recipient) { try say("Queued until \(recipient.label) is in reach.") }
  }

  /// The service answers an invitation to a contact at once, so this serves for both.
  private func open(_ name: String) throws {
    (recipient, awaitsConfirmation) = (nil, false)
    invitation = try ServiceLauncher(profile: profile).connect()
    try invitation?.send(.invite(peer: name, note: "", timeout: 4 * InviteCommand.defaultTimeout))
    let isPrompt = !waitUntilReadable([invitation?.descriptor ?? -1], seconds: 0.3).isEmpty
    if !isPrompt { try say("Looking for \(name.printable)...") }
  }

  private func followInvitation() throws {
    do {
      while let reply = try invitation?.receiveIfWaiting() {
        switch reply {
        case .code(let peer, let code):
          try say(
            "Invited \(peer.label), with code \(code).\(isInteractive ? " Do they see it too? Type y or n." : "")")
          awaitsConfirmation = isInteractive
          if !isInteractive { try? invitation?.send(.confirm) }
        case .paired(let peer, _):
          (invitation, awaitsConfirmation) = (nil, false)
          try write(to: peer)
        default: throw ControlClient.unexpectedReply
        }
      }
    } catch {
      (invitation, awaitsConfirmation) = (nil, false)
      throw error
    }
  }

  private func confirm(by answer: String) throws {
    let codesMatch = InviteCommand.isYes(answer)
    guard codesMatch || ["n", "no"].contains(answer.trimmed.lowercased()) else {
      throw Failure(.usage, "not sent; first type y if they see the same code, or n to withdraw the invitation")
    }
    awaitsConfirmation = false
    if codesMatch { try? invitation?.send(.confirm) } else { invitation = nil }
    try say(codesMatch ? "Waiting for them to accept." : "The invitation is withdrawn.")
  }

  private func write(to peer: PeerRef) throws {
    recipient = peer
    let recalls = isInteractive && onScreen.insert(peer.id).inserted
    try HistoryCommand.forEach(with: peer.id, of: profile, newest: recalls ? Self.recentMessages : 0) {
      try Console.print(HistoryCommand.line(for: $0, from: $1))
    }
    try say("What you type now goes to \(peer.label).")
  }

  @discardableResult
  private func listPeers() throws -> [PeerSummary] {
    let (list, hints) = try peers()
    narrator.note(list)
    if !list.isEmpty { try Console.print(PeersCommand.table(of: list)) }
    if !hints.isEmpty { try say("Nobody is in reach yet.\n\(PeersCommand.list(of: hints))") }
    if list.contains(where: { !$0.isContact }) { try say("/invite NAME starts a chat.") }
    search = try ServiceLauncher(profile: profile).connect()
    try search?.send(.peers(wait: Self.searchSeconds))
    return list
  }

  private func peers() throws -> (list: [PeerSummary], hints: [String]) {
    guard case .peers(let list, let hints) = try service.ask(.peers(wait: 0)) else {
      throw ControlClient.unexpectedReply
    }
    return (list, hints)
  }

  private func onlyInviter() throws -> String? {
    let inviters = try peers().list.filter { $0.state == "invited" }
    return inviters.count == 1 ? inviters[0].peer.id : nil
  }

  private func say(_ notice: String) throws { try Console.print("* \(notice)") }

  private func reportingFailure(unless isFatal: Bool = false, _ body: () throws -> Void) throws {
    do {
      try body()
    } catch  where !isFatal {
      Console.note("! \(Failure(error).message.printable)")
    }
  }
}
