/// Signs receipts for authors who are out of reach, keeps those of other members, and takes those for our own logs.
struct CarriedReceipts {
  /// An author who is still in reach this long after its last entry has had our ordinary receipts.
  static let settlingTime: Duration = .seconds(5)

  let tx: Transaction

  private var cryptography: any Cryptography { tx.shared.cryptography }

  func noteGrowth(of log: StoredLog, in room: Room) throws {
    guard try tx.directory.state(of: log.author) == .connected else { return try sign(log.id, in: room) }
    try tx.database.receipts.markDue(log)
    tx.emit(.setTimer(.signReceipts(log.author), after: Self.settlingTime))
  }

  /// With no `author`, for all: a crash may have cost them our receipts.
  func signDue(for author: PeerID?) throws {
    let isInReach = try author.map(tx.directory.state) == .connected
    for (id, log) in try tx.database.receipts.takeDue(to: author) where !isInReach {
      if let room = try tx.directory.room(id), room.isActive { try sign(log, in: room) }
    }
  }

  func receive(_ receipt: SignedReceipt, in room: Room, from source: PeerID, _ quota: inout Quota) throws {
    let (id, number, directory) = (cryptography.id(of: receipt.key), receipt.position.number, try tx.directory)
    let member = directory.members(of: room).first { $0.peer.id == id && $0.epoch > 0 }?.peer
    guard member != nil || id == tx.shared.ownID, let log = try tx.database.logs.log(receipt.position.log, in: room),
      case let before = try tx.database.receipts.number(by: id, in: log), number > before,
      cryptography.isSignature(receipt.signature, of: receipt.statement, by: receipt.key)
    else { return }
    if log.author == tx.shared.ownID {
      guard let member, try tx.database.logs.entry(number, of: log)?.hash(by: cryptography) == receipt.hash else {
        return
      }
      for item in try tx.database.receipts.unconfirmed(by: member, in: log, before + 1...number) {
        try tx.outbox.markDelivered(id: item, in: .room(room), to: member)
        tx.tellSender(.answered(ItemRef(id: item, room: room.id), by: id))
      }
    }
    if let member {
      guard try quota.allows(0, from: member, usingSlack: true) else { return }
      quota.charge(before == 0 ? UsageTable.rowBytes : 0, to: member)
      try tx.database.memberNotes.noteHeard(member, at: tx.now.date)
    }
    try store(receipt, by: id, in: log, of: room, from: source)
  }

  /// Only for a log that was written to us, and not for history that is merely shared.
  private func sign(_ id: LogID, in room: Room) throws {
    guard let log = try tx.database.logs.log(id, in: room, for: tx.directory.reader(tx.shared.ownID, in: room)),
      try log.storedLength > tx.database.receipts.number(by: tx.shared.ownID, in: log),
      let last = try tx.database.logs.entry(log.storedLength, of: log)
    else { return }
    var receipt = SignedReceipt(at: last.position, hash: last.hash(by: cryptography), key: cryptography.publicKey)
    receipt.signature = cryptography.signature(of: receipt.statement)
    try store(receipt, by: tx.shared.ownID, in: log, of: room, from: nil)
  }

  private func store(
    _ receipt: SignedReceipt, by member: PeerID, in log: StoredLog, of room: Room, from source: PeerID?
  )
    throws
  {
    try tx.database.receipts.store(receipt, by: member, in: log)
    tx.tellSender(.carry(.receipt(LogRef(room: room.id, log: log.id), author: log.author, by: member, from: source)))
  }
}
