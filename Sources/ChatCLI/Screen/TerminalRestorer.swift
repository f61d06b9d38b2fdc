import CCurses
import CLinux
import EarshotLinux
import Glibc

/// Puts the terminal right when a signal or a crash ends the process, and passes on the signals that concern it.
///
/// ncurses is not safe in a signal handler, so what it would send is worked out beforehand.
struct TerminalRestorer {
  static let saveTitle: String = "\u{1B}[22;2t"
  /// Bracketed paste, the mouse and focus reports, and then the title that was saved.
  static let modesOff: String = "\u{1B}[?2004l\u{1B}[?1002l\u{1B}[?1006l\u{1B}[?1004l\u{1B}[23;2t"
  private static let fatalSignals: [Int32] = [
    SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1,
    SIGUSR2,
  ]
  // Set before the handlers are, and then only read.
  nonisolated(unsafe) private static var resetSequence: UnsafeMutablePointer<CChar>?
  nonisolated(unsafe) private static var settings: termios = termios()
  private static let passedSignals: [Int32] = [SIGWINCH, SIGTSTP, SIGCONT]
  /// A handler writes its signal's number to it.
  private static let signalPipe: [Int32] = {
    var ends: [Int32] = [-1, -1]
    socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends)
    return ends
  }()

  /// Readable when `takeSignals` has any.
  let signals: Int32 = signalPipe[0]

  init(restoring settings: termios) {
    Self.settings = settings
    Self.resetSequence = strdup(Self.modesOff + ["sgr0", "cnorm", "rmkx", "rmcup"].map(Self.capability).joined())
    Self.passedSignals.forEach(Self.passOn)
    for number in Self.fatalSignals {
      signal(number) { number in
        // In the background the terminal is another program's, and touching it would stop us instead.
        if case let owner = tcgetpgrp(0), owner < 0 || owner == getpgrp() {
          if let resetSequence = TerminalRestorer.resetSequence { write(1, resetSequence, strlen(resetSequence)) }
          tcsetattr(0, TCSANOW, &TerminalRestorer.settings)
        }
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

  func takeSignals() -> Set<Int32> { Set(((try? Files.readSome(from: signals, upTo: 256)) ?? []).map(Int32.init)) }

  /// Returns when the job is continued.
  func stopJob() {
    signal(SIGTSTP, SIG_DFL)
    kill(0, SIGTSTP)
    Self.passOn(SIGTSTP)
  }

  func end() { for number in Self.fatalSignals + Self.passedSignals { signal(number, SIG_DFL) } }

  private static func passOn(_ number: Int32) {
    signal(number) { number in
      var byte = UInt8(truncatingIfNeeded: number)
      write(TerminalRestorer.signalPipe[1], &byte, 1)
    }
  }
}
