import ChatControl
import ChatStore
import Earshot

/// Offers queued files to each contact who is connected, again after every outage, until they are finished.
@MainActor
final class FileSender {
  /// Leaves some of `Limits.streamsPerPeer` to pipes.
  private static let offersPerPeer: Int = 48

  private let sessions: Sessions
  private let ledger: FileLedger
  private var tasks: [PeerID: [String: Task<Void, Never>]] = [:]

  init(sessions: Sessions, ledger: FileLedger) { (self.sessions, self.ledger) = (sessions, ledger) }

  /// All of the paths are queued for all of the peers, or none.
  func enqueue(_ paths: [String], to audience: Audience) async throws -> [FileSummary] {
    let peers = audience.recipients.map(\.id)
    var transfers: [Transfer] = []
    for path in paths {
      let resource = try await Resource(path: path)
      for peer in peers {
        var transfer = Transfer(
          id: .randomID(), peer: peer, isOutgoing: true,
          name: resource.name, size: resource.size, status: .queued, time: millisecondsSince1970())
        (transfer.path, transfer.anchor, transfer.room) = (path, resource.fingerprint, audience.conversation.room?.id)
        transfers.append(transfer)
      }
    }
    try ledger.store(transfers)
    for peer in peers { offer(to: peer) }
    return transfers.map(ledger.summary)
  }

  /// Ends the attempt at a transfer that the ledger has finished.
  func abandon(_ transfer: Transfer) {
    tasks[transfer.peer]?[transfer.id]?.cancel()
    offer(to: transfer.peer)
  }

  func offer(to peer: PeerID) {
    guard let pipe = sessions.pipe(to: peer) else { return }
    for transfer in ledger.unsettled where transfer.isOutgoing && transfer.peer == peer {
      guard tasks[peer]?[transfer.id] == nil, tasks[peer]?.count ?? 0 < Self.offersPerPeer else { continue }
      tasks[peer, default: [:]][transfer.id] = Task {
        if transfer.owesWord { await tellEnd(of: transfer, through: pipe) } else { await send(transfer) }
        // The connection or the database has failed, and may do so again at once.
        if ledger.unsettled.contains(where: { $0.id == transfer.id }) { try? await Task.sleep(for: .seconds(1)) }
        tasks[peer]?[transfer.id] = nil
        offer(to: peer)
      }
    }
  }

  private func send(_ transfer: Transfer) async {
    let id = transfer.id
    defer { ledger.noteEndOfStream(of: id) }
    do {
      let resource = try await Resource(path: transfer.path ?? "", name: transfer.name)
      guard resource.fingerprint == transfer.anchor else {
        throw EarshotError(.storage, "\(resource.path.printable) has changed since it was queued; send it again")
      }
      ledger.noteStream(of: id)
      guard let session = sessions.reaching(transfer.peer) else { return }
      try await session.send(
        resource, to: transfer.peer, context: transfer.room?.bytes ?? [], id: id, timeout: nil,
        progress: ledger.progressHandler(for: id))
      ledger.attempt { try ledger.finish(id, as: .done) }
    } catch {
      let error = EarshotError(wrapping: error, as: .cancelled)
      guard error.code != .notConnected, error.code != .busy else { return }
      let isOurDoing = error.code != .declined && error.code != .cancelled
      ledger.attempt {
        try ledger.finish(id, as: error.code == .declined ? .declined : .failed, error.message, owesWord: isOurDoing)
      }
    }
  }

  /// The other side may hold a part of it from before an outage.
  private func tellEnd(of transfer: Transfer, through pipe: Pipe) async {
    for message in Payload.pack([.fileWithdrawn(id: transfer.id)]) {
      guard (try? await pipe.send(message).delivered()) != nil else { return }
    }
    var told = transfer
    told.owesWord = false
    ledger.attempt { try ledger.store([told]) }
  }
}
