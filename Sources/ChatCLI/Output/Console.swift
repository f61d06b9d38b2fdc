import ChatModel
import EarshotLinux
import Glibc

/// Results go to standard output, and all else to standard error. Callers make peers' text printable first.
enum Console {
  static var isInteractive: Bool { isatty(0) == 1 && isatty(1) == 1 }

  /// A socket would otherwise take the number of a closed output, and writing the results there would succeed.
  static func holdClosedDescriptors() {
    for descriptor in 0...2 as ClosedRange<Int32> where fcntl(descriptor, F_GETFD) < 0 {
      _ = open("/dev/null", descriptor == 0 ? O_WRONLY : O_RDONLY)
    }
  }

  static func print(_ text: String, terminator: String = "\n") throws(Failure) {
    try write(Array((text + terminator).utf8)[...])
  }

  static func write(_ bytes: ArraySlice<UInt8>) throws(Failure) {
    var rest = bytes
    while !rest.isEmpty {
      do {
        rest = rest.dropFirst(
          try systemCall("write") { rest.withUnsafeBytes { Glibc.write(1, $0.baseAddress, $0.count) } })
      } catch {
        guard error.wouldBlock else { throw Failure(.failed, "cannot write the output: \(error.reason)") }
        // Whoever shares the pipe has made it non-blocking.
        var entry = pollfd(fd: 1, events: Int16(POLLOUT), revents: 0)
        poll(&entry, 1, -1)
      }
    }
  }

  static func note(_ text: String, terminator: String = "\n") {
    try? Files.writeAll(Array((text + terminator).utf8), to: 2)
  }

  static func complain(_ failure: Failure) { note("earshot: \(failure.message.printable)") }

  static func exit(with failure: Failure) -> Never {
    complain(failure)
    Glibc.exit(failure.kind.rawValue)
  }
}
