import ChatModel
import EarshotLinux
import Glibc

enum CardCommand {
  private static let caption: Option = Option(name: "caption", value: "TEXT", summary: "What every client shows")
  private static let image: Option = Option(
    name: "image", value: "FILE", summary: "A picture of up to 1 MiB; - is standard input")
  private static let state: Option = Option(
    name: "state", value: "K=V", summary: "One pair of the state; may be repeated")
  private static let kind: Option = Option(name: "kind", value: "NAME", summary: "Tell clients how to read the state")
  private static let replace: Option = Option(name: "replace", value: "ID", summary: "Take the place of this card")

  static let command: Command = Command(
    name: "card", summary: "Send a message with state, replace one, or show one",
    operands: [.required("TO|show"), .optional("ID")],
    options: [caption, image, state, kind, replace, SendCommand.timeout, SendCommand.noWait],
    details: """
      Anybody in the chat can replace a card, which changes it in place for all. The new one keeps only the ID and the kind.
      It prints the ID, and exits as `send` does.
      """,
    examples: [
      "earshot card +trip --caption 'Lunch: 2 for pizza' --state pizza=2", "earshot card show 3f2a",
      "earshot card +trip --replace 3f2a --caption 'Lunch: 3 for pizza' --state pizza=3",
    ], run: run)

  private static func run(_ invocation: Invocation) throws {
    if let id = invocation.operands.dropFirst().first {
      guard invocation.operands[0] == "show" else {
        throw Failure(.usage, "\"\(id)\" is one word too many; give the card's text with --caption")
      }
      guard case .card(let card) = try invocation.service().ask(.card(id: id)) else { throw Failure.unexpectedReply }
      return try invocation.report(card.json, or: card.details.joined(separator: "\n"))
    }
    let (card, seconds) = (try draft(from: invocation), try invocation.seconds(SendCommand.timeout) ?? 10)
    var batch = MessageBatch(to: invocation.operands[0], on: try invocation.service(timeout: seconds), keepsIDs: true)
    let id = try batch.store { .sendCard(to: $0, card) }.first?.id
    try invocation.report(["id": id], or: id ?? "")
    if !invocation.has(SendCommand.noWait) { try batch.awaitDelivery(timeout: seconds) }
  }

  private static func draft(from invocation: Invocation) throws -> Card {
    guard let text = invocation.text(caption) else {
      throw Failure(.usage, "write `earshot card TO --caption TEXT`, or `earshot card show ID`")
    }
    var card = Card(kind: invocation.text(kind) ?? "", caption: text, image: try invocation.text(image).map(read) ?? [])
    guard invocation.text(replace) != "" else { throw Failure(.usage, "--replace is empty; give the card's ID") }
    card.id = invocation.text(replace) ?? ""
    for pair in invocation.texts(state) {
      let parts = pair.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      guard parts.count == 2, !parts[0].isEmpty else {
        throw Failure(.usage, "--state cannot be \"\(pair)\"; write KEY=VALUE")
      }
      card.state[String(parts[0])] = String(parts[1])
    }
    if let fault = card.fault { throw Failure(.usage, fault) }
    return card
  }

  private static func read(_ path: String) throws -> [UInt8] {
    var bytes: [UInt8] = []
    try InputFile(path: path == InputFile.standardInput && access(path, F_OK) == 0 ? "./-" : path).forEachPiece {
      piece in
      bytes += piece
      guard bytes.count <= Card.imageBytes else {
        throw Failure(.usage, "the image \(path) is too large; give a file of at most 1 MiB")
      }
    }
    guard !bytes.isEmpty else {
      throw Failure(.usage, "the image \(path) is empty; give a picture, or leave --image out")
    }
    return bytes
  }
}
