/// Finds the message that the user means, and sends their edit, deletion or reaction.
struct OwnCorrections {
  let tx: Transaction

  private var table: CorrectionTable { tx.database.corrections }

  func send(_ correction: Correction, of query: MessageQuery) throws -> Reply {
    let isReaction = if case .react = correction { true } else { false }
    let (message, conversation) = try resolve(query, mustBeOwn: !isReaction)
    let audience = try tx.directory.audience(conversation.address)
    var reference = try reference(to: message, in: conversation)
    var item = Item(id: tx.shared.ids.item())
    switch correction {
    case .delete: item.kind = .deletion
    case .edit(let text):
      try checkStands(message)
      guard !message.isGuests else { throw Failure(.usage, "a guest has written that; you can only delete it") }
      guard !text.isEmpty else { throw Failure(.usage, "the new text is empty; `earshot delete` deletes a message") }
      guard text.utf8.count <= Control.messageBytes else { throw Failure.messageTooLong }
      guard try table.edits(of: message.name, in: conversation).count < Reference.mostEdits else {
        throw Failure(.usage, "a message can be edited \(Reference.mostEdits) times; send a new one, or use a card")
      }
      (item.kind, item.text) = (.edit, text)
    case .react(let emoji):
      try checkStands(message)
      guard emoji?.isReaction != false else {
        throw Failure(.usage, "\"\(emoji?.prefix(20) ?? "")\" cannot be a reaction; give one emoji, such as 👍")
      }
      (item.kind, item.text) = (.reaction, emoji ?? "")
    }
    let before = try table.standing(item.kind, of: message.name, by: nil, in: conversation)
    if let before, item.kind == .deletion {
      // Deleting again waits for the same deletion, and queues it anew where it has failed.
      item.id = before.id
      return Self.reply(for: item, key: try tx.enqueue([item], for: audience)[0], in: conversation)
    }
    if item.kind == .deletion { reference.withdrawals = try takeBack(message, in: conversation) }
    // The date keeps it rising also after a backup was restored.
    reference.revision = min(max((before?.revision ?? 0) + 1, tx.now.date), Int64(Room.greatestClock))
    item.body = reference.encoded
    let key = try tx.enqueue([item], for: audience)[0]
    try Corrections.apply(item, key: key, by: nil, in: conversation, tx)
    return Self.reply(for: item, key: key, in: conversation)
  }

  /// For a reply in that conversation.
  func reference(to query: MessageQuery, in conversation: Conversation) throws -> Reference {
    var query = query
    if case .id(let id, _) = query { query = .id(id, chat: conversation.address) }
    let (message, found) = try resolve(query, mustBeOwn: false)
    guard found.key == conversation.key else { throw Failure(.usage, "that message is in another chat; reply there") }
    try checkStands(message)
    return try reference(to: message, in: conversation)
  }

  private func checkStands(_ message: StoredMessage) throws {
    guard message.kind != .deleted else { throw Failure(.usage, "that message has been deleted; send a new one") }
    guard try tx.outbox.hasFailed(message.key) else { return }
    throw Failure(.usage, "that message has reached nobody, and no longer waits; send a new one")
  }

  /// Under the ID that its author knows, where it was stored under another here.
  private func reference(to message: StoredMessage, in conversation: Conversation) throws -> Reference {
    let name = message.name
    let stem = MessageName(author: name.author, id: String(name.id.dropLast(Reference.idSuffixBytes)))
    let isRenamed = try tx.database.messages.message(stem, in: conversation)?.key == message.key
    return Reference(author: name.author ?? tx.shared.ownID, id: isRenamed ? stem.id : name.id)
  }

  /// Whoever has not got its text, or that of an edit, no longer gets it.
  private func takeBack(_ message: StoredMessage, in conversation: Conversation) throws -> [Reference.Withdrawal] {
    let keys = try [message.key] + table.edits(of: message.name, in: conversation)
    tx.tellSender(.cancelled(try keys.flatMap(tx.outbox.cancel(item:))))
    return try conversation.room.map { room in try keys.compactMap { try OwnLog(tx: tx).withdraw($0, in: room) } } ?? []
  }

  private func resolve(_ query: MessageQuery, mustBeOwn: Bool) throws -> (StoredMessage, Conversation) {
    let conversations = try tx.database.conversations.all().map(\.conversation)
    var found: [StoredMessage]
    var name = "that message"
    switch query {
    case .key(let key): found = try [tx.database.messages.message(key)].compactMap(\.self)
    case .id(let id, let chat):
      let key = try chat.map(tx.database.conversations.resolve)?.key
      found = try tx.database.messages.messages(withID: id).filter { $0.conversation == key ?? $0.conversation }
      name = "the message \"\(id.prefix(Control.messageIDBytes))\""
    }
    if mustBeOwn, !found.isEmpty {
      found.removeAll { $0.name.author != nil }
      if found.isEmpty { throw Failure(.usage, "\(name) is not yours; only its author can edit or delete it") }
    }
    let places = conversations.filter { conversation in found.contains { $0.conversation == conversation.key } }
    guard let message = found.last, let conversation = places.first else {
      throw Failure(.usage, "\(name) is not there; `earshot history TO --ids` shows the IDs")
    }
    guard places.count == 1 else {
      let choices = try places.map { try $0.room == nil ? tx.label(PeerID($0.id) ?? tx.shared.ownID) : $0.address }
      throw Failure(.usage, "several chats have \(name); choose one with --in: \(choices.joined(separator: ", "))")
    }
    guard message.kind != .card else {
      throw Failure(.usage, "\(name) is a card; `earshot card --replace` changes one")
    }
    return (message, conversation)
  }

  private static func reply(for item: Item, key: Int64, in conversation: Conversation) -> Reply {
    .queued(to: conversation.address, [Ticket(id: item.id, key: key)])
  }
}
