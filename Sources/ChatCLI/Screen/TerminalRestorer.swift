import CCurses
import Glibc

/// Puts the terminal right when a signal or a crash ends the process, and notes when it is resized.
///
/// ncurses is not safe in a signal handler, so what it would send is worked out beforehand.
struct TerminalRestorer {
  /// Bracketed paste, and the mouse.
  static let modesOff: String = "\u{1B}[?2004l\u{1B}[?1002l\u{1B}[?1006l"
  private static let fatalSignals: [Int32] = [
    SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1,
    SIGUSR2,
  ]
  // Set before the handlers are, and then only read.
  nonisolated(unsafe) private static var farewell: UnsafeMutablePointer<CChar>?
  nonisolated(unsafe) private static var settings: termios = termios()
  nonisolated(unsafe) private static var resizeWriter: Int32 = -1

  /// Readable after a resize.
  let resizes: Int32

  init?(restoring settings: termios) {
    var ends: [Int32] = [0, 0]
    guard pipe(&ends) == 0 else { return nil }
    for end in ends { _ = fcntl(end, F_SETFL, O_NONBLOCK) }
    (resizes, Self.resizeWriter, Self.settings) = (ends[0], ends[1], settings)
    Self.farewell = strdup(Self.modesOff + ["sgr0", "cnorm", "rmkx", "rmcup"].map(Self.capability).joined())
    signal(SIGWINCH) { _ in
      var byte: UInt8 = 0
      write(TerminalRestorer.resizeWriter, &byte, 1)
    }
    for number in Self.fatalSignals {
      signal(number) { number in
        if let farewell = TerminalRestorer.farewell { write(1, farewell, strlen(farewell)) }
        tcsetattr(0, TCSANOW, &TerminalRestorer.settings)
        signal(number, SIG_DFL)
        kill(getpid(), number)
      }
    }
  }

  /// Empty if the terminal lacks it.
  static func capability(_ name: String) -> String {
    // What follows a dollar sign is a delay, and not for the terminal.
    tigetstr(name).flatMap { Int(bitPattern: $0) == -1 ? nil : String(String(cString: $0).prefix { $0 != "$" }) } ?? ""
  }

  func takeResize() -> Bool {
    var bytes = [UInt8](repeating: 0, count: 64)
    return read(resizes, &bytes, bytes.count) > 0
  }

  func end() { for number in Self.fatalSignals { signal(number, SIG_DFL) } }
}
