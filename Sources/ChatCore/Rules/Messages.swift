/// Puts the user's messages in the outbox, and takes them out when they are cancelled or expire.
struct Messages {
  let tx: Transaction

  /// `lifetime` is in seconds.
  func send(_ drafts: [Draft], to name: String, lifetime: Double?, about query: MessageQuery? = nil) throws -> Reply {
    let audience = try tx.directory.audience(name)
    guard drafts.allSatisfy({ $0.text.utf8.count <= Control.messageBytes }) else { throw Failure.messageTooLong }
    guard drafts.compactMap(\.id).allSatisfy({ (1...Control.messageIDBytes).contains($0.utf8.count) }) else {
      throw Failure(.usage, "a message's ID has 1 to \(Control.messageIDBytes) bytes; choose another")
    }
    let body = try query.map { try OwnCorrections(tx: tx).reference(to: $0, in: audience.conversation).encoded }
    let items = drafts.map {
      Item(id: $0.id ?? tx.shared.ids.item(), kind: body == nil ? .text : .reply, text: $0.text, body: body ?? [])
    }
    let newest = body == nil ? .max : try tx.database.conversations.newestItem()
    let expiry = lifetime.map { tx.now.date + Control.duration($0).wholeMilliseconds }
    let keys = try tx.enqueue(items, for: audience, expiry: expiry)
    for (item, key) in zip(items, keys) where key > newest {
      try Texts.apply(item, key: key, by: nil, in: audience.conversation, tx)
    }
    if expiry != nil { try expire() }
    return .queued(to: audience.conversation.address, zip(items, keys).map { Ticket(id: $0.id, key: $1) })
  }

  func cancel(_ id: String) throws -> [QueuedSummary] {
    let cancelled = try tx.outbox.cancel(id: id)
    for delivery in cancelled {
      if let room = try tx.directory.room(delivery.item.room) { try OwnLog(tx: tx).withdraw(delivery.key, in: room) }
    }
    tx.tellSender(.cancelled(cancelled))
    return try summaries(of: cancelled)
  }

  func expire() throws {
    if try tx.outbox.nextExpiry() ?? .max <= tx.now.date {
      tx.tellSender(.cancelled(try tx.outbox.expire(at: tx.now.date)))
    }
    guard let next = try tx.outbox.nextExpiry() else { return }
    // The date may jump, and the machine may sleep, so it is looked at again after a minute at most.
    tx.emit(.setTimer(.expireMessages, after: .milliseconds(min(next - tx.now.date, 60_000))))
  }

  /// With no name, every conversation.
  func markRead(_ name: String?, through item: Int64) throws -> Reply {
    let table = tx.database.conversations
    let chosen = try name.map { try table.find($0).map { [$0] } ?? [] } ?? table.all().map(\.conversation)
    for conversation in chosen { try table.markRead(conversation, through: item) }
    return .done
  }

  private func summaries(of deliveries: [Delivery]) throws -> [QueuedSummary] {
    let directory = try tx.directory
    return deliveries.map {
      QueuedSummary(
        id: $0.item.id, kind: $0.kind, to: directory.ref($0.recipient), room: directory.room($0.item.room)?.name,
        text: $0.text)
    }
  }
}
