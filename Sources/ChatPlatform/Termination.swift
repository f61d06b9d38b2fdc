import CLinux
import EarshotLinux
import Glibc

/// Turns the signals that ask a process to end into a call.
package enum Termination {
  /// A handler and an eventfd rather than a signalfd, because Dispatch keeps one thread with every signal unblocked.
  private static let alarm: Int32 = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))

  package static func observe(_ action: @escaping @Sendable () -> Void) throws(SystemError) {
    _ = try Reactor.shared.watch(alarm, for: [.readable, .edgeTriggered]) { _ in action() }
    for number in [SIGTERM, SIGINT, SIGHUP] {
      let previous = signal(number) { _ in eventfd_write(Termination.alarm, 1) }
      // `nohup` asks for this.
      if number == SIGHUP && unsafeBitCast(previous, to: Int.self) == 1 { signal(number, SIG_IGN) }
    }
    // Both become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
  }
}
