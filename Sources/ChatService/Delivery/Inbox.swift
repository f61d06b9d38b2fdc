import ChatStore
import Earshot

/// Stores what peers send, many messages to a commit, and only then answers with receipts.
@MainActor
final class Inbox {
  private typealias Parcel = (sender: PeerID, via: String, payloads: [Payload])

  private static let recordsPerCommit: Int = Payload.window
  private static let retryPause: Duration = .seconds(1)

  private let database: Database
  private let directory: Directory
  private let couriers: Couriers
  private let receipts: Receipts
  private let files: FileDesk
  private let rooms: RoomDesk
  private let hub: EventHub
  private var stalled: [PeerID: Set<RoomID>] = [:]

  init(
    database: Database, directory: Directory, couriers: Couriers, receipts: Receipts, files: FileDesk, rooms: RoomDesk,
    hub: EventHub
  ) {
    (self.database, self.directory, self.couriers, self.receipts) = (database, directory, couriers, receipts)
    (self.files, self.rooms, self.hub) = (files, rooms, hub)
  }

  /// Returns once all is stored. Until then nothing newer is read, which keeps the order and slows the senders.
  func take(_ messages: [Message]) async throws {
    var (parcels, count): ([Parcel], Int) = ([], 0)
    for message in messages {
      parcels.append((message.peer.id, message.via.name, []))
      for payload in Payload.unpack(message.bytes) {
        if count == Self.recordsPerCommit {
          try await store(parcels)
          (parcels, count) = ([(message.peer.id, message.via.name, [])], 0)
        }
        parcels[parcels.count - 1].payloads.append(payload)
        count += 1
      }
    }
    if count > 0 { try await store(parcels) }
  }

  private func store(_ parcels: [Parcel]) async throws {
    let intake = try await persistently {
      try database.transaction {
        var intake = Intake(database, ownID: directory.ownID, stalled: stalled)
        for parcel in parcels {
          guard let sender = directory.stored(parcel.sender), !sender.isBlocked else { continue }
          try intake.take(parcel.payloads, from: sender, via: parcel.via)
        }
        try intake.finish()
        return intake
      }
    } onFailure: { cause in
      let senders = parcels.filter { $0.payloads.contains { if case .item = $0 { true } else { false } } }
      for id in Set(senders.map(\.sender)) { receipts.send([.cannotStore(reason: cause)], to: id) }
    }
    for (sender, outcome) in intake.outcomes { answer(sender, outcome) }
    rooms.follow(intake.rooms.news)
    hub.noteStoredEvents()
  }

  /// Tries `write` until it succeeds. Throws only when cancelled.
  func persistently<Value>(_ write: () throws -> Value, onFailure: (String) -> Void = { _ in }) async throws -> Value {
    var hasFailed = false
    while true {
      do {
        let value = try write()
        if hasFailed { hub.notice("Storing works again.") }
        return value
      } catch {
        if !hasFailed { hub.notice("What arrives cannot be stored, and waits: \(error).", .error) }
        hasFailed = true
        onFailure((error as? StorageError)?.cause ?? "the database is damaged")
      }
      try await Task.sleep(for: Self.retryPause)
    }
  }

  private func answer(_ sender: PeerID, _ outcome: Intake.Outcome) {
    stalled[sender] = outcome.stalledRooms.isEmpty ? nil : outcome.stalledRooms
    if !outcome.answers.isEmpty { receipts.send(outcome.answers, to: sender) }
    if !outcome.settled.isEmpty { couriers.noteAnswers(to: outcome.settled, from: sender) }
    if outcome.settled.contains(where: { $0.room != nil }) { rooms.noteAnswers(from: sender) }
    if outcome.asksForRetry { couriers.retryLater(to: sender) }
    for id in outcome.withdrawnFiles { files.noteWithdrawal(of: id, by: sender) }
    if let obstacle = outcome.obstacle, couriers.noteObstacle(obstacle, at: sender) {
      hub.notice("\(directory.ref(sender).label) cannot store messages (\(obstacle)); they stay queued.", .warning)
    }
  }
}
