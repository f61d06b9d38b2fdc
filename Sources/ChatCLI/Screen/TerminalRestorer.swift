import CCurses
import CLinux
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
  nonisolated(unsafe) private static var resetSequence: UnsafeMutablePointer<CChar>?
  nonisolated(unsafe) private static var settings: termios = termios()
  private static let resizeEvent: Int32 = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))

  /// Readable after a resize.
  let resizes: Int32 = resizeEvent

  init(restoring settings: termios) {
    Self.settings = settings
    Self.resetSequence = strdup(Self.modesOff + ["sgr0", "cnorm", "rmkx", "rmcup"].map(Self.capability).joined())
    signal(SIGWINCH) { _ in eventfd_write(TerminalRestorer.resizeEvent, 1) }
    for number in Self.fatalSignals {
      signal(number) { number in
        if let resetSequence = TerminalRestorer.resetSequence { write(1, resetSequence, strlen(resetSequence)) }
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
    var count: eventfd_t = 0
    return eventfd_read(resizes, &count) == 0
  }

  func end() { for number in Self.fatalSignals { signal(number, SIG_DFL) } }
}
