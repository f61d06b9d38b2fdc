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
  private var offers: [String: (number: Int, peer: PeerID, isAccepted: Bool, isRoomFile: Bool)] = [:]
  private var running: [String: (peer: PeerID, offer: Int)] = [:]
  private var policy: OfferPolicy = OfferPolicy()
  private var nextExpiry: Instant?
  var search: FileSearch = FileSearch()

  mutating func receive(_ offer: Offer, in tx: Transaction) throws {
    let known = try tx.database.transfers.transfer(offer.id)
    if let fault = try policy.fault(in: offer, known: known, in: tx) {
      return tx.emit(.answerOffer(offer.number, .failed(fault)))
    }
    if let known, known.peer != offer.peer, search.source(of: known.id) != offer.peer {
      return tx.emit(.answerOffer(offer.number, .failed("it was not asked for")))
    }
    if let known, known.status.isFinal { return tx.emit(.answerOffer(offer.number, Self.answer(for: known))) }
    let transfer = try known ?? add(offer, in: tx)
    let isAccepted = transfer.status == .moving
    if let older = offers[offer.id], older.peer != offer.peer, offer.peer == transfer.peer {
      // Another member is bringing it.
      return tx.emit(.answerOffer(offer.number, .failed(Record.putOff)))
    } else if let older = offers.removeValue(forKey: offer.id) {
      tx.emit(.answerOffer(older.number, .failed(older.peer == offer.peer ? "it was offered twice" : Record.putOff)))
    } else if !isAccepted, offer.canBePutOff,
      offers.values.count(where: { $0.peer == offer.peer && !$0.isAccepted }) >= Self.unansweredPerPeer
    {
      return tx.emit(.answerOffer(offer.number, .failed(Record.putOff)))
    }
    offers[offer.id] = (offer.number, offer.peer, isAccepted, transfer.roomFile != nil)
    if running[offer.id] == nil { try tx.noteStreamOpened(of: offer.id) }
    try startAccepted(from: offer.peer, in: tx)
  }

  /// For an offer in its author's log, which has no stream. If it cannot be taken, the author's own is told why.
  mutating func noteCarried(_ offer: Offer, in tx: Transaction) throws {
    guard try tx.database.transfers.transfer(offer.id) == nil, try policy.fault(in: offer, known: nil, in: tx) == nil
    else { return }
    _ = try add(offer, in: tx)
  }

  mutating func noteEnd(of offer: Offer, _ error: EarshotError?, in tx: Transaction) throws {
    guard offers[offer.id]?.number == offer.number else { return }
    offers[offer.id] = nil
    if running[offer.id] == nil { try noteStreamEnded(of: offer.id, from: offer.peer, error, in: tx) }
  }

  func hopsAway(_ id: String) -> Int? { running[id] != nil ? 1 : search.hopsAway(id) }

  mutating func findSources(in tx: Transaction) throws {
    let fromAuthors = try search.advance(in: tx) { [offers, running] id, source in
      offers[id]?.peer == source ? running[id] != nil : nil
    }
    let unoffered = fromAuthors.filter { offers[$0.id] == nil }
    // An author has only so many offers open, and those that wait here would keep the wanted ones from coming.
    let authors = Set(unoffered.map(\.peer))
    for (id, offer) in offers.sorted(by: { $0.value.number < $1.value.number })
    where authors.contains(offer.peer) && offer.isRoomFile && offer.isAccepted && running[id] == nil
      && search.source(of: id) == nil
    {
      offers[id] = nil
      tx.emit(.answerOffer(offer.number, .failed(Record.putOff)))
    }
    for transfer in unoffered { tx.tellSender(.answer(.fileWanted(id: transfer.id), to: transfer.peer)) }
    for author in Set(fromAuthors.map(\.peer)).sorted() { try startAccepted(from: author, in: tx) }
  }

  mutating func note(_ step: TransferStep, of id: String, in tx: Transaction) throws {
    switch step {
    case .naming(let path):
      // After a crash, the stored path shows that the file has arrived.
      guard try tx.changeTransfer(id, { $0.path = path }) != nil else {
        throw Failure(.failed, "the transfer has ended")
      }
    case .renamed(let words): try tx.changeTransfer(id) { $0.reason = .error(words) }
    case .named:
      guard let saved = try tx.changeTransfer(id, { $0.status = .done }), saved.peer != running[id]?.peer else {
        return
      }
      // Its author learns of that by offering it again.
      tx.tellSender(.answer(.fileWanted(id: id), to: saved.peer))
    case .downloadEnded(let error):
      guard let download = running.removeValue(forKey: id) else { return }
      if offers[id]?.number == download.offer { offers[id] = nil }
      tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
      try noteStreamEnded(of: id, from: download.peer, error, in: tx)
      for peer in Set([download.peer, offers[id]?.peer].compactMap(\.self)).sorted() {
        try startAccepted(from: peer, in: tx)
      }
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
      if transfer.roomFile != nil { search.wake(in: tx) }
      if offers[transfer.id] == nil { tx.tellSender(.answer(.fileWanted(id: transfer.id), to: transfer.peer)) }
      try startAccepted(from: transfer.peer, in: tx)
    case .decline: try end(transfer, as: .declined, nil, in: tx)
    case .cancel: try end(transfer, as: .failed, transfer.isOutgoing ? .cancelledByUs : .cancelledByReceiver, in: tx)
    }
    return try tx.shared.transfers.summary(of: table.transfer(transfer.id) ?? transfer, in: tx)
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
    let tellsPeer =
      try transfer.isOutgoing && tx.directory.isPartner(transfer.peer, in: transfer.room)
      && tx.directory.guest(transfer.peer) == nil
    guard
      let ended = try tx.changeTransfer(
        transfer.id, { ($0.status, $0.reason, $0.needsWithdrawal) = (status, reason, tellsPeer) })
    else { return }
    let offer = offers.removeValue(forKey: ended.id)
    if let offer { tx.emit(.answerOffer(offer.number, Self.answer(for: ended))) }
    if offer?.peer != ended.peer, !ended.isOutgoing, reason != .withdrawnBySender {
      // An offer that was put off gets its answer when it comes again.
      tx.tellSender(.answer(.fileWanted(id: ended.id), to: ended.peer))
    }
    if !ended.isOutgoing, running[ended.id] == nil { try tx.noteStreamEnded(of: ended.id) }
    tx.emit(.cancel(ended))
    tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
    if tellsPeer { tx.tellSender(.fileDue(ended.id, to: ended.peer)) }
  }

  private mutating func add(_ offer: Offer, in tx: Transaction) throws -> Transfer {
    var transfer = Transfer(
      id: offer.id, peer: offer.peer, isOutgoing: false, name: offer.name, size: offer.size,
      status: try policy.acceptsUnasked(offer, in: tx) ? .moving : .offered, time: tx.now.date)
    (transfer.room, transfer.entries, transfer.roomFile) = (offer.room, offer.entries, offer.roomFile)
    try tx.store(transfer, before: nil)
    if let sender = try tx.directory.stored(offer.peer),
      let conversation = try tx.conversation(of: ItemRef(id: offer.id, room: offer.room), with: sender)
    {
      try tx.database.happenings.add([transfer], from: sender, in: conversation)
    }
    checkExpiry(within: .seconds(tx.shared.settings.offerExpirySeconds), in: tx)
    if transfer.roomFile != nil, transfer.status == .moving { search.wake(in: tx) }
    return transfer
  }

  private mutating func checkExpiry(within time: Duration, in tx: Transaction) {
    let delay = min(time, Self.longestExpiryTimer)
    if let nextExpiry, nextExpiry <= tx.now.instant + delay { return }
    nextExpiry = tx.now.instant + delay
    tx.emit(.setTimer(.expireTransfers, after: delay))
  }

  private mutating func startAccepted(from peer: PeerID, in tx: Transaction) throws {
    while running.values.count(where: { $0.peer == peer }) < Self.runningPerPeer {
      let isNeighbour = try tx.directory.isNeighbour(peer)
      let waiting = offers.lazy.filter { [running, search] id, offer in
        offer.peer == peer && offer.isAccepted && running[id] == nil
          && (!offer.isRoomFile || search.source(of: id).map { $0 == peer } ?? isNeighbour)
      }
      guard let (id, (offer, _, _, _)) = waiting.min(by: { $0.value.number < $1.value.number }) else { return }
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

  private mutating func noteStreamEnded(of id: String, from source: PeerID, _ error: EarshotError?, in tx: Transaction)
    throws
  {
    try tx.noteStreamEnded(of: id)
    guard let error, let transfer = try tx.unfinishedTransfer(id) else { return }
    if transfer.roomFile != nil {
      search.noteEnd(of: id, from: source, hasFailed: error.code != .notConnected)
      search.wake(in: tx)
    }
    // Only our own disk, or its author, can end it.
    guard error.code != .notConnected, source == transfer.peer || error.code == .storage else { return }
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
