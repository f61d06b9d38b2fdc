/// What the user has done at the terminal.
enum Key: Equatable {
  case text(String)
  case paste(String)
  /// With a letter in lower case.
  case control(Character)
  case alt(Character)
  case enter, tab, escape, backspace, delete
  case up, down, left, right, home, end, pageUp, pageDown, altUp, altDown
  case mouse(row: Int, column: Int, isDown: Bool)
  case focus(Bool)
  case resize
}

/// The keys that are not obvious.
enum ScreenKeys {
  static let all: [(String, String)] = [
    ("Ctrl-N, Ctrl-P", "Go to the next or the previous in the list; also Alt-Down and Alt-Up"),
    ("Enter", "Send, or invite whoever is chosen; Alt-Enter starts a new line"),
    ("Ctrl-Y, Ctrl-R", "Say yes to an invitation, a file or a question, or refuse"),
    (
      "Ctrl-S",
      "Pick a message to reply to, react to, copy, edit or delete"
    ),
    ("PgUp, PgDn", "Scroll through the history; Esc returns"), ("Tab", "Complete a name, a command or a path"),
    ("Up, Down", "Recall what you typed"), ("Ctrl-O", "Open the latest card or file"),
    ("F2, Alt-S", "Hide or show the list"),
    ("Ctrl-T", "Hide or show yourself"),
    ("Ctrl-X", "End the chat, or leave the room"), ("Ctrl-G", "Show this help"),
    ("Ctrl-C", "Clear the line; on an empty line, quit"),
  ]
}
