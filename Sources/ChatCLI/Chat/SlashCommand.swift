import ChatControl
import ChatStore

/// What can be typed after a slash in the chat.
enum SlashCommand: String, CaseIterable {
  case peers, invite, accept, decline, to, leave, hide, show, links, help, quit

  /// Nil if the line is a message. Only what the local user types ever gets here.
  static func parse(_ line: String) throws(Failure) -> (command: SlashCommand, argument: String?)? {
    guard line.hasPrefix("/"), !line.hasPrefix("//") else { return nil }
    let word = line.dropFirst().prefix { !$0.isWhitespace }
    guard let command = SlashCommand(rawValue: word.lowercased()) else {
      throw Failure(.usage, "there is no /\(word); /help lists the commands, and // starts a message with a slash")
    }
    let argument = line[word.endIndex...].trimmed
    return (command, argument.isEmpty ? nil : argument)
  }

  static var overview: String {
    Format.table(allCases.map { ["/\($0.rawValue)", $0.help.0, $0.help.1] }, indent: "  ")
  }

  private var help: (String, String) {
    switch self {
    case .peers: ("", "List who is around")
    case .invite: ("NAME", "Ask somebody to chat")
    case .accept: ("[NAME]", "Accept an invitation")
    case .decline: ("[NAME]", "Say no to an invitation")
    case .to: ("NAME", "Write to this contact from now on")
    case .leave: ("[NAME]", "End the chat and the contact")
    case .hide: ("", "Stop being visible to strangers")
    case .show: ("", "Be visible again")
    case .links: ("[NAME]", "Show the links, and which carries the chat")
    case .help: ("", "Show this list")
    case .quit: ("", "Close this window; chats go on")
    }
  }
}
