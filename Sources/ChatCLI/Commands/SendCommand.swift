import ChatControl
import EarshotCore
import Glibc

enum SendCommand {
  private static let keyBytes: Int = 64
  /// Bounds one request, and so one commit.
  private static let batchLines: Int = 4096
  private static let lines: Option = Option(name: "lines", summary: "Send each line of input as it comes")
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Stop waiting after S seconds without a receipt (10)")
  private static let noWait: Option = Option(name: "no-wait", summary: "Return once the message is stored here")
  private static let id: Option = Option(
    name: "id", value: "KEY", summary: "Name the message, so that a retry sends nothing twice")

  static let command: Command = Command(
    name: "send", summary: "Send a message to a contact", operands: [.required("TO"), .any("TEXT")],
    options: [lines, timeout, noWait, id],
    details: """
      Without TEXT, sends standard input. A message may have up to 1 MiB.
      Exit 0 means that it is stored on the other side.
      After exit 4 it stays queued, and is still delivered.
      """,
    examples: ["earshot send bob lunch at noon", "make 2>&1 | earshot send bob --lines"], run: run)

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(timeout) ?? 10
    let key = invocation.text(id)
    if let key, !(1...keyBytes).contains(key.utf8.count) || key.printable != key {
      throw Failure(.usage, "--id cannot be \"\(key)\"; give 1 to \(keyBytes) bytes without control characters")
    }
    let words = invocation.operands.dropFirst()
    if invocation.has(lines) && !words.isEmpty {
      throw Failure(.usage, "--lines reads standard input; leave out either --lines or the text")
    }
    var shipment = Shipment(
      to: invocation.operands[0], on: try invocation.service(), keepsTickets: invocation.has(.json))
    let outcome = Result {
      // An unknown name should be refused before anybody types a message.
      if words.isEmpty { try shipment.store([]) }
      if invocation.has(lines) {
        try storeLines(in: &shipment, key: key)
      } else {
        try shipment.store([Draft(id: key, text: try text(from: words))])
      }
      if !invocation.has(noWait) { try shipment.awaitDelivery(timeout: seconds) }
    }
    if invocation.has(.json) && (shipment.count > 0 || (try? outcome.get()) != nil) {
      try Console.print(shipment.json.text)
    }
    try outcome.get()
  }

  private static func text(from words: ArraySlice<String>) throws -> String {
    if words.isEmpty && isatty(0) == 1 { Console.note("Type the message, then Ctrl-D on a line of its own.") }
    var input = TextInput()
    let text = words.isEmpty ? try input.whole() : words.joined(separator: " ")
    guard !text.isEmpty else { throw Failure(.usage, "the message is empty; give some text, or pipe it in") }
    guard text.utf8.count <= Control.messageBytes else { throw Failure.messageTooLong }
    return text
  }

  private static func storeLines(in shipment: inout Shipment, key: String?) throws {
    var input = TextInput()
    while !input.hasEnded {
      try shipment.waitWhileServiceRuns(for: input.descriptor)
      try input.fill()
      var drafts: [Draft] = []
      while true {
        let line = Result { try input.nextLine() }
        if case .success(let text?) = line {
          drafts.append(Draft(id: key.map { "\($0):\(shipment.count + drafts.count + 1)" }, text: text))
          if drafts.count < batchLines { continue }
        }
        // The lines before a faulty one still go.
        if !drafts.isEmpty { try shipment.store(drafts) }
        drafts = []
        if try line.get() == nil { break }
      }
    }
  }
}

/// The messages of one `send`, and how far they have got.
private struct Shipment {
  private(set) var count: Int = 0
  private var recipient: String
  private let service: ControlClient
  /// Only `--json` needs them, and a stream of lines may never end.
  private let keepsTickets: Bool
  private var tickets: [Ticket] = []
  private var awaited: ClosedRange<Int64>?
  private var deliveredBefore: Int64 = 0
  private var hasFailed: Bool = false

  init(to recipient: String, on service: ControlClient, keepsTickets: Bool) {
    self.recipient = recipient
    self.service = service
    self.keepsTickets = keepsTickets
  }

  var json: JSON {
    let otherwise = hasFailed ? "failed" : "queued"
    return .array(
      tickets.map {
        ["id": JSON($0.id), "status": JSON($0.isDelivered || $0.position < deliveredBefore ? "delivered" : otherwise)]
      })
  }

  /// Quiet input must not hide that the service has gone.
  func waitWhileServiceRuns(for descriptor: Int32) throws {
    while !waitUntilReadable([descriptor, service.descriptor]).contains(descriptor) {
      _ = try service.receiveIfWaiting()
    }
  }

  mutating func store(_ drafts: [Draft]) throws {
    guard case .queued(let peer, let issued) = try service.ask(.send(to: recipient, drafts: drafts)) else {
      throw ControlClient.unexpectedReply
    }
    recipient = peer.id
    count += issued.count
    if keepsTickets { tickets += issued }
    for position in issued.filter({ !$0.isDelivered }).map(\.position) {
      awaited = min(awaited?.lowerBound ?? position, position)...max(awaited?.upperBound ?? position, position)
    }
  }

  mutating func awaitDelivery(timeout: Double) throws {
    guard let awaited else { return }
    let request = Request.awaitDelivery(
      to: recipient, first: awaited.lowerBound, last: awaited.upperBound, timeout: timeout)
    guard case .settled(let shortfall) = try service.ask(request, taking: nil) else {
      throw ControlClient.unexpectedReply
    }
    deliveredBefore = shortfall?.position ?? .max
    guard let shortfall else { return }
    hasFailed = shortfall.isFinal
    throw Failure(shortfall.isFinal ? .refused : .timedOut, shortfall.reason)
  }
}
