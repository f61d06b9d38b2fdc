/// Edits, deletions and reactions. What stands follows from which of them are here, whatever their order of arrival.
enum Corrections: ContentRule {
  static func check(_ item: inout Item, by author: PeerID) -> Bool {
    guard let reference = try? Reference(decoding: item.body) else { return false }
    if item.kind == .deletion { item.text = "" }
    return item.kind == .reaction ? item.text.isEmpty || item.text.isReaction : reference.author == author
  }

  static func apply(_ item: Item, key: Int64, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction)
    throws
  {
    let (table, reference) = (tx.database.corrections, try Reference(decoding: item.body))
    var target = tx.name(of: reference)
    guard item.kind == .reaction else {
      try table.link(key, to: target, revision: reference.revision)
      return try settle(target, by: author, in: conversation, tx)
    }
    let message = try tx.database.messages.message(target, in: conversation)
    target = message?.name ?? target
    let before = try table.standing(.reaction, of: target, by: author, in: conversation)
    try table.link(key, to: target, revision: reference.revision)
    let stands = try table.standing(.reaction, of: target, by: author, in: conversation)?.key == key
    if let replaced = stands ? before?.key : key { try table.unlink(replaced) }
    guard stands, author != nil, message?.kind.isMessage == true else { return }
    try tx.events.append(.reaction, peer: author, in: conversation.room, item: key)
  }

  /// For a message that has just been stored, and that may have been overtaken by what is about it.
  static func noteArrival(of id: String, by author: StoredPeer, in conversation: Conversation, _ tx: Transaction) throws
  {
    let (table, target) = (tx.database.corrections, MessageName(author: author.id, id: id))
    guard try table.hasAny(of: target, in: conversation) else { return }
    for (key, sender) in try table.reactions(to: target, in: conversation) {
      guard let peer = try tx.directory.book.peers.values.first(where: { $0.key == sender }) else { continue }
      try tx.events.append(.reaction, peer: peer, in: conversation.room, item: key)
    }
    try settle(target, by: author, in: conversation, tx)
  }

  /// Brings a message into line with its author's edits and deletion.
  private static func settle(
    _ target: MessageName, by author: StoredPeer?, in conversation: Conversation, _ tx: Transaction
  ) throws {
    let (table, message) = (tx.database.corrections, try tx.database.messages.message(target, in: conversation))
    // Where an ID was used again, what came before the new message was about the old.
    let firstKey = message.flatMap { $0.name == target ? nil : $0.key } ?? 0
    func standing(_ kind: Item.Kind) throws -> Int64? {
      try table.standing(kind, of: target, by: author, in: conversation).flatMap { $0.key > firstKey ? $0.key : nil }
    }
    let deletion = try standing(.deletion)
    if deletion != nil {
      for edit in try table.edits(of: target, in: conversation) { try table.erase(edit: edit) }
      tx.hasErased = true
    }
    guard let message, message.kind.isMessage, let correction = try deletion ?? standing(.edit),
      correction != message.correction
    else { return }
    if deletion != nil {
      try table.erase(message, by: correction)
    } else {
      try table.apply(edit: correction, to: message)
    }
    guard author != nil else { return }
    try tx.events.append(deletion != nil ? .deleted : .edited, peer: author, in: conversation.room, item: correction)
  }
}

extension Transaction {
  func name(of reference: Reference) -> MessageName { reference.name(for: shared.ownID) }
}

extension Reference {
  func name(for ownID: PeerID) -> MessageName { MessageName(author: author == ownID ? nil : author, id: id) }
}
