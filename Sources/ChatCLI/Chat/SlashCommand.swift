import ChatModel

/// What can be typed after a slash in the chat.
enum SlashCommand: String, CaseIterable {
  case peers, invite, accept, decline, to, leave, msg, me, reply, edit, delete, react, search, mute, unmute, nick
  case hide, show, links, direct, file, room, guest, card, draw, guess, help, quit

  /// Nil if the line is a message. Only what the local user types ever gets here.
  static func parse(_ line: String) throws(Failure) -> (command: SlashCommand, argument: String?)? {
    // Some terminals put each of several dragged files on a line of its own.
    guard line.hasPrefix("/"), line.lines.count == 1 || line.hasPrefix("/file ") else { return nil }
    let word = line.dropFirst().prefix { !$0.isWhitespace }
    guard !word.contains("/") else { return nil }
    guard let command = SlashCommand(rawValue: word.lowercased()) else {
      let hint = Suggestion.hint(for: String(word), among: allCases.map(\.rawValue), prefix: "/")
      throw Failure(
        .usage, "there is no /\(word); \(hint)/help lists the commands, and // starts a message with a slash")
    }
    let argument = line[word.endIndex...].trimmed
    return (command, argument.isEmpty ? nil : argument)
  }

  /// Cuts at spaces, except inside double quotes.
  static func words(in argument: String?) -> [String] {
    (argument ?? "").split(separator: "\"", omittingEmptySubsequences: false).enumerated()
      .flatMap { $0 % 2 == 1 ? [String($1)] : $1.split(separator: " ").map(String.init) }
  }

  var synopsis: String { "/\(rawValue) \(help.0)".trimmed }
  var summary: String { help.1 }

  private var help: (String, String) {
    switch self {
    case .peers: ("", "List who is around")
    case .invite: ("NAME", "Ask somebody to chat")
    case .accept: ("[NAME]", "Accept an invitation or a file")
    case .decline: ("[NAME]", "Say no to one")
    case .to: ("NAME", "Write to this contact or +room")
    case .leave: ("[NAME]", "End the chat, or leave the room")
    case .msg: ("NAME TEXT", "Write one message to another contact or +room")
    case .me: ("TEXT", "Say what you are doing")
    case .reply: ("TEXT", "Answer the last message that came")
    case .edit: ("TEXT", "Change your last message")
    case .delete: ("", "Erase your last message, for everybody")
    case .react: ("[EMOJI]", "React to the last message that came, or take that back")
    case .search: ("TEXT", "Find it in this chat")
    case .mute: ("[NAME]", "Silence this chat, or another")
    case .unmute: ("[NAME]", "Let it alert you again")
    case .nick: ("NAME", "Change your name")
    case .hide: ("", "Stop being visible to strangers")
    case .show: ("", "Be visible again")
    case .links: ("[NAME]", "Show the links, and which is in use")
    case .direct: ("[NAME]", "Make a Wi-Fi network with no router; also /direct off|accept|decline")
    case .file: ("[PATH...]", "Send files or folders, or list transfers; also /file accept|decline|cancel [ID|all]")
    case .room:
      ("", "List rooms; also /room create|rename NAME, invite|admin|remove PEER, members, accept-files on|off")
    case .guest: ("", "Show a QR code that lets a phone in; also /guest https|hotspot, list, remove NAME, close")
    case .card: ("[ID]", "Open a card")
    case .draw: ("", "Draw for the others to guess; /draw end gives up")
    case .guess: ("WORD", "Guess what is drawn; a message of one word does that too")
    case .help: ("", "Show this list")
    case .quit: ("", "Close this window; chats go on")
    }
  }
}
