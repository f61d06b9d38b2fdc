import CCurses
import ChatModel
import EarshotLinux
import FoundationEssentials
import Glibc

/// The whole terminal, through ncurses, from its creation until `close`.
final class Terminal {
  /// Keys that terminfo does not name, by the code that we give them.
  private enum ExtraKey: Int32, CaseIterable {
    case pasteStart = 0x400, pasteEnd, mouse

    var sequence: String {
      "\u{1B}[" + ["200~", "201~", "<"][Int(rawValue - Self.pasteStart.rawValue)]
    }
  }

  private static let namedKeys: [Int32: Key] = [
    KEY_UP: .up, KEY_DOWN: .down, KEY_LEFT: .left, KEY_RIGHT: .right, KEY_HOME: .home, KEY_END: .end,
    KEY_PPAGE: .pageUp, KEY_NPAGE: .pageDown, KEY_BACKSPACE: .backspace, KEY_DC: .delete, KEY_ENTER: .enter,
    KEY_RESIZE: .resize, KEY_F0 + 1: .control("g"), KEY_F0 + 2: .alt("s"),
  ].merging(zip(firstSequenceCode..., KeySequences.all.map(\.key))) { first, _ in first }
  private static let firstSequenceCode: Int32 = 0x500
  private static let colours: [(style: Row.Style, colour: Int32)] = [
    (.own, COLOR_CYAN), (.other, COLOR_GREEN), (.alert, COLOR_YELLOW),
  ]

  /// Reporting the mouse takes selecting text away from the user, so only the canvas asks for it.
  var wantsMouse: Bool = false { didSet { if wantsMouse != oldValue { setModes() } } }
  var title: String = "Earshot" { didSet { if title != oldValue { Self.emit("\u{1B}]2;\(title)\u{7}") } } }
  private let window: CursesWindow?
  private let restorer: TerminalRestorer
  private let hasColour: Bool
  private var pasted: String?
  private var hyperlinks: Hyperlinks = Hyperlinks()

  /// Nil where the terminal cannot do it.
  init?() {
    Self.waitForForeground()
    var settings = termios()
    guard tcgetattr(0, &settings) == 0, Cells.hasLocale, curses_open() != nil else { return nil }
    guard TerminalRestorer.capability("cup") != "" else {
      endwin()
      return nil
    }
    (restorer, window) = (TerminalRestorer(restoring: settings), curses_window())
    raw()
    noecho()
    nonl()
    keypad(window, true)
    nodelay(window, true)
    set_escdelay(50)
    for key in ExtraKey.allCases { define_key(key.sequence, key.rawValue) }
    for (code, entry) in zip(Self.firstSequenceCode..., KeySequences.all) {
      define_key("\u{1B}" + entry.sequence, code)
    }
    hasColour =
      Environment.variable("NO_COLOR") == nil && has_colors() && start_color() == OK && use_default_colors() == OK
    for (index, pair) in Self.colours.enumerated() where hasColour {
      init_pair(Int16(index + 1), Int16(pair.colour), -1)
    }
    Self.emit(TerminalRestorer.saveTitle)
    setModes()
  }

  var size: (rows: Int, columns: Int) { (Int(getmaxy(window)), Int(getmaxx(window))) }
  var showsPictures: Bool { hasColour && curses_colours() == 256 }
  var descriptors: [Int32] { [0, restorer.signals] }

  func close() {
    Self.emit(TerminalRestorer.modesOff)
    endwin()
    restorer.end()
  }

  func suspend() {
    Self.emit(TerminalRestorer.modesOff)
    endwin()
    restorer.stopJob()
    Self.waitForForeground()
    // The user may have changed the terminal's settings meanwhile, and should find them so at the end.
    def_shell_mode()
    Self.emit(TerminalRestorer.saveTitle)
    redraw()
  }

  /// Sets everything again, since another program may have had the terminal.
  func redraw() {
    Self.waitForForeground()
    endwin()
    var size = winsize()
    if ioctl(1, UInt(TIOCGWINSZ), &size) == 0 { resizeterm(Int32(size.ws_row), Int32(size.ws_col)) }
    wrefresh(curses_screen())
    hyperlinks = Hyperlinks()
    setModes()
  }

  func draw(_ rows: [Row], cursor: (row: Int, column: Int)) {
    werase(window)
    let rows = rows.prefix(size.rows).map { $0.clipped(to: size.columns) }
    for (number, row) in rows.enumerated() {
      wmove(window, Int32(number), 0)
      for span in row.spans where !span.text.isEmpty {
        var pair = colourPair(of: span.style)
        wattr_set(window, Self.attributes(of: span.style), 0, &pair)
        let characters = span.text.unicodeScalars.map { wchar_t($0.value) }
        waddnwstr(window, characters, Int32(characters.count))
      }
    }
    wattr_set(window, 0, 0, nil)
    wmove(window, Int32(cursor.row), Int32(cursor.column))
    hyperlinks.invalidate(for: rows, in: window)
    wrefresh(window)
    Self.emit(hyperlinks.sequence(for: rows))
  }

  func ringBell() { beep() }

  /// Asks the terminal to put it on the clipboard (OSC 52), which also works over SSH.
  func copy(_ text: String) { Self.emit("\u{1B}]52;c;\(Data(text.utf8).base64EncodedString())\u{7}") }

  /// Nil if nothing more is waiting.
  func nextKey() throws(Failure) -> Key? {
    var size = winsize()
    let signals = restorer.takeSignals()
    if signals.contains(SIGTSTP) { return .control("z") }
    if signals.contains(SIGCONT) {
      redraw()
      return .resize
    }
    if signals.contains(SIGWINCH), ioctl(1, UInt(TIOCGWINSZ), &size) == 0 {
      resizeterm(Int32(size.ws_row), Int32(size.ws_col))
      clearok(curses_screen(), true)
      hyperlinks = Hyperlinks()
      return .resize
    }
    while let (code, isNamed) = read() {
      if let key = isNamed ? key(named: code) : key(for: Unicode.Scalar(UInt32(code)) ?? "?") { return key }
    }
    var entry = pollfd(fd: 0, events: 0, revents: 0)
    guard poll(&entry, 1, 0) <= 0 else { throw Failure(.failed, "the terminal has gone") }
    return nil
  }

  private func colourPair(of style: Row.Style) -> Int32 {
    if case .picture(let foreground, let background) = style { return max(alloc_pair(foreground, background), 0) }
    return hasColour ? Self.colours.firstIndex { $0.style == style }.map { Int32($0) + 1 } ?? 0 : 0
  }

  private func read(waiting milliseconds: Int32 = 0) -> (code: Int32, isNamed: Bool)? {
    wtimeout(window, milliseconds)
    var code: wint_t = 0
    let result = wget_wch(window, &code)
    return result == ERR ? nil : (Int32(truncatingIfNeeded: code), result == KEY_CODE_YES)
  }

  private func key(named code: Int32) -> Key? {
    switch ExtraKey(rawValue: code) {
    case .pasteStart: pasted = ""
    case .pasteEnd: return pasted.take().map { .paste($0.replacing("\r\n", with: "\n").replacing("\r", with: "\n")) }
    case .mouse: return mouse()
    default: if pasted == nil { return Self.namedKeys[code] }
    }
    return nil
  }

  private func key(for scalar: Unicode.Scalar) -> Key? {
    guard pasted == nil else {
      pasted?.unicodeScalars.append(scalar)
      return nil
    }
    switch scalar.value {
    case 10, 13: return .enter
    case 9: return .tab
    case 8, 127: return .backspace
    case 27: return escape()
    case 1...26: return .control(Character(Unicode.Scalar(UInt8(scalar.value) + 96)))
    default: return scalar.steersDisplay ? nil : .text(String(scalar))
    }
  }

  private func escape() -> Key? {
    guard let (code, isNamed) = read() else { return .escape }
    guard !isNamed else { return Self.namedKeys[code].map { $0 == .up ? .altUp : $0 == .down ? .altDown : $0 } }
    if code == UInt8(ascii: "O"), read() != nil { return nil }
    guard code == UInt8(ascii: "[") else { return Unicode.Scalar(UInt32(code)).map { .alt(Character($0)) } }
    // An unknown key must not be typed out.
    _ = restOfSequence()
    return nil
  }

  /// The form is `button;column;row`, and then M while the button is down. Only the left one counts.
  private func mouse() -> Key? {
    let sequence = restOfSequence()
    let numbers = sequence.dropLast().split(separator: ";").compactMap { Int16($0) }.map(Int.init)
    guard numbers.count == 3, numbers[0] & ~32 == 0 else { return nil }
    return .mouse(row: numbers[2] - 1, column: numbers[1] - 1, isDown: sequence.last == "M")
  }

  private func restOfSequence() -> String {
    var text = ""
    while text.count < 32, let (code, _) = read(waiting: 50), let scalar = Unicode.Scalar(UInt32(code)) {
      text.unicodeScalars.append(scalar)
      if code >= 0x40 { break }
    }
    return text
  }

  /// A job in the background is stopped here until it is brought forward. Until then the settings are the shell's own.
  private static func waitForForeground() { tcdrain(0) }

  private func setModes() {
    // ncurses switches the keypad to sending letters along with the cursor keys, and ESC > gives its digits back.
    Self.emit(
      "\u{1B}>\u{1B}[?2004h\u{1B}[?1004h\u{1B}]2;\(title)\u{7}"
        + ["1002", "1006"].map { "\u{1B}[?\($0)\(wantsMouse ? "h" : "l")" }.joined())
  }

  private static func emit(_ sequence: String) { try? Console.print(sequence, terminator: "") }

  private static func attributes(of style: Row.Style) -> attr_t {
    switch style {
    case .plain, .own, .picture: 0
    case .link: curses_underline
    case .strong, .other, .alert: curses_bold
    case .faint: curses_dim
    case .bar: curses_reverse
    }
  }
}
