import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc
import Testing

/// A dbus-daemon of one test's own, on a socket in a temporary folder.
final class PrivateBus {
  let socketPath: String
  private let folder: String
  private var process: pid_t?

  var address: String { "unix:path=\(socketPath)" }

  init() throws {
    var template = Array("/tmp/earshot-bus-XXXXXX".utf8CString)
    folder = try #require(
      template.withUnsafeMutableBufferPointer { $0.baseAddress.flatMap(mkdtemp).map { String(cString: $0) } })
    socketPath = "\(folder)/socket"
    let configuration = """
      <busconfig>
        <listen>\(address)</listen>
        <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
      </busconfig>
      """
    try Files.writeAtomically(Array(configuration.utf8), to: "\(folder)/configuration")
  }

  deinit {
    stop()
    unlink("\(folder)/configuration")
    rmdir(folder)
  }

  func start() throws {
    let words = ["dbus-daemon", "--nofork", "--config-file=\(folder)/configuration"]
    let arguments = words.map { strdup($0) } + [nil]
    defer { for argument in arguments { free(argument) } }
    // It warns about limits that it may not raise.
    var actions = posix_spawn_file_actions_t()
    posix_spawn_file_actions_init(&actions)
    defer { posix_spawn_file_actions_destroy(&actions) }
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)
    var child: pid_t = 0
    try #require(posix_spawnp(&child, words[0], &actions, nil, arguments, [nil]) == 0, "dbus-daemon is not installed")
    process = child
  }

  func stop() {
    if let child = process.take() {
      kill(child, SIGKILL)
      waitpid(child, nil, 0)
    }
    unlink(socketPath)
  }

  /// The daemon's socket then takes connections, and nothing answers on them.
  func freeze() {
    guard let process else { return }
    kill(process, SIGSTOP)
    waitpid(process, nil, WUNTRACED)
  }

  func thaw() { if let process { kill(process, SIGCONT) } }
}

/// A started `Bus`, and what it has reported.
@BusActor
final class Client {
  let bus: Bus
  private var signals: [BusMessage] = []
  private let changed: Signal = Signal()

  init(of daemon: PrivateBus, timeout: Duration = .seconds(30), matching rules: [String] = []) {
    bus = Bus(address: daemon.address, defaultTimeout: timeout)
    bus.start(
      matching: rules, onState: { [changed] _ in changed.notify() },
      onSignal: { [weak self] in
        self?.signals.append($0)
        self?.changed.notify()
      })
  }

  /// Waits for the connection, and for the bus to have taken the match rules.
  @discardableResult
  func uniqueName() async throws -> String {
    let name = try await changed.wait { if case .connected(let name) = bus.state { name } else { nil } }
    try await bus.call(.toBus("GetId"))
    return name
  }

  func failure() async throws -> BusError {
    try await changed.wait { if case .failed(let error) = bus.state { error } else { nil } }
  }

  func signal(_ member: String) async throws -> BusMessage {
    try await changed.wait { signals.first { $0.member == member } }
  }
}
