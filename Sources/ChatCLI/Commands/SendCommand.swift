import ChatModel
import Glibc

enum SendCommand {
  private static let keyBytes: Int = 64
  /// Bounds one request, and so one commit.
  private static let batchLines: Int = 4096
  private static let lines: Option = Option(name: "lines", summary: "Send each line of input as it comes")
  static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Stop waiting after S seconds without a receipt (10)")
  static let noWait: Option = Option(name: "no-wait", summary: "Return once the message is stored here")
  static let anyMember: Option = Option(name: "any", summary: "In a room, return once one member has it")
  private static let id: Option = Option(
    name: "id", value: "KEY", summary: "Name the message, so that a retry sends nothing twice")
  private static let expire: Option = Option(
    name: "expire", value: "S", summary: "Give the message up if it is still queued after S seconds")
  private static let reply: Option = Option(name: "reply", value: "ID", summary: "Answer the message with this ID")
  private static let replaceInvalid: Option = Option(
    name: "replace-invalid", summary: "Send U+FFFD for input that is not UTF-8, rather than stop")

  static let command: Command = Command(
    name: "send", summary: "Send a message to a contact or a room", operands: [.required("TO"), .any("TEXT")],
    options: [lines, timeout, noWait, anyMember, id, expire, reply, replaceInvalid],
    details: """
      Without TEXT, sends standard input. A message may have up to 1 MiB.
      Exit 0 means that it is stored on the other side, or by every member of a room; with --any, by one.
      After exit 4 it stays queued, and is still delivered.
      """,
    examples: ["earshot send bob lunch at noon", "make 2>&1 | earshot send bob --lines"], run: run)

  /// Has `store` fill a batch, and then waits, prints and fails as the options say.
  static func deliver(to recipient: String, for invocation: Invocation, store: (inout MessageBatch) throws -> Void)
    throws
  {
    let seconds = try invocation.seconds(timeout) ?? 10
    var batch = MessageBatch(
      to: recipient, on: try invocation.service(timeout: seconds), keepsIDs: invocation.has(.json))
    batch.isContentWithAny = invocation.has(anyMember)
    let outcome = Result {
      try store(&batch)
      if !invocation.has(noWait) {
        try batch.awaitDelivery(timeout: seconds)
      } else if invocation.has(id) {
        // A retry may find that it has been delivered.
        try batch.check(timeout: 0)
      }
    }
    if invocation.has(.json) && (batch.count > 0 || (try? outcome.get()) != nil) {
      try Console.print(batch.json.jsonText)
    }
    try outcome.get()
  }

  /// With no words, standard input.
  static func text(from words: ArraySlice<String>, replacingInvalid: Bool = false) throws -> String {
    if words.isEmpty && isatty(0) == 1 { Console.note("Type the message, then Ctrl-D on a line of its own.") }
    var input = TextInput(replacesInvalid: replacingInvalid)
    let text = words.isEmpty ? try input.whole() : words.joined(separator: " ")
    guard !text.isEmpty else { throw Failure(.usage, "the message is empty; give some text, or pipe it in") }
    guard text.utf8.count <= Control.messageBytes else { throw Failure.messageTooLong }
    return text
  }

  private static func run(_ invocation: Invocation) throws {
    let (key, lifetime) = (invocation.text(id), try invocation.seconds(expire))
    if let key, !(1...keyBytes).contains(key.utf8.count) || key.printable != key {
      throw Failure(.usage, "--id cannot be \"\(key)\"; give 1 to \(keyBytes) bytes without control characters")
    }
    let (words, isLenient) = (invocation.operands.dropFirst(), invocation.has(replaceInvalid))
    if invocation.has(lines) && !words.isEmpty {
      throw Failure(.usage, "--lines reads standard input; leave out either --lines or the text")
    }
    func store(_ drafts: [Draft], in batch: inout MessageBatch) throws {
      try batch.store { recipient in
        invocation.text(reply).map {
          .reply(to: recipient, about: .id($0, chat: nil), drafts: drafts, lifetime: lifetime)
        }
          ?? .send(to: recipient, drafts: drafts, lifetime: lifetime)
      }
    }
    try deliver(to: invocation.operands[0], for: invocation) { batch in
      // An unknown name should be refused before anybody types a message.
      if words.isEmpty { try store([], in: &batch) }
      if invocation.has(lines) {
        try storeLines(of: TextInput(replacesInvalid: isLenient), in: &batch, key: key, store: store)
      } else {
        try store([Draft(id: key, text: text(from: words, replacingInvalid: isLenient))], in: &batch)
      }
    }
  }

  private static func storeLines(
    of source: TextInput, in batch: inout MessageBatch, key: String?,
    store: ([Draft], inout MessageBatch) throws -> Void
  ) throws {
    var input = source
    while !input.hasEnded {
      try batch.waitWhileServiceRuns(for: input.descriptor)
      try input.fill()
      var drafts: [Draft] = []
      while true {
        let line = Result { try input.nextLine() }
        if case .success(let text?) = line {
          drafts.append(Draft(id: key.map { "\($0):\(batch.count + drafts.count + 1)" }, text: text))
          if drafts.count < batchLines { continue }
        }
        // The lines before a faulty one still go.
        if !drafts.isEmpty { try store(drafts, &batch) }
        drafts = []
        if try line.get() == nil { break }
      }
    }
  }
}
