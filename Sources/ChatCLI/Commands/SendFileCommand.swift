import ChatControl
import ChatPlatform
import EarshotLinux
import Glibc

enum SendFileCommand {
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Stop waiting after S seconds without progress (60)")
  private static let name: Option = Option(name: "name", value: "NAME", summary: "Call the one file or folder NAME")
  private static let noWait: Option = Option(name: "no-wait", summary: "Return once the transfers are queued")

  static let command: Command = Command(
    name: "send-file", summary: "Send files or folders to a contact or a room",
    operands: [.required("TO"), .required("PATH"), .any("PATH")], options: [name, timeout, noWait],
    details: """
      Exit 0 means that everything is whole and verified on the other side, and 3 that something was declined.
      After exit 4 or Ctrl-C the transfers stay queued, and carry on by themselves; `earshot files` lists them.
      Files are not copied first, so leave them as they are until they have gone.
      The path - is standard input, and needs --name. That, a pipe or a file in /proc is read to its end first.
      """,
    examples: ["earshot send-file bob notes.pdf photos/", "tar cz src | earshot send-file bob - --name src.tgz"],
    run: run)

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
    let (sources, recipient) = (try sources(of: invocation), invocation.operands[0])
    let service = try invocation.service(timeout: seconds)
    // A service that tells of no faults is of the first release, and would ignore the name.
    if invocation.has(name), case .status(let status) = try service.ask(.status), status.faults == nil {
      throw Failure(.failed, "the running service is too old for --name; run `earshot stop`, then try again")
    }
    let spool = Spool(of: try invocation.profile())
    var slots: [Spool.Slot] = []
    defer { withExtendedLifetime(slots) {} }
    let (events, queued): (ControlClient, [FileSummary])
    do {
      let paths = try sources.map { source in
        guard source.isFleeting else { return source.path }
        // An unknown name should be refused before the input is used up.
        if slots.isEmpty { try service.ask(.sendFiles(to: recipient, paths: [])) }
        return try copy(source, to: spool, noting: &slots)
      }
      // Watching first, so that no change is missed.
      events = try ServiceLauncher(profile: invocation.profile(), timeout: seconds).connect()
      try events.ask(.watch(since: nil))
      queued = try service.askWhileAlive(.sendFiles(to: recipient, paths: paths, name: invocation.text(name))).files()
    } catch {
      // A service that has gone or is silent may have queued them all the same, and then removes them itself.
      if ![ControlClient.serviceSilent, ControlClient.serviceGone].contains(Failure(error)) {
        slots.forEach(spool.remove)
      }
      throw error
    }
    slots = []
    var batch = FileBatch(queued)
    let outcome = Result { if !invocation.has(noWait) { try follow(&batch, on: events, timeout: seconds) } }
    if invocation.has(.json) { try Console.print(batch.files.map(\.json).jsonText) }
    try outcome.get()
    if !invocation.has(.json) { Console.note(batch.conclusion) }
  }

  private static func sources(of invocation: Invocation) throws -> [InputFile] {
    let typed = invocation.operands.dropFirst()
    if let text = invocation.text(name) {
      guard typed.count == 1 else {
        throw Failure(.usage, "--name is for one file or folder; send the others by themselves")
      }
      guard !text.isEmpty, !text.utf8.contains(.slash), !text.fileSystemBytes.isDots,
        text.fileSystemBytes.count <= NAME_MAX
      else {
        throw Failure(
          .usage, "--name cannot be \"\(text)\"; give a file's name of up to \(NAME_MAX) bytes, with no slash")
      }
      if typed.first == InputFile.standardInput { return [InputFile(path: InputFile.standardInput)] }
    } else if typed.contains(InputFile.standardInput), access(InputFile.standardInput, F_OK) != 0 {
      throw Failure(.usage, "standard input has no name; give it one with --name")
    }
    return try typed.map { InputFile(path: try absolute($0)) }
  }

  /// Returns the path of the copy, which has the name of the source.
  private static func copy(_ source: InputFile, to spool: Spool, noting slots: inout [Spool.Slot]) throws -> String {
    let name = Array(source.path.fileSystemBytes.split(separator: .slash).last ?? [])
    do {
      let slot = try spool.makeSlot()
      slots.append(slot)
      let file = try slot.folder.open(name, O_WRONLY | O_CREAT | O_EXCL, mode: 0o600)
      try source.forEachPiece { try Files.writeAll($0, to: file.descriptor) }
      try systemCall("fsync") { fsync(file.descriptor) }
      for folder in [slot.path, Files.parent(of: slot.path)] { try Files.syncFolder(folder) }
      return "\(slot.path)/\(String(fileSystemBytes: name))"
    } catch let error as SystemError {
      throw Failure(
        .failed, "cannot keep a copy of the input in the data folder: \(error.reason); free some space there")
    }
  }

  private static func follow(_ batch: inout FileBatch, on events: ControlClient, timeout: Double) throws {
    var line = ProgressLine()
    defer { line.erase() }
    var lastProgress = Reactor.shared.now
    while true {
      while case .events(let news)? = try events.receiveIfWaiting() {
        for case .file(_, let file) in news where batch.update(file) { lastProgress = Reactor.shared.now }
        for case .directQuestion(let question) in news where batch.files.contains(where: { $0.to == question.peer }) {
          line.erase()
          Console.note(question.advice)
        }
      }
      if batch.isSettled { break }
      line.show(batch)
      let left = timeout - (Reactor.shared.now - lastProgress) / .seconds(1)
      guard left > 0 else {
        throw failure(of: batch)
          ?? Failure(
            .timedOut,
            "not sent yet, as \(batch.obstacle); it stays queued and will go by itself, so do not send it again")
      }
      _ = waitUntilReadable([events.descriptor], seconds: min(left, 1))
    }
    if let failure = failure(of: batch) { throw failure }
  }

  /// Prints all but the last, which ends the command.
  private static func failure(of batch: FileBatch) -> Failure? {
    let failures = batch.failures
    for failure in failures.dropLast() { Console.complain(failure) }
    return failures.last
  }
}
