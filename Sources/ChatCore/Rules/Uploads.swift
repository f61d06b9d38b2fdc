/// Puts the user's files in the outbox, and records how their uploads end.
struct Uploads {
  let tx: Transaction

  /// A guest's file that we pass on is not listed in the history again.
  func enqueue(_ files: [SourceFile], hashes: [[UInt8]], for audience: Audience, isListed: Bool = true) throws
    -> [FileSummary]
  {
    if let file = files.first(where: { $0.entries > Transfer.mostEntries }) {
      throw Failure(.usage, "\(file.name) holds more than \(Transfer.mostEntries) files and folders; pack it with tar")
    }
    for peer in audience.recipients { tx.tellSender(.queuedFile(peer.id)) }
    let roomFiles = try audience.conversation.room.map { try OwnLog(tx: tx).offer(files, hashes: hashes, in: $0) } ?? []
    return try files.enumerated().flatMap { index, file in
      let transfers = try audience.recipients.map { peer in
        let roomFile = roomFiles.dropFirst(index).first
        let id = roomFile.map {
          RoomFile.transferID(of: $0.id, from: tx.shared.ownID, to: peer.id, by: tx.shared.cryptography)
        }
        var transfer = Transfer(
          id: id ?? tx.shared.ids.short(), peer: peer.id, isOutgoing: true, name: file.name, size: file.size,
          status: .queued,
          time: tx.now.date)
        (transfer.path, transfer.anchor, transfer.room) = (file.path, file.fingerprint, audience.conversation.room?.id)
        (transfer.entries, transfer.roomFile) = (file.entries, roomFile)
        try tx.store(transfer, before: nil)
        guard file.entries > 1, try tx.directory.guest(peer.id) != nil else { return transfer }
        return try tx.changeTransfer(transfer.id) {
          ($0.status, $0.reason) = (.failed, .error("a guest's browser cannot take a folder; pack it with zip"))
        } ?? transfer
      }
      if isListed { try tx.database.happenings.add(transfers, from: nil, in: audience.conversation) }
      return try transfers.map { try tx.shared.transfers.summary(of: $0, in: tx) }
    }
  }

  /// The recipient has said so in its log, since another member has brought the offer or the file.
  func noteEnd(of transfer: Transfer, _ outcome: FileNote.Outcome) throws {
    try tx.changeTransfer(transfer.id) {
      $0.status = [.saved: .done, .declined: .declined][outcome] ?? .failed
      $0.reason = outcome == .failed ? .error("it has failed or expired on the receiver's side") : nil
    }
    tx.emit(.cancel(transfer))
    tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
  }

  func note(_ step: TransferStep, of id: String) throws {
    switch step {
    case .offered: try tx.noteStreamOpened(of: id)
    case .uploadEnded(let error?) where error.putsOfferOff:
      try tx.noteStreamEnded(of: id)
      try tx.changeTransfer(id) { $0.status = .offered }
    case .uploadEnded(let error):
      tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
      if error?.code != .notConnected, error?.code != .busy {
        let ended = try tx.changeTransfer(id) { transfer in
          transfer.status = error == nil ? .done : error?.code == .declined ? .declined : .failed
          transfer.reason = error.map { .error($0.message) }
          // Unless the receiver has ended it, it may hold a part from before an outage.
          transfer.needsWithdrawal = error.map { $0.code != .declined && $0.code != .cancelled } ?? false
        }
        if let ended, ended.needsWithdrawal { tx.tellSender(.fileDue(id, to: ended.peer)) }
      }
      try tx.noteStreamEnded(of: id)
    case .withdrawalEnded(nil):
      guard var transfer = try tx.database.transfers.transfer(id) else { return }
      transfer.needsWithdrawal = false
      try tx.store(transfer, before: transfer.status)
      tx.emit(.setTimer(.cleanUp, after: .seconds(1)))
    default: break
    }
  }
}

extension EarshotError {
  var putsOfferOff: Bool { code == .cancelled && message == Record.putOff }
}
