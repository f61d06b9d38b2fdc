/// Puts an item into words, for a peer that lacks its kind.
///
/// The words are made when they are sent and never stored, since they quote a message that may be deleted later.
struct PlainRendering {
  private static let quotedBytes: Int = 60

  private let peer: StoredPeer
  private let context: SendContext

  init(for peer: StoredPeer, context: SendContext) { (self.peer, self.context) = (peer, context) }

  func message(for item: Item) throws -> Item {
    var message = item
    (message.kind, message.body) = (.text, [])
    let line =
      switch item.kind {
      case .reply: "[in reply to \(try quote(for: item))] \(item.text)"
      case .edit: "[corrects \(try quote(for: item))] \(item.text)"
      case .deletion: "[has deleted an earlier message]"
      case .reaction where item.text.isEmpty: "[takes back a reaction to \(try quote(for: item))]"
      case .reaction: "[reacts with \(item.text) to \(try quote(for: item))]"
      default: item.text
      }
    // The peer would drop a longer one with no answer.
    if line.utf8.count <= Control.messageBytes { message.text = line }
    return message
  }

  private func quote(for item: Item) throws -> String {
    let (room, database) = (context.directory.room(item.room), context.database)
    let name = try Reference(decoding: item.body).name(for: context.directory.shared.ownID)
    let firstClock = try room.map { try database.memberNotes.notes(on: peer, in: $0)?.firstClock ?? .max } ?? 0
    // A member must not learn here what was written before it came, or was cancelled.
    guard let message = try database.messages.message(name, in: room.map(Conversation.room) ?? .direct(peer)),
      message.kind.isMessage, message.clock >= firstClock || name.author == peer.id,
      try !database.outbox.hasFailed(message.key, for: peer)
    else { return "an earlier message" }
    let start = message.originalStart.clipped(toBytes: Self.quotedBytes)
    return "\"\(start)\(start.utf8.count < message.originalStart.utf8.count ? "..." : "")\""
  }
}
