/// Takes deleted texts out of the logs that we carry, whichever of a message and its deletion has come first.
struct LogScrubber {
  private struct Deletion {
    let body: [UInt8]
    let author: PeerID
    let room: Room
  }

  private let tx: Transaction
  /// By the key of their items.
  private var deletions: [Int64: Deletion] = [:]

  init(tx: Transaction) { self.tx = tx }

  /// For an item that is stored, from this batch or from before.
  mutating func note(_ item: Item, by author: StoredPeer, in room: Room) throws {
    let isAboutAnother = item.kind == .edit || item.kind == .deletion
    guard let id = item.kind.isMessage ? item.id : isAboutAnother ? try? Reference(decoding: item.body).id : nil,
      let deletion = try tx.database.corrections.standing(
        .deletion, of: MessageName(author: author.id, id: id), by: author, in: .room(room))
    else { return }
    deletions[deletion.key] = Deletion(body: deletion.body, author: author.id, room: room)
  }

  /// Call it once the batch's entries are in their logs.
  func finish() throws {
    let (logs, cryptography) = (tx.database.logs, tx.shared.cryptography)
    for deletion in deletions.values {
      for withdrawal in try Reference(decoding: deletion.body).withdrawals {
        guard let log = try logs.log(withdrawal.position.log, in: deletion.room), log.author == deletion.author,
          let entry = try logs.entry(withdrawal.position.number, of: log), !entry.isWithdrawn
        else { continue }
        let empty = entry.withdrawn(by: cryptography) { _ in withdrawal.signature }
        let statement = empty.statement(hash: empty.hash(by: cryptography))
        // Each try hashes the entry, so a false list gets only one.
        guard cryptography.isSignature(empty.signature, of: statement, by: log.authorKey) else { break }
        try logs.replace(with: empty, in: deletion.room)
        tx.hasErased = true
      }
    }
  }
}
