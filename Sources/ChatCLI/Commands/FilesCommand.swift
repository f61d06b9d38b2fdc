import ChatModel

enum FilesCommand {
  static let all: Option = Option(name: "all", summary: "Answer every transfer that can take that answer")

  static let command: Command = Command(
    name: "files", summary: "List transfers, or answer one",
    operands: [.optional("accept|decline|cancel"), .optional("ID")], options: [all],
    details: """
      The start of an ID is enough, and none is needed if only one transfer can take the answer.
      Accepted files go to the folder of the setting `downloads`.
      `earshot config accept-files contacts` takes contacts' files without asking, and `earshot room accept-files` a room's.
      """,
    examples: ["earshot files", "earshot files accept 3f2a"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let request = try request(for: invocation.operands, all: invocation.has(all))
    let files = try invocation.service().ask(request).files()
    let note = invocation.has(all) ? "No transfer waits for that answer." : "No files were sent or offered yet."
    try invocation.report(files.map(\.json), or: table(of: files), ifEmpty: note)
    if invocation.operands.isEmpty, !invocation.has(.json), let offer = files.first(where: \.awaitsAnswer) {
      Console.note("\n`earshot files accept \(offer.id)` takes an offer.")
    }
  }

  static func table(of files: [FileSummary]) -> String {
    let rows = files.map { file in
      [
        file.id, "\(file.isOutgoing ? "to" : "from") \(file.peer.label)", file.name, file.extent,
        file.progress,
        [file.isOutgoing ? nil : file.path, file.reason].compactMap(\.self).joined(separator: "; "),
      ]
    }
    return Format.table([["ID", "PEER", "NAME", "SIZE", "STATUS", ""]] + rows)
  }

  static func request(for words: [String], all: Bool) throws(Failure) -> Request {
    guard !all || words.count == 1 else {
      throw Failure(.usage, "--all goes with accept, decline or cancel, and no ID")
    }
    guard let verb = words.first else { return .files }
    guard let answer = FileAnswer(rawValue: verb) else {
      throw Failure(.usage, "\"\(verb)\" is no answer to a transfer; write accept, decline or cancel, and its ID")
    }
    return words.count > 1 ? .answerFile(id: words[1], answer) : .answerFiles(answer, all: all)
  }
}
