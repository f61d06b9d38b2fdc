import ChatControl
import ChatStore
import Earshot

/// What users, contacts and the passing of time do to transfers.
@MainActor
final class FileDesk {
  static let expired: String = "the offer has expired"
  static let cancelledByReceiver: String = "the receiver cancelled"
  /// How long a part of an accepted file waits for its sender, as a multiple of `offer-expiry`.
  private static let patienceForParts: Int64 = 14

  private let ledger: FileLedger
  private let sender: FileSender
  private let receiver: FileReceiver
  private let directory: Directory
  private let network: NetworkSettings
  private var expiry: Task<Void, any Error>?

  init(sessions: Sessions, database: Database, directory: Directory, network: NetworkSettings, hub: EventHub) throws {
    (self.directory, self.network) = (directory, network)
    ledger = try FileLedger(database: database, directory: directory, hub: hub)
    sender = FileSender(sessions: sessions, ledger: ledger)
    receiver = FileReceiver(ledger: ledger, network: network)
    receiver.recover()
    review()
  }

  var unfinished: [FileSummary] { ledger.unsettled.filter { !$0.status.isFinal }.map(ledger.summary) }

  func list() throws -> [FileSummary] { try ledger.list() }

  func send(_ paths: [String], to name: String) async throws -> [FileSummary] {
    try await sender.enqueue(paths, to: directory.audience(name))
  }

  func answer(_ answer: FileAnswer, to typed: String) throws -> FileSummary {
    let transfer = try ledger.resolve(typed)
    guard answer == .cancel || !transfer.isOutgoing else {
      throw Failure(.usage, "you are the sender of that transfer; `earshot files cancel \(typed)` calls it off")
    }
    // Saying yes twice is harmless, also where the setting has said it first.
    if answer == .accept, [.moving, .done].contains(transfer.status) { return ledger.summary(of: transfer) }
    guard !transfer.status.isFinal else {
      throw Failure(
        .failed, "that transfer has ended (\(transfer.reason ?? transfer.status.rawValue)); nothing was changed")
    }
    switch answer {
    case .accept:
      try ledger.change(transfer.id) { ($0.status, $0.time) = (.moving, millisecondsSince1970()) }
      receiver.saveAccepted(from: transfer.peer)
    case .decline: try end(transfer, as: .declined, nil)
    case .cancel: try end(transfer, as: .failed, transfer.isOutgoing ? "you cancelled" : Self.cancelledByReceiver)
    }
    return ledger.summary(of: try ledger.stored(transfer.id) ?? transfer)
  }

  func noteConnection(to peer: PeerID) { sender.offer(to: peer) }

  func receive(_ offer: ResourceOffer) {
    guard directory.isPartner(offer.peer.id, in: RoomID(bytes: offer.context)) else {
      return offer.fail(reason: "the receiver does not know you as a contact or as a member of that room")
    }
    receiver.receive(offer, isFromContact: directory.contact(offer.peer.id) != nil)
    review()
  }

  func noteWithdrawal(of id: String, by peer: PeerID) {
    if let transfer = ledger.open(id), transfer.peer == peer, !transfer.isOutgoing {
      receiver.fail(id, "the sender called it off")
    }
  }

  /// Ends what has expired or has lost its contact.
  func review() {
    expiry?.cancel()
    let now = millisecondsSince1970()
    var next: Int64?
    for transfer in ledger.unsettled where !transfer.status.isFinal {
      let patience =
        network.settings.offerExpirySeconds * 1000 * (transfer.status == .moving ? Self.patienceForParts : 1)
      let left = receiver.isSaving(transfer.id) ? patience : transfer.time + patience - now
      if !directory.isPartner(transfer.peer, in: transfer.room) {
        ledger.attempt { try end(transfer, as: .failed, "the chat has ended") }
      } else if !transfer.isOutgoing {
        if left <= 0 {
          ledger.attempt { try end(transfer, as: .failed, Self.expired) }
        } else {
          next = min(next ?? left, left)
        }
      }
    }
    // The wall clock may jump, and the machine may sleep.
    guard let pause = next.map({ min($0, 600_000) }) else { return }
    expiry = Task {
      try await Task.sleep(for: .milliseconds(pause))
      review()
    }
  }

  private func end(_ transfer: Transfer, as status: Transfer.Status, _ reason: String?) throws {
    let owesWord = transfer.isOutgoing && directory.isPartner(transfer.peer, in: transfer.room)
    try ledger.finish(transfer.id, as: status, reason, owesWord: owesWord)
    guard let ended = try ledger.stored(transfer.id) else { return }
    if ended.isOutgoing { sender.abandon(ended) } else { receiver.abandon(ended) }
  }
}
