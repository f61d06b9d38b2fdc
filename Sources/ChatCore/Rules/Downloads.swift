/// Holds peers' offers until they are answered, starts the downloads, and ends transfers early.
struct Downloads {
  /// Each holds a window of memory. With two, a small file need not wait for a large one.
  private static let runningPerPeer: Int = 2
  /// An open offer takes one of its sender's few streams. Further unanswered ones are put off, and hold nothing back.
  private static let unansweredPerPeer: Int = 8
  /// The date may jump, and the machine may sleep, so it is looked at again after this long at most.
  private static let longestExpiryTimer: Duration = .seconds(600)
  /// A part of an accepted file waits for its sender this many times as long as an offer waits for an answer.
  private static let expiryFactorForParts: Int64 = 14

  /// Each transfer's latest offer, while that is open.
  private var offers: [String: (number: Int, peer: PeerID, isAccepted: Bool)] = [:]
  private var running: [String: (peer: PeerID, offer: Int)] = [:]
  private var policy: OfferPolicy = OfferPolicy()
  private var nextExpiry: Instant?

  mutating func receive(_ offer: Offer, in tx: Transaction) throws {
    let known = try tx.database.transfers.transfer(offer.id)
    if let fault = try policy.fault(in: offer, known: known, in: tx) {
      return tx.emit(.answerOffer(offer.number, .failed(fault)))
    }
    if let known, known.status.isFinal { return tx.emit(.answerOffer(offer.number, Self.answer(for: known))) }
    let isAccepted = try known.map { $0.status == .moving } ?? policy.acceptsUnasked(offer, in: tx)
    if known == nil {
      var transfer = Transfer(
        id: offer.id, peer: offer.peer, isOutgoing: false, name: offer.name, size: offer.size,
        status: isAccepted ? .moving : .offered, time: tx.now.date)
      (transfer.room, transfer.entries) = (offer.room, offer.entries)
      try tx.store(transfer, before: nil)
      checkExpiry(within: .seconds(tx.shared.settings.offerExpirySeconds), in: tx)
    }
    if let older = offers.removeValue(forKey: offer.id) {
      tx.emit(.answerOffer(older.number, .failed("it was offered twice")))
    } else if !isAccepted, offer.canBePutOff,
      offers.values.count(where: { $0.peer == offer.peer && !$0.isAccepted }) >= Self.unansweredPerPeer
    {
      return tx.emit(.answerOffer(offer.number, .failed(Record.putOff)))
    }
    offers[offer.id] = (offer.number, offer.peer, isAccepted)
    if running[offer.id] == nil { try tx.noteStreamOpened(of: offer.id) }
    try startAccepted(from: offer.peer, in: tx)
  }

  mutating func noteEnd(of offer: Offer, _ error: EarshotError?, in tx: Transaction) throws {
    guard offers[offer.id]?.number == offer.number else { return }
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
    case .renamed(let words): try tx.changeTransfer(id) { $0.reason = .error(words) }
    case .named: try tx.changeTransfer(id) { $0.status = .done }
    case .downloadEnded(let error):
      guard let download = running.removeValue(forKey: id) else { return }
      if offers[id]?.number == download.offer { offers[id] = nil }
      tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
      try noteStreamEnded(of: id, error, in: tx)
      try startAccepted(from: download.peer, in: tx)
    default: break
    }
  }

  mutating func noteWithdrawal(of id: String, by peer: PeerID, in tx: Transaction) throws {
    guard let transfer = try tx.unfinishedTransfer(id), transfer.peer == peer, !transfer.isOutgoing else { return }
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
      offers[transfer.id]?.isAccepted = true
      if offers[transfer.id] == nil { tx.tellSender(.answer(.fileWanted(id: transfer.id), to: transfer.peer)) }
      try startAccepted(from: transfer.peer, in: tx)
    case .decline: try end(transfer, as: .declined, nil, in: tx)
    case .cancel: try end(transfer, as: .failed, transfer.isOutgoing ? .cancelledByUs : .cancelledByReceiver, in: tx)
    }
    return try tx.shared.transfers.summary(of: table.transfer(transfer.id) ?? transfer, in: tx.directory)
  }

  mutating func expire(in tx: Transaction) throws {
    var next: Int64?
    for transfer in try tx.database.transfers.unfinished() where !transfer.isOutgoing {
      let lifetime =
        tx.shared.settings.offerExpirySeconds * 1000 * (transfer.status == .moving ? Self.expiryFactorForParts : 1)
      let left = running[transfer.id] != nil ? lifetime : transfer.time + lifetime - tx.now.date
      if left <= 0 { try end(transfer, as: .failed, .expired, in: tx) } else { next = min(next ?? left, left) }
    }
    nextExpiry = nil
    // Offers that came together expire together.
    if let next { checkExpiry(within: .milliseconds(max(next, 250)), in: tx) }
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
    if let offer = offers.removeValue(forKey: ended.id) {
      tx.emit(.answerOffer(offer.number, Self.answer(for: ended)))
    } else if !ended.isOutgoing, reason != .withdrawnBySender {
      // An offer that was put off gets its answer when it comes again.
      tx.tellSender(.answer(.fileWanted(id: ended.id), to: ended.peer))
    }
    if !ended.isOutgoing, running[ended.id] == nil { try tx.noteStreamEnded(of: ended.id) }
    tx.emit(.cancel(ended))
    tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
    if tellsPeer { tx.tellSender(.fileDue(ended.id, to: ended.peer)) }
  }

  private mutating func checkExpiry(within time: Duration, in tx: Transaction) {
    let delay = min(time, Self.longestExpiryTimer)
    if let nextExpiry, nextExpiry <= tx.now.instant + delay { return }
    nextExpiry = tx.now.instant + delay
    tx.emit(.setTimer(.expireTransfers, after: delay))
  }

  private mutating func startAccepted(from peer: PeerID, in tx: Transaction) throws {
    while running.values.count(where: { $0.peer == peer }) < Self.runningPerPeer {
      let waiting = offers.lazy.filter { [running] in $1.peer == peer && $1.isAccepted && running[$0] == nil }
      guard let (id, (offer, _, _)) = waiting.min(by: { $0.value.number < $1.value.number }) else { return }
      guard let transfer = try tx.unfinishedTransfer(id) else {
        offers[id] = nil
        continue
      }
      let folder = transfer.anchor ?? tx.shared.settings.downloads
      running[transfer.id] = (peer, offer)
      try tx.noteStreamOpened(of: transfer.id)
      try tx.changeTransfer(transfer.id) { $0.anchor = folder }
      try tx.database.transfers.addHiddenFolder(of: transfer, in: folder)
      tx.emit(.download(transfer, offer: offer, into: folder))
    }
  }

  private mutating func noteStreamEnded(of id: String, _ error: EarshotError?, in tx: Transaction) throws {
    try tx.noteStreamEnded(of: id)
    guard let error, error.code != .notConnected, let transfer = try tx.unfinishedTransfer(id) else { return }
    try end(transfer, as: .failed, .error(error.message), in: tx)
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
