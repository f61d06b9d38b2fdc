import ChatPlatform
import ChatStore
import EarshotLinux
import Glibc

/// Sends, lists, answers and opens files in the chat.
struct SlashFiles {
  let chat: Chat

  /// Safe to print.
  static func question(about paths: [String], to conversation: Conversation) -> String {
    let name = Cells.clipped(String(paths[0].split(separator: "/").last ?? "").printable, to: 60)
    return "Send \(paths.count == 1 ? name : "these \(paths.count) files") to \(conversation.title)?"
  }

  func perform(_ argument: String?) throws {
    guard let argument else {
      let files = try chat.service.ask(.files).files()
      guard !files.isEmpty else { return try chat.display?.say("/file PATH sends a file.") ?? () }
      return try chat.display?.show(FilesCommand.table(of: files.suffix(10))) ?? ()
    }
    let words = SlashCommand.words(in: argument)
    guard words.count <= 2, let answer = words.first.flatMap(FileAnswer.init) else {
      return try send(TypedPaths.resolve(argument))
    }
    guard words.count == 2, ["all", "--all"].contains(words[1]) else {
      return try self.answer(answer, words.dropFirst().first)
    }
    try chat.askUpToDate(.answerFiles(answer, all: true))
  }

  func send(_ paths: [String]) throws {
    let files = try chat.service.ask(.sendFiles(to: chat.openConversation().address, paths: paths), taking: nil).files()
    let away = Set(chat.overview.peers.filter { $0.state == "away" }.map(\.peer))
    for peer in Set(files.map(\.to)).intersection(away).map(\.label).sorted() {
      try chat.display?.say("Queued until \(peer) is in reach.")
    }
  }

  func answer(_ answer: FileAnswer, _ id: String?) throws {
    let open = try chat.refresh().files.filter { answer == .cancel || $0.awaitsAnswer }
    guard let id = id ?? (open.count == 1 ? open[0].id : nil) else {
      let choice = "say which: /file \(answer) ID, or /file \(answer) all; /file lists them"
      throw Failure(.usage, open.isEmpty ? "no transfer waits for that" : choice)
    }
    try chat.service.ask(.answerFile(id: id, answer))
  }

  /// Hands it to the desktop, and returns what was opened. Safe to print.
  func open(_ file: Happening) throws -> String {
    guard let path = file.path else { throw Failure(.usage, "that file has not been saved here") }
    var status = stat()
    guard stat(path, &status) == 0 else { throw Failure(.failed, "\(path) is no longer there") }
    // Some desktops would run it.
    let isProgram =
      status.st_mode & S_IFMT == S_IFREG && status.st_mode & 0o111 != 0 || path.folded.hasSuffix(".desktop")
    let shown = isProgram ? Files.parent(of: path) : path
    guard (try? Subprocess.start("xdg-open", [shown])) != nil else {
      throw Failure(.failed, "xdg-open is missing; install xdg-utils, or open \(path) yourself")
    }
    return String(shown.split(separator: "/").last ?? "/").printable
  }
}
