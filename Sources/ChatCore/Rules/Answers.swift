/// Records the receipts and refusals with which recipients answer our items.
struct Answers {
  /// A member that did not hear of us while we were in a room never will. So many tries take four minutes or more.
  private static let mostTriesSinceLeaving: Int = 10

  private var triesSinceLeaving: [PeerID: [RoomID: Int]] = [:]

  mutating func noteReceipt(for ref: ItemRef, from sender: StoredPeer, in tx: Transaction) throws {
    if let conversation = try tx.conversation(of: ref, with: sender) {
      try tx.outbox.markDelivered(id: ref.id, in: conversation, to: sender)
    }
    if ref.room != nil { triesSinceLeaving[sender.id] = nil }
    tx.tellSender(.answered(ref, by: sender.id))
  }

  mutating func note(
    _ refusal: Record.Refusal, of ref: ItemRef, from sender: StoredPeer, membership: inout RoomMembership,
    in tx: Transaction
  ) throws {
    guard refusal != .notYet else { return try retryLater(ref, for: sender, in: tx) }
    tx.tellSender(.answered(ref, by: sender.id))
    guard let conversation = try tx.conversation(of: ref, with: sender) else { return }
    let reason: DeliveryFailure = [.unknownKind: .unsupported, .overQuota: .overQuota][refusal] ?? .refused
    let isNews = try tx.outbox.markRefused(id: ref.id, in: conversation, by: sender, reason: reason)
    guard let room = ref.room else { return }
    try membership.noteRejection(by: sender, in: room)
    // A refusal of what had failed already may be from before the peer joined again.
    if isNews, refusal == .notInRoom { try membership.noteDeparture(of: sender, from: room, epoch: nil) }
  }

  private mutating func retryLater(_ ref: ItemRef, for sender: StoredPeer, in tx: Transaction) throws {
    tx.tellSender(.retryLater(sender.id))
    guard let room = try ref.room.flatMap(tx.rooms.room), room.status == .left else { return }
    triesSinceLeaving[sender.id, default: [:]][room.id, default: 0] += 1
    guard triesSinceLeaving[sender.id]?[room.id]?.isMultiple(of: Self.mostTriesSinceLeaving) == true else { return }
    try tx.outbox.failAll(for: sender, in: .room(room), reason: .noSharedRoom)
    tx.tellSender(.answered(ref, by: sender.id))
  }
}
