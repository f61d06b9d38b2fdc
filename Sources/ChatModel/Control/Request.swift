/// What a command asks of the service. Each gets one reply, unless it says otherwise; any may get `failure`.
///
/// Peers are given as the user typed them, and times in seconds.
package enum Request: Codable, Sendable {
  case status
  /// Understood whatever the version, so that any command can stop any service. The reply comes before the end.
  case stop
  case reloadSettings
  case peers(wait: Double)
  /// Gets `code`, which the command answers with `confirm`, and then `paired`. Hanging up withdraws.
  case invite(peer: String, note: String, timeout: Double)
  case confirm
  /// These four also take a `+room`, and then get `rooms`.
  case accept(String, code: String?)
  case decline(String)
  case leave(String)
  case forget(String)
  case alias(peer: String, name: String)
  case block(peer: String)
  case unblock(peer: String)
  case blocked
  case createRoom(name: String)
  /// Gets `code` for each stranger, which the command answers with `confirm`, and then `rooms`.
  case inviteToRoom(name: String, peers: [String], timeout: Double)
  case rooms
  case room(name: String, RoomRequest)
  /// Answered once the drafts are on disk.
  case send(to: String, drafts: [Draft], lifetime: Double? = nil)
  case reply(to: String, about: MessageQuery, drafts: [Draft], lifetime: Double? = nil)
  /// Answered as `send` is.
  case correct(MessageQuery, Correction)
  case mute(String, isMuted: Bool)
  case typing(in: String, isTyping: Bool)
  /// Gets `game`.
  case play(in: String, GameMove)
  /// Waits for the receipts of the items with these keys, until none has come for `timeout`.
  /// With `byAny`, an item is settled once one of its recipients has it.
  case awaitDelivery(items: [ClosedRange<Int64>], timeout: Double, byAny: Bool? = nil)
  case cancel(id: String)
  /// With no name, every conversation.
  case markRead(String?, through: Int64)
  case sendCard(to: String, Card)
  case card(id: String)
  /// Gets `events` until either side hangs up. A chat also gets `changed` and `alert`.
  case watch(since: Int64?, isChat: Bool = false)
  /// A chat sends it while it watches, and gets no reply.
  case look(Attention)
  case overview
  case links(peer: String?)
  case ping(peer: String, via: String?)
  case connect(address: String)
  case direct(DirectRequest)
  case guest(GuestRequest)
  /// Answered once the transfers are queued. The paths are absolute.
  case sendFiles(to: String, paths: [String], name: String? = nil)
  case files
  case answerFile(id: String, FileAnswer)
  /// For every transfer that can take that answer. Without `all`, there must be only one.
  case answerFiles(FileAnswer, all: Bool)
  /// Gets `peer` once the other side listens. From then on the connection carries the pipe's bytes.
  case openPipe(to: String)
  /// Gets `done` at once, and then goes on as `openPipe`.
  case listenForPipe(from: String?)
}

/// A message on its way to the outbox.
package struct Draft: Codable, Sendable {
  /// Nil leaves the choice to the service.
  package let id: String?
  package let text: String

  package init(id: String? = nil, text: String) { (self.id, self.text) = (id, text) }
}

/// What both ends of the control socket agree on.
package enum Control {
  /// Raised whenever a request or a reply changes its meaning.
  package static let version: Int = 1
  package static let release: String = "0.1.0"
  /// The longest text of a message.
  package static let messageBytes: Int = 1 << 20
  package static let messageIDBytes: Int = 96
  package static let noteBytes: Int = 1024
  package static let longestWait: Double = 365 * 24 * 3600
  /// Room for a batch that ends in the longest message, with every byte escaped.
  package static let lineBytes: Int = 10 << 20

  package static func duration(_ seconds: Double) -> Duration { .seconds(min(max(seconds, 0), longestWait)) }
}
