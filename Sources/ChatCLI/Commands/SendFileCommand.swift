import ChatControl
import EarshotLinux
import Glibc

enum SendFileCommand {
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Stop waiting after S seconds without progress (60)")
  private static let noWait: Option = Option(name: "no-wait", summary: "Return once the transfers are queued")

  static let command: Command = Command(
    name: "send-file", summary: "Send files or folders to a contact or a room",
    operands: [.required("TO"), .required("PATH"), .any("PATH")], options: [timeout, noWait],
    details: """
      Exit 0 means that everything is whole and verified on the other side, and 3 that something was declined.
      After exit 4 or Ctrl-C the transfers stay queued, and carry on by themselves; `earshot files` lists them.
      Files are not copied first, so leave them as they are until they have gone.
      """,
    examples: ["earshot send-file bob notes.pdf photos/"], run: run)

  /// The service has another working folder.
  static func absolute(_ path: String) throws(Failure) -> String {
    guard !path.isEmpty else { throw Failure(.usage, "a path is empty; name a file or a folder") }
    if path.utf8.first == .slash { return path }
    guard let folder = getcwd(nil, 0) else {
      throw Failure(.failed, "the current folder is gone; change to another, or give whole paths")
    }
    defer { free(folder) }
    return "\(String(fileSystemBytes: Array(UnsafeRawBufferPointer(start: folder, count: strlen(folder)))))/\(path)"
  }

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(timeout) ?? 60
    let paths = try invocation.operands.dropFirst().map(absolute)
    let (service, events) = (try invocation.service(), try ServiceLauncher(profile: invocation.profile()).connect())
    // Watching first, so that no change is missed.
    try events.ask(.watch(since: nil))
    guard case .files(let queued) = try service.ask(.sendFiles(to: invocation.operands[0], paths: paths), taking: nil)
    else { throw Failure.unexpectedReply }
    var batch = FileBatch(queued)
    let outcome = Result { if !invocation.has(noWait) { try follow(&batch, on: events, timeout: seconds) } }
    if invocation.has(.json) { try Console.print(batch.files.map(\.json).jsonText) }
    try outcome.get()
    if !invocation.has(.json) { Console.note(batch.conclusion) }
  }

  private static func follow(_ batch: inout FileBatch, on events: ControlClient, timeout: Double) throws {
    var line = ProgressLine()
    defer { line.erase() }
    var lastProgress = Reactor.shared.now
    while true {
      while case .events(let news)? = try events.receiveIfWaiting() {
        for case .file(_, let file) in news where batch.update(file) { lastProgress = Reactor.shared.now }
      }
      if batch.isSettled { break }
      line.show(batch)
      let left = timeout - (Reactor.shared.now - lastProgress) / .seconds(1)
      guard left > 0 else {
        throw batch.failure
          ?? Failure(
            .timedOut,
            "not sent yet, as \(batch.obstacle); it stays queued and will go by itself, so do not send it again")
      }
      _ = waitUntilReadable([events.descriptor], seconds: min(left, 1))
    }
    if let failure = batch.failure { throw failure }
  }
}
