import ChatControl
import EarshotLinux
import Glibc

/// Starts programs apart from the terminal, with no input, and no output unless it is asked for.
package enum Subprocess {
  /// POSIX_SPAWN_SETSID, which Swift does not import.
  private static let newSession: Int32 = 0x80

  /// The real path, so that the process is listed as `earshot` rather than `exe`.
  package static var ownExecutable: String { Files.realPath(of: "/proc/self/exe") }

  /// Returns the read end of a pipe from the child's descriptor `piped`. A `program` with no slash is looked for on the path.
  package static func spawn(_ program: String, _ words: [String], piped: Int32?) throws(SystemError) -> (
    process: pid_t, output: Int32
  ) {
    var ends: [Int32] = [0, 0]
    try systemCall("pipe") { pipe(&ends) }
    return try spawn(program, named: String(program.split(separator: "/").last ?? ""), words, ends: ends, as: piped)
  }

  /// Starts this very program, even after an upgrade has replaced its file. Returns a socket to its standard input.
  package static func spawnSelf(_ words: [String]) throws(SystemError) -> (process: pid_t, output: Int32) {
    var ends: [Int32] = [0, 0]
    try systemCall("socketpair") { socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) }
    _ = fcntl(ends[0], F_SETFL, O_NONBLOCK)
    return try spawn("/proc/self/exe", named: "earshot", words, ends: ends, as: 0)
  }

  private static func spawn(_ program: String, named name: String, _ words: [String], ends: [Int32], as piped: Int32?)
    throws(SystemError) -> (process: pid_t, output: Int32)
  {
    var actions = posix_spawn_file_actions_t()
    var attributes = posix_spawnattr_t()
    posix_spawn_file_actions_init(&actions)
    posix_spawnattr_init(&attributes)
    let arguments = ([name] + words).map { strdup($0) } + [nil]
    defer {
      close(ends[1])
      posix_spawn_file_actions_destroy(&actions)
      posix_spawnattr_destroy(&attributes)
      for argument in arguments { free(argument) }
    }
    if let piped { posix_spawn_file_actions_adddup2(&actions, ends[1], piped) }
    for other in 0...2 as ClosedRange<Int32> where other != piped {
      posix_spawn_file_actions_addopen(&actions, other, "/dev/null", O_RDWR, 0)
    }
    var noSignals = sigset_t()
    posix_spawnattr_setsigmask(&attributes, &noSignals)
    posix_spawnattr_setflags(&attributes, Int16(newSession | POSIX_SPAWN_SETSIGMASK))
    var process: pid_t = 0
    let failure = posix_spawnp(&process, program, &actions, &attributes, arguments, environ)
    if failure == 0 { return (process, ends[0]) }
    close(ends[0])
    throw SystemError("posix_spawn", number: failure)
  }

  package static func isInstalled(_ program: String) -> Bool {
    (Environment.variable("PATH") ?? "/usr/bin").split(separator: ":").contains {
      access("\($0)/\(program)", X_OK) == 0
    }
  }

  /// Lets the program run on by itself.
  package static func start(_ program: String, _ words: [String]) throws(SystemError) {
    let (process, pipe) = try spawn(program, words, piped: nil)
    close(pipe)
    startThread { _ = wait(for: process) }
  }

  /// What the program prints; nil if it fails.
  static func output(of program: String, _ words: [String]) -> String? {
    guard let (process, pipe) = try? spawn(program, words, piped: 1) else { return nil }
    defer { close(pipe) }
    var output = LineBuffer(limit: .max)
    while output.fill(from: pipe) > 0 {}
    return wait(for: process) == 0 ? String(decoding: output.takeRest(), as: UTF8.self) : nil
  }

  /// The status as `waitpid` gives it; nil if it cannot be had.
  package static func wait(for process: pid_t) -> Int32? {
    var status: Int32 = 0
    return (try? systemCall("waitpid") { waitpid(process, &status, 0) }) == nil ? nil : status
  }
}
