import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Holds contacts' offers until they are answered, and saves those that are accepted.
@MainActor
final class FileReceiver {
  /// Each holds a window of memory. With two, a small file need not wait for a large one.
  private static let savesPerPeer: Int = 2
  private static let nameBytes: Int = 255
  private static let unfinishedPerPeer: Int = 256

  private let ledger: FileLedger
  private let network: NetworkSettings
  private var offers: [String: (offer: ResourceOffer, number: Int)] = [:]
  private var offerCount: Int = 0
  private var saves: [String: (peer: PeerID, task: Task<Void, Never>)] = [:]

  init(ledger: FileLedger, network: NetworkSettings) { (self.ledger, self.network) = (ledger, network) }

  func isSaving(_ id: String) -> Bool { saves[id] != nil }

  /// Finishes the record of any transfer that got its name just before a crash.
  func recover() {
    for transfer in ledger.unsettled where !transfer.isOutgoing {
      guard let path = transfer.path, Self.partial(of: transfer)?.exists == false,
        (try? OpenFile.workingFolder.status(of: path.fileSystemBytes)) != nil
      else { continue }
      ledger.attempt { try ledger.finish(transfer.id, as: .done) }
    }
  }

  func receive(_ offer: ResourceOffer, isFromContact: Bool) {
    do {
      let transfer = try record(of: offer, isFromContact: isFromContact)
      switch transfer.status {
      case .done: Task { await offer.confirmSaved() }
      case .declined, .failed: Self.refuse(offer, as: transfer)
      default: hold(offer)
      }
    } catch {
      offer.fail(
        reason: (error as? StorageError).map { "the receiver cannot keep a record of it: \($0.cause)" } ?? "\(error)")
    }
  }

  /// Ends the attempt at a transfer that the ledger has finished, and frees what it held.
  func abandon(_ transfer: Transfer) {
    if let held = offers.removeValue(forKey: transfer.id) { Self.refuse(held.offer, as: transfer) }
    let save = saves[transfer.id]?.task
    save?.cancel()
    Task {
      await save?.value
      await Self.partial(of: transfer)?.discard()
    }
  }

  func saveAccepted(from peer: PeerID) {
    for transfer in ledger.unsettled where transfer.peer == peer && transfer.status == .moving && !isSaving(transfer.id)
    {
      guard let offer = offers[transfer.id]?.offer, saves.values.count(where: { $0.peer == peer }) < Self.savesPerPeer
      else { continue }
      let task = Task {
        await save(offer, as: transfer)
        saves[transfer.id] = nil
        saveAccepted(from: peer)
      }
      saves[transfer.id] = (peer, task)
    }
  }

  private func record(of offer: ResourceOffer, isFromContact: Bool) throws -> Transfer {
    if let known = try ledger.stored(offer.id) {
      // What the user accepted is what they were shown.
      guard known.peer == offer.peer.id, !known.isOutgoing, known.name == offer.name, known.size == offer.size else {
        throw EarshotError(.invalidArgument, "its ID belongs to another transfer; send it again")
      }
      return known
    }
    guard offer.id.isHexadecimalID else {
      throw EarshotError(.invalidArgument, "its ID is not 8 to 32 hexadecimal digits in lower case")
    }
    guard offer.name.fileSystemBytes.count <= Self.nameBytes else {
      throw EarshotError(.invalidArgument, "its name has more than \(Self.nameBytes) bytes")
    }
    // A roommate can bring any number of keys, so all who are no contacts share one allowance.
    guard
      ledger.unsettled.count(where: { !$0.isOutgoing && (isFromContact ? $0.peer == offer.peer.id : $0.room != nil) })
        < Self.unfinishedPerPeer
    else {
      throw EarshotError(.busy, "the receiver has too many unfinished transfers from you; send it again later")
    }
    var transfer = Transfer(
      id: offer.id, peer: offer.peer.id, isOutgoing: false, name: offer.name, size: offer.size,
      status: network.settings.asksForFiles || !isFromContact ? .offered : .moving, time: millisecondsSince1970())
    transfer.room = RoomID(bytes: offer.context)
    try ledger.store([transfer])
    return transfer
  }

  private func hold(_ offer: ResourceOffer) {
    offerCount += 1
    let (id, number) = (offer.id, offerCount)
    offers.updateValue((offer, number), forKey: id)?.offer.fail(reason: "it was offered twice")
    if !isSaving(id) { ledger.noteStream(of: id) }
    Task {
      let error = await offer.ended()
      guard offers[id]?.number == number else { return }
      offers[id] = nil
      guard !isSaving(id) else { return }
      ledger.noteEndOfStream(of: id)
      if let error, error.code != .notConnected { fail(id, error.message) }
    }
    saveAccepted(from: offer.peer.id)
  }

  private func save(_ offer: ResourceOffer, as transfer: Transfer) async {
    let (id, number) = (transfer.id, offers[transfer.id]?.number)
    let folder = transfer.anchor ?? network.settings.downloads
    ledger.noteStream(of: id)
    do {
      try ledger.change(id) { $0.anchor = folder }
      try await offer.save(in: folder, progress: ledger.progressHandler(for: id)) { [ledger] step in
        try await MainActor.run {
          switch step {
          case .naming(let path):
            guard ledger.open(id) != nil else { throw CancellationError() }
            try ledger.change(id) { $0.path = path }
          case .named: try ledger.finish(id, as: .done)
          }
        }
      }
    } catch {
      if (error as? EarshotError)?.code != .notConnected { fail(id, "\(error)") }
    }
    if offers[id]?.number == number { offers[id] = nil }
    ledger.noteEndOfStream(of: id)
  }

  func fail(_ id: String, _ reason: String) {
    guard ledger.open(id) != nil else { return }
    ledger.attempt {
      try ledger.finish(id, as: .failed, reason)
      try ledger.stored(id).map(abandon)
    }
  }

  /// The stored reason may name our own folders.
  private static func refuse(_ offer: ResourceOffer, as transfer: Transfer) {
    guard transfer.status == .failed else { return offer.decline(reason: "the receiver declined") }
    let isShareable = [FileDesk.expired, FileDesk.cancelledByReceiver].contains(transfer.reason)
    offer.fail(reason: isShareable ? transfer.reason ?? "" : "it has failed on the receiver's side")
  }

  private static func partial(of transfer: Transfer) -> PartialResource? {
    transfer.anchor.map { PartialResource(id: transfer.id, from: transfer.peer, in: $0) }
  }
}
