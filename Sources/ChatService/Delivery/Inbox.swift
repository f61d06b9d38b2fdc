import ChatStore
import Earshot

/// Stores what contacts send, many messages to a commit, and only then answers with receipts.
@MainActor
struct Inbox {
  private static let retryPause: Duration = .seconds(1)

  private struct Parcel {
    let sender: StoredPeer
    let via: String
    let payloads: [Payload]
  }

  let database: Database
  let directory: Directory
  let outbox: Outbox
  let receipts: Receipts
  let files: FileDesk
  let hub: EventHub

  /// Returns once all is stored. Until then nothing newer is read, which keeps the order and slows the senders.
  func take(_ messages: [Message]) async throws {
    var parcels = messages.compactMap { message in
      directory.contact(message.peer.id).map {
        Parcel(sender: $0, via: message.via.name, payloads: Payload.unpack(message.bytes))
      }
    }
    guard !parcels.isEmpty else { return }
    try await persistently {
      parcels.removeAll { directory.contact($0.sender.id) == nil }
      try store(parcels)
    } onFailure: { cause in
      let senders = parcels.filter { $0.payloads.contains { if case .text = $0 { true } else { false } } }
      for id in Set(senders.map(\.sender.id)) { receipts.send([.cannotStore(reason: cause)], to: id) }
    }
    for parcel in parcels { answer(parcel) }
    hub.noteStoredEvents()
  }

  /// Tries `write` until it succeeds. Throws only when cancelled.
  func persistently(_ write: () throws -> Void, onFailure: (String) -> Void = { _ in }) async throws {
    var hasFailed = false
    while case .failure(let error) = Result(catching: write) {
      if !hasFailed { hub.notice("What arrives cannot be stored, and waits: \(error).", .error) }
      hasFailed = true
      onFailure((error as? StorageError)?.cause ?? "the database is damaged")
      try await Task.sleep(for: Self.retryPause)
    }
    if hasFailed { hub.notice("Storing works again.") }
  }

  private func store(_ parcels: [Parcel]) throws {
    let (history, sent, time) = (HistoryTable(database), OutboxTable(database), millisecondsSince1970())
    try database.transaction {
      for parcel in parcels {
        for payload in parcel.payloads {
          switch payload {
          case .text(let id, let text):
            try history.receive(id: id, text: text, from: parcel.sender, time: time, via: parcel.via)
          case .receipt(let id): try sent.markDelivered(id: id, to: parcel.sender)
          case .cannotStore, .fileWithdrawn: break
          }
        }
      }
    }
  }

  private func answer(_ parcel: Parcel) {
    let sender = parcel.sender.id
    var answers: [Payload] = []
    var receipted: [String] = []
    var obstacle: String?
    for payload in parcel.payloads {
      switch payload {
      case .text(let id, _): answers.append(.receipt(id: id))
      case .receipt(let id):
        receipted.append(id)
        obstacle = nil
      case .cannotStore(let reason): obstacle = reason
      case .fileWithdrawn(let id): files.noteWithdrawal(of: id, by: sender)
      }
    }
    if !answers.isEmpty { receipts.send(answers, to: sender) }
    if !receipted.isEmpty { outbox.noteReceipts(receipted, from: sender) }
    if let obstacle, outbox.noteObstacle(obstacle, at: sender) {
      hub.notice("\(directory.ref(sender).label) cannot store messages (\(obstacle)); they stay queued.", .warning)
    }
  }
}
