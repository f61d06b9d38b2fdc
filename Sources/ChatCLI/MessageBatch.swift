import ChatControl

/// The messages of one command, and how far they have got.
struct MessageBatch {
  /// A stream of lines may never end, so what is settled is forgotten after this many batches.
  private static let rangesBeforePruning: Int = 4096

  private(set) var count: Int = 0
  /// Whether one member's receipt settles a message to a room.
  var isContentWithAny: Bool = false
  private var recipient: String
  private let service: ControlClient
  private let keepsIDs: Bool
  private var tickets: [Ticket] = []
  private var unsettled: [ClosedRange<Int64>] = []
  private var failed: [ClosedRange<Int64>] = []
  private var pruneAt: Int = rangesBeforePruning

  init(to recipient: String, on service: ControlClient, keepsIDs: Bool) {
    (self.recipient, self.service, self.keepsIDs) = (recipient, service, keepsIDs)
  }

  var json: [JSON] {
    let (lost, open) = (Set(failed.joined()), Set(unsettled.joined()))
    return tickets.map {
      ["id": $0.id, "status": lost.contains($0.key) ? "failed" : open.contains($0.key) ? "queued" : "delivered"]
    }
  }

  /// Quiet input must not hide that the service has gone.
  func waitWhileServiceRuns(for descriptor: Int32) throws {
    while !waitUntilReadable([descriptor, service.descriptor]).contains(descriptor) {
      _ = try service.receiveIfWaiting()
    }
  }

  /// `request` is given the recipient.
  @discardableResult
  mutating func store(_ request: (String) -> Request) throws -> [Ticket] {
    let reply: Reply
    do {
      reply = try service.ask(request(recipient))
    } catch let failure as Failure where failure == ControlClient.serviceSilent {
      throw Failure(
        .failed, "the service does not answer, and may still send it; run `earshot stop`, then see `earshot history`")
    }
    guard case .queued(let address, let issued) = reply else { throw Failure.unexpectedReply }
    recipient = address
    count += issued.count
    if keepsIDs { tickets += issued }
    unsettled += issued.map(\.key).asRanges
    if unsettled.count >= pruneAt {
      try check(timeout: 0)
      pruneAt = unsettled.count + Self.rangesBeforePruning
    }
    return issued
  }

  mutating func awaitDelivery(timeout: Double) throws {
    guard let shortfall = try check(timeout: timeout) else { return }
    throw Failure(shortfall.failed.isEmpty ? .timedOut : shortfall.isRefusal ? .refused : .failed, shortfall.reason)
  }

  @discardableResult
  mutating func check(timeout: Double) throws -> Shortfall? {
    guard !unsettled.isEmpty else { return nil }
    let reply: Reply
    do {
      reply = try service.askWhileAlive(.awaitDelivery(items: unsettled, timeout: timeout, byAny: isContentWithAny))
    } catch let failure as Failure where failure == ControlClient.serviceSilent {
      throw Failure(
        .timedOut, "it stays queued, so do not send it again; the service does not answer, and `earshot stop` ends it")
    }
    guard case .settled(let shortfall) = reply else { throw Failure.unexpectedReply }
    failed = shortfall?.failed ?? []
    unsettled = (shortfall?.queued ?? []) + failed
    return shortfall
  }
}
