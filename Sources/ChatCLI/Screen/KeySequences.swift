/// What terminals send for the keys that we use. Terminfo names one form of each, and terminals have several:
/// they differ with the cursor and keypad modes, and with a multiplexer or a wrong TERM in between.
enum KeySequences {
  /// Each sequence without its escape.
  static let all: [(sequence: String, key: Key)] =
    cursor + editing + keypad + [("[I", .focus(true)), ("[O", .focus(false))]

  private static let cursor: [(String, Key)] = [
    ("A", Key.up, Key.altUp), ("B", .down, .altDown), ("C", .right, .alt("f")), ("D", .left, .alt("b")),
    ("H", .home, .home), ("F", .end, .end),
  ].flatMap { letter, plain, modified in
    // 2 is Shift, 3 is Alt and 5 is Ctrl.
    ["[", "O", "[1;2"].map { ($0 + letter, plain) } + ["[1;3", "[1;5"].map { ($0 + letter, modified) }
  }

  private static let editing: [(String, Key)] = [
    ("[1~", .home), ("[7~", .home), ("[4~", .end), ("[8~", .end), ("[3~", .delete), ("[5~", .pageUp),
    ("[6~", .pageDown),
  ]

  /// In its application mode, a key sends the letter that lies 64 above its character.
  private static let keypad: [(String, Key)] =
    "0123456789*+,-./".utf8.map { ("O\(Unicode.Scalar($0 + 64))", .text(String(Unicode.Scalar($0)))) }
    + [("OX", .text("=")), ("OM", .enter)]
}
