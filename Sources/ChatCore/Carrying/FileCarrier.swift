/// Passes the files that we have saved on to other members of their room. Nothing is stored: the member asks again.
struct FileCarrier {
  static let uploadsPerPeer: Int = 8

  /// By the recipient's ID for the transfer.
  private var uploads: [String: Transfer] = [:]

  /// `hopsAway` tells of a transfer of ours that is not finished.
  mutating func answer(
    _ id: [UInt8], by author: PeerID, in room: RoomID, to peer: PeerID, wantsOffer: Bool, in tx: Transaction,
    hopsAway: (String) -> Int?
  ) throws {
    let (own, theirs) = (
      RoomFile.transferID(of: id, from: author, to: tx.shared.ownID, by: tx.shared.cryptography),
      RoomFile.transferID(of: id, from: author, to: peer, by: tx.shared.cryptography)
    )
    guard let held = try tx.database.transfers.transfer(own), held.roomFile?.id == id, held.room == room,
      held.peer == author, try tx.isOffered(held, to: peer), let hops = held.status == .done ? 0 : hopsAway(own)
    else { return }
    guard wantsOffer, hops == 0 else {
      return tx.tellSender(.answer(.log(room, .fileState(theirs, hops: hops)), to: peer))
    }
    guard uploads[theirs] == nil, try tx.database.transfers.transfer(theirs) == nil,
      uploads.values.count(where: { $0.peer == peer }) < Self.uploadsPerPeer
    else { return }
    var copy = Transfer(
      id: theirs, peer: peer, isOutgoing: true, name: held.name, size: held.size, status: .queued, time: 0)
    (copy.room, copy.path, copy.roomFile) = (room, held.path, held.roomFile)
    uploads[theirs] = copy
    tx.emit(.upload(copy))
  }

  mutating func note(_ step: TransferStep, of id: String, in tx: Transaction) {
    guard case .uploadEnded(let error) = step, let upload = uploads.removeValue(forKey: id), let room = upload.room,
      let error, error.code != .notConnected
    else { return }
    tx.tellSender(.answer(.log(room, .fileState(id, hops: nil)), to: upload.peer))
  }

  func cancelForFormerMembers(in tx: Transaction) throws {
    for (_, upload) in uploads.sorted(by: { $0.key < $1.key })
    where try !tx.directory.isPartner(upload.peer, in: upload.room) {
      tx.emit(.cancel(upload))
    }
  }
}

extension Transaction {
  /// Whether the author of a room's file has offered it to that member too. False until we hold the offer's log.
  func isOffered(_ transfer: Transfer, to member: PeerID) throws -> Bool {
    guard let room = try directory.room(transfer.room), let log = transfer.roomFile?.log else { return false }
    return try database.logs.log(log, in: room, for: directory.reader(member, in: room)) != nil
  }
}
