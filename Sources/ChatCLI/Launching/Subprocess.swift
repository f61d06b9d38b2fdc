import ChatControl
import EarshotLinux
import Glibc

/// Starts programs apart from the terminal, with no input, and no output unless it is asked for.
enum Subprocess {
  /// POSIX_SPAWN_SETSID, which Swift does not import.
  private static let newSession: Int32 = 0x80

  /// The real path, so that the process is listed as `earshot` rather than `exe`.
  static var ownExecutable: String {
    guard let path = realpath("/proc/self/exe", nil) else { return "/proc/self/exe" }
    defer { free(path) }
    return String(cString: path)
  }

  /// A `program` with no slash is looked for on the path.
  static func spawn(_ program: String, _ words: [String], standardOutput: Int32? = nil, standardError: Int32? = nil)
    throws(SystemError) -> pid_t
  {
    var actions = posix_spawn_file_actions_t()
    var attributes = posix_spawnattr_t()
    posix_spawn_file_actions_init(&actions)
    posix_spawnattr_init(&attributes)
    let name = String(program.split(separator: "/").last ?? "")
    let arguments = ([name] + words).map { strdup($0) } + [nil]
    defer {
      posix_spawn_file_actions_destroy(&actions)
      posix_spawnattr_destroy(&attributes)
      for argument in arguments { free(argument) }
    }
    if let standardError { posix_spawn_file_actions_adddup2(&actions, standardError, 2) }
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0)
    posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0)
    if standardError == nil { posix_spawn_file_actions_adddup2(&actions, 1, 2) }
    if let standardOutput { posix_spawn_file_actions_adddup2(&actions, standardOutput, 1) }
    var noSignals = sigset_t()
    posix_spawnattr_setsigmask(&attributes, &noSignals)
    posix_spawnattr_setflags(&attributes, Int16(newSession | POSIX_SPAWN_SETSIGMASK))
    var process: pid_t = 0
    let failure = posix_spawnp(&process, program, &actions, &attributes, arguments, environ)
    guard failure == 0 else { throw SystemError("posix_spawn", number: failure) }
    return process
  }

  /// What the program prints; nil if it fails.
  static func output(of program: String, _ words: [String]) -> String? {
    var ends: [Int32] = [0, 0]
    guard pipe(&ends) == 0 else { return nil }
    defer { close(ends[0]) }
    let process = try? spawn(program, words, standardOutput: ends[1])
    close(ends[1])
    guard let process else { return nil }
    var output = LineBuffer(limit: .max)
    while output.fill(from: ends[0]) > 0 {}
    return wait(for: process) == 0 ? String(decoding: output.takeRest(), as: UTF8.self) : nil
  }

  /// The status as `waitpid` gives it; nil if it cannot be had.
  static func wait(for process: pid_t) -> Int32? {
    var status: Int32 = 0
    return (try? systemCall("waitpid") { waitpid(process, &status, 0) }) == nil ? nil : status
  }
}
