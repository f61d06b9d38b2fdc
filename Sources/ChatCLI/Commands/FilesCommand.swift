import ChatModel

enum FilesCommand {
  static let command: Command = Command(
    name: "files", summary: "List transfers, or answer one",
    operands: [.optional("accept|decline|cancel"), .optional("ID")],
    details: """
      The start of an ID is enough. Accepted files go to the folder of the setting `downloads`.
      `earshot config accept-files contacts` takes contacts' files without asking.
      """,
    examples: ["earshot files", "earshot files accept 3f2a"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let request = try request(for: invocation.operands)
    guard case .files(let files) = try invocation.service().ask(request) else { throw Failure.unexpectedReply }
    try invocation.report(files.map(\.json), or: table(of: files), ifEmpty: "No files were sent or offered yet.")
    if invocation.operands.isEmpty, !invocation.has(.json), let offer = files.first(where: \.awaitsAnswer) {
      Console.note("\n`earshot files accept \(offer.id)` takes an offer.")
    }
  }

  static func table(of files: [FileSummary]) -> String {
    let rows = files.map { file in
      [
        file.id, "\(file.isOutgoing ? "to" : "from") \(file.peer.label)", file.name, file.extent,
        file.status == .moving ? "moving, \(file.percent)%" : file.status.rawValue,
        [file.isOutgoing ? nil : file.path, file.reason].compactMap(\.self).joined(separator: "; "),
      ]
    }
    return Format.table([["ID", "PEER", "NAME", "SIZE", "STATUS", ""]] + rows)
  }

  private static func request(for words: [String]) throws(Failure) -> Request {
    guard let verb = words.first else { return .files }
    guard let answer = FileAnswer(rawValue: verb) else {
      throw Failure(.usage, "\"\(verb)\" is no answer to a transfer; write accept, decline or cancel, and its ID")
    }
    guard words.count == 2 else { throw Failure(.usage, "ID is missing; `earshot files` lists them") }
    return .answerFile(id: words[1], answer)
  }
}
