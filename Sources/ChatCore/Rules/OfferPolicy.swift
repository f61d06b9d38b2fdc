/// Decides whether a peer's offer of a file can be taken at all, and whether without asking.
struct OfferPolicy {
  private static let nameBytes: Int = 255
  private static let unfinishedPerPeer: Int = 10_000
  /// What one contact, or one room, can have saved in a day without asking. Each entry counts as `entryBytes`, so a million fit.
  private static let unaskedBytes: Int = 64 << 30
  private static let entryBytes: Int = 64 << 10
  private static let day: Duration = .seconds(24 * 3600)

  private var unasked: [Int64: (since: Instant, bytes: Int)] = [:]

  /// Why the offer cannot be taken, in words for its sender. A new one that can is charged to the sender's quota.
  func fault(in offer: Offer, known: Transfer?, in tx: Transaction) throws -> String? {
    guard try tx.directory.isPartner(offer.peer, in: offer.room), let peer = try tx.directory.stored(offer.peer) else {
      return "the receiver does not know you as a contact or as a member of that room"
    }
    guard offer.entries <= Transfer.mostEntries else {
      return "it holds more than \(Transfer.mostEntries) files and folders; pack it with tar"
    }
    if let known {
      // What the user accepted must be what they were shown.
      let isSame =
        (known.peer == offer.peer || known.roomFile != nil && known.room == offer.room) && !known.isOutgoing
        && known.name == offer.name && known.size == offer.size
        && known.entries ?? offer.entries == offer.entries
      return isSame ? nil : "its ID belongs to another transfer; send it again"
    }
    guard offer.id.isHexadecimalID else { return "its ID is not 8 to 32 hexadecimal digits in lower case" }
    let derivedID = offer.roomFile.map {
      RoomFile.transferID(of: $0.id, from: offer.peer, to: tx.shared.ownID, by: tx.shared.cryptography)
    }
    guard derivedID ?? offer.id == offer.id else { return "its ID does not follow from its file's" }
    guard offer.nameBytes <= Self.nameBytes else { return "its name has more than \(Self.nameBytes) bytes" }
    // A roommate can bring any number of keys, so all who are no contacts share one allowance.
    let transfers = tx.shared.transfers
    let count = peer.isContact ? transfers.incomingByPeer[peer.id] ?? 0 : transfers.incomingInRooms
    guard count < Self.unfinishedPerPeer else {
      return "the receiver has too many unfinished transfers from you; send it again later"
    }
    var quota = Quota(tx: tx)
    guard try quota.allows(UsageTable.transferBytes, from: peer) else { return DeliveryFailure.overQuota.rawValue }
    quota.charge(UsageTable.transferBytes, to: peer)
    try quota.save()
    return nil
  }

  mutating func acceptsUnasked(_ offer: Offer, in tx: Transaction) throws -> Bool {
    let contact = tx.shared.settings.asksForFiles ? nil : try tx.directory.contact(offer.peer)
    let room = try tx.directory.room(offer.room).flatMap { $0.acceptsFiles ? $0 : nil }
    guard let key = contact?.key ?? room?.key else { return false }
    var day = unasked[key] ?? (since: tx.now.instant, bytes: 0)
    if tx.now.instant - day.since >= Self.day { day = (tx.now.instant, 0) }
    day.bytes += offer.size + offer.entries * Self.entryBytes
    guard day.bytes <= Self.unaskedBytes else { return false }
    unasked[key] = day
    return true
  }
}
