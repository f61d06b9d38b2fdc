/// Holds peers' offers until they are answered, starts the downloads, and ends transfers early.
struct Downloads {
  /// Each holds a window of memory. With two, a small file need not wait for a large one.
  private static let runningPerPeer: Int = 2
  private static let nameBytes: Int = 255
  private static let unfinishedPerPeer: Int = 256
  /// A part of an accepted file waits for its sender this many times as long as an offer waits for an answer.
  private static let expiryFactorForParts: Int64 = 14

  /// The number of each transfer's latest offer, while that is open.
  private var offers: [String: Int] = [:]
  private var running: [String: (peer: PeerID, offer: Int)] = [:]

  mutating func receive(_ offer: Offer, in tx: Transaction) throws {
    let known = try tx.database.transfers.transfer(offer.id)
    if let fault = try fault(in: offer, known: known, in: tx) {
      return tx.emit(.answerOffer(offer.number, .failed(fault)))
    }
    if let known, known.status.isFinal { return tx.emit(.answerOffer(offer.number, Self.answer(for: known))) }
    if known == nil {
      let isAccepted = try !tx.shared.settings.asksForFiles && tx.directory.contact(offer.peer) != nil
      var transfer = Transfer(
        id: offer.id, peer: offer.peer, isOutgoing: false, name: offer.name, size: offer.size,
        status: isAccepted ? .moving : .offered, time: tx.now.date)
      transfer.room = offer.room
      try tx.store(transfer, isNew: true)
      tx.emit(.setTimer(.expireTransfers, after: .zero))
    }
    if let older = offers.updateValue(offer.number, forKey: offer.id) {
      tx.emit(.answerOffer(older, .failed("it was offered twice")))
    }
    if running[offer.id] == nil { try tx.noteStreamOpened(of: offer.id) }
    try startAccepted(from: offer.peer, in: tx)
  }

  mutating func noteEnd(of offer: Offer, _ error: EarshotError?, in tx: Transaction) throws {
    guard offers[offer.id] == offer.number else { return }
    offers[offer.id] = nil
    if running[offer.id] == nil { try noteStreamEnded(of: offer.id, error, in: tx) }
  }

  mutating func note(_ step: TransferStep, of id: String, in tx: Transaction) throws {
    switch step {
    case .naming(let path):
      // After a crash, the stored path shows that the file has arrived.
      guard try tx.changeTransfer(id, { $0.path = path }) != nil else {
        throw Failure(.failed, "the transfer has ended")
      }
    case .named: try tx.changeTransfer(id) { $0.status = .done }
    case .downloadEnded(let error):
      guard let download = running.removeValue(forKey: id) else { return }
      if offers[id] == download.offer { offers[id] = nil }
      try noteStreamEnded(of: id, error, in: tx)
      try startAccepted(from: download.peer, in: tx)
    default: break
    }
  }

  mutating func noteWithdrawal(of id: String, by peer: PeerID, in tx: Transaction) throws {
    guard let transfer = tx.shared.transfers.unfinished(id), transfer.peer == peer, !transfer.isOutgoing else { return }
    try end(transfer, as: .failed, .withdrawnBySender, in: tx)
  }

  mutating func answer(_ answer: FileAnswer, to typed: String, in tx: Transaction) throws -> FileSummary {
    let table = tx.database.transfers
    let transfer = try Self.resolve(typed, in: table)
    guard answer == .cancel || !transfer.isOutgoing else {
      throw Failure(.usage, "you are the sender of that transfer; `earshot files cancel \(typed)` calls it off")
    }
    switch answer {
    // Saying yes twice is harmless, also where the setting has said it first.
    case .accept where [.moving, .done].contains(transfer.status): break
    case _ where transfer.status.isFinal:
      let reason = transfer.reason?.text ?? transfer.status.rawValue
      throw Failure(.failed, "that transfer has ended (\(reason)); nothing was changed")
    case .accept:
      try tx.changeTransfer(transfer.id) { ($0.status, $0.time) = (.moving, tx.now.date) }
      try startAccepted(from: transfer.peer, in: tx)
    case .decline: try end(transfer, as: .declined, nil, in: tx)
    case .cancel: try end(transfer, as: .failed, transfer.isOutgoing ? .cancelledByUs : .cancelledByReceiver, in: tx)
    }
    return try tx.shared.transfers.summary(of: table.transfer(transfer.id) ?? transfer, in: tx.directory)
  }

  mutating func expire(in tx: Transaction) throws {
    var next: Int64?
    for transfer in tx.shared.transfers.unfinished where !transfer.isOutgoing {
      let lifetime =
        tx.shared.settings.offerExpirySeconds * 1000 * (transfer.status == .moving ? Self.expiryFactorForParts : 1)
      let left = running[transfer.id] != nil ? lifetime : transfer.time + lifetime - tx.now.date
      if left <= 0 { try end(transfer, as: .failed, .expired, in: tx) } else { next = min(next ?? left, left) }
    }
    // The date may jump, and the machine may sleep, so it is looked at again after ten minutes at most.
    if let next { tx.emit(.setTimer(.expireTransfers, after: .milliseconds(min(next, 600_000)))) }
  }

  /// For a transfer in either direction.
  mutating func end(_ transfer: Transfer, as status: Transfer.Status, _ reason: Transfer.Reason?, in tx: Transaction)
    throws
  {
    let tellsPeer = try transfer.isOutgoing && tx.directory.isPartner(transfer.peer, in: transfer.room)
    guard
      let ended = try tx.changeTransfer(
        transfer.id, { ($0.status, $0.reason, $0.needsWithdrawal) = (status, reason, tellsPeer) })
    else { return }
    if let offer = offers.removeValue(forKey: ended.id) { tx.emit(.answerOffer(offer, Self.answer(for: ended))) }
    if !ended.isOutgoing, running[ended.id] == nil { try tx.noteStreamEnded(of: ended.id) }
    tx.emit(.cancel(ended))
    if tellsPeer { tx.tellSender(.queuedFile(ended.peer)) }
  }

  private mutating func startAccepted(from peer: PeerID, in tx: Transaction) throws {
    for transfer in tx.shared.transfers.all where transfer.peer == peer && transfer.status == .moving {
      guard running.values.count(where: { $0.peer == peer }) < Self.runningPerPeer else { return }
      guard running[transfer.id] == nil, let offer = offers[transfer.id] else { continue }
      let folder = transfer.anchor ?? tx.shared.settings.downloads
      running[transfer.id] = (peer, offer)
      try tx.noteStreamOpened(of: transfer.id)
      try tx.changeTransfer(transfer.id) { $0.anchor = folder }
      tx.emit(.download(transfer, offer: offer, into: folder))
    }
  }

  private mutating func noteStreamEnded(of id: String, _ error: EarshotError?, in tx: Transaction) throws {
    try tx.noteStreamEnded(of: id)
    guard let error, error.code != .notConnected, let transfer = tx.shared.transfers.unfinished(id) else { return }
    try end(transfer, as: .failed, .error(error.message), in: tx)
  }

  /// Why the offer cannot be taken, in words for its sender.
  private func fault(in offer: Offer, known: Transfer?, in tx: Transaction) throws -> String? {
    guard try tx.directory.isPartner(offer.peer, in: offer.room) else {
      return "the receiver does not know you as a contact or as a member of that room"
    }
    if let known {
      // What the user accepted must be what they were shown.
      let isSame = known.peer == offer.peer && !known.isOutgoing && known.name == offer.name && known.size == offer.size
      return isSame ? nil : "its ID belongs to another transfer; send it again"
    }
    guard offer.id.isHexadecimalID else { return "its ID is not 8 to 32 hexadecimal digits in lower case" }
    guard offer.nameBytes <= Self.nameBytes else { return "its name has more than \(Self.nameBytes) bytes" }
    // A roommate can bring any number of keys, so all who are no contacts share one allowance.
    let isContact = try tx.directory.contact(offer.peer) != nil
    let count = tx.shared.transfers.all.count { !$0.isOutgoing && (isContact ? $0.peer == offer.peer : $0.room != nil) }
    return count < Self.unfinishedPerPeer
      ? nil : "the receiver has too many unfinished transfers from you; send it again later"
  }

  /// An error's text may name our own folders, so the sender does not get it.
  private static func answer(for ended: Transfer) -> OfferAnswer {
    switch (ended.status, ended.reason) {
    case (.done, _): .alreadySaved
    case (.declined, _): .declined
    case (_, let reason?) where reason == .expired || reason == .cancelledByReceiver: .failed(reason.text)
    default: .failed("it has failed on the receiver's side")
    }
  }

  private static func resolve(_ typed: String, in table: TransferTable) throws -> Transfer {
    if let exact = try table.transfer(typed.lowercased()) { return exact }
    let matches = typed.isEmpty ? [] : try table.transfers(startingWith: typed.lowercased())
    guard matches.count == 1 else {
      let fault = matches.isEmpty ? "there is no transfer" : "several transfers start with"
      throw Failure(.usage, "\(fault) \"\(typed)\"; `earshot files` lists their IDs")
    }
    return matches[0]
  }
}
