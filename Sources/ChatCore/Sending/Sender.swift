/// What the sending side reads after a commit. It stores nothing.
typealias SendContext = (database: Database, directory: Directory, now: Time)

/// Empties the outbox: gives each connected peer its items and files, with our answers and news of rooms.
final class Sender {
  /// Leaves some of `Limits.streamsPerPeer` to pipes.
  private static let uploadsPerPeer: Int = 48
  /// Lets a change reach every member first, so that most digests match.
  private static let digestDelay: Duration = .seconds(2)
  private static let longestRetryPause: Duration = .seconds(60)

  /// How long members get to bring a message to one who is behind relays, before it is sent all the way from here.
  private static let carryingTime: Duration = .seconds(3)

  private let carrier: Carrier = Carrier()
  private(set) var connections: [PeerID: Connection] = [:]
  /// The peers that `flush` must look at, in a fixed order so that a simulation repeats.
  private var dirty: [PeerID] = []
  /// Those that run, or that back off after a failure. One can outlast its connection.
  private var uploads: [String: PeerID] = [:]
  private var changedRooms: Set<RoomID> = []

  func note(_ input: Input, _ commands: [SenderCommand], _ context: SendContext, effects: inout [Effect]) {
    switch input {
    case .opened(let peer, nil):
      carrier.noteConnection(to: peer, carries: false)
      touch(peer)?.isBusy = false
      if connections[peer]?.needsOpen == false { connections[peer] = nil }
    case .opened(let peer, let capabilities?):
      touch(peer)?.noteOpened(capabilities)
      carrier.noteConnection(to: peer, carries: connections[peer]?.carriesRooms == true)
      for room in context.directory.rooms where context.directory.isMember(peer, of: room) {
        queue(.digest, of: room.id, for: peer)
      }
    case .sent(let peer, let succeeded): touch(peer)?.noteSent(succeeded: succeeded)
    case .disconnected(let peer, _, .left):
      // Our last answers went to a session that it no longer read. If the other one lasts, this makes it send again.
      connections[peer]?.queue(.refusal(ItemRef(id: ""), .notYet))
    case .request(.forget):
      // The positions of erased transfers are given out again.
      for connection in connections.values { connection.files = FileQueue() }
    case .timer(.resend(let peer)):
      connections[peer]?.isRetryPending = false
      touch(peer)?.needsOpen = true
    case .timer(.sendDigest(let room)):
      changedRooms.remove(room)
      for member in context.directory.book.members[room] ?? [] where member.isIn {
        queue(.digest, of: room, for: member.peer.id)
      }
    case .timer(let timer) where timer == .announceLogs || timer == .fetchLogs:
      carrier.fire(timer, context, effects: &effects)
    case .timer(.deliverUncarried(let peer)):
      connections[peer]?.isAwaitingCarriers = false
      touch(peer)?.hasNewItems = true
    case .transfer(let id, .uploadEnded), .transfer(let id, .withdrawalEnded):
      guard !effects.contains(where: { if case .retryInput = $0 { true } else { false } }) else { break }
      // After a failure the same would likely happen again at once.
      let hasFailed =
        switch input {
        case .transfer(_, .withdrawalEnded(let error)): error != nil
        case .transfer(_, .uploadEnded(let error?)): error.code == .notConnected || error.code == .busy
        default: false
        }
      if hasFailed { effects.append(.setTimer(.retryUpload(id), after: .seconds(1))) } else { release(id) }
    case .timer(.retryUpload(let id)):
      if let peer = uploads[id] { connections[peer]?.files.putFirst(id) }
      release(id)
    default: break
    }
    for command in commands { note(command, context, effects: &effects) }
  }

  func restart(_ peer: PeerID) {
    if connections[peer] == nil { connections[peer] = Connection(to: peer) }
    touch(peer)?.needsOpen = true
  }

  func flush(_ context: SendContext, effects: inout [Effect]) {
    defer { dirty = [] }
    for peer in dirty + carrier.takeTouched() {
      guard let connection = connections[peer], !connection.isBusy else { continue }
      if connection.needsOpen {
        (connection.needsOpen, connection.isBusy) = (false, true)
        effects.append(.open(peer))
        continue
      }
      do {
        let records = try connection.takeRecords(carrying: carrier.takeRecords(for: peer, context), context)
        connection.isBusy = !records.isEmpty
        if connection.isBusy { effects.append(.send(Record.pack(records), to: peer)) }
        if connection.hasNewFiles { try startUploads(on: connection, context, effects: &effects) }
      } catch {
        effects += [.log("\(error)", .error), .setTimer(.resend(peer), after: .seconds(5))]
      }
      connection.hasNewFiles = false
    }
  }

  private func note(_ command: SenderCommand, _ context: SendContext, effects: inout [Effect]) {
    switch command {
    case .queued(let peer, let isCarried):
      guard isCarried, let connection = connections[peer], connection.carriesRooms,
        context.directory.shared.reports[peer]?.via == .relay
      else {
        touch(peer)?.hasNewItems = true
        return
      }
      if !connection.isAwaitingCarriers { effects.append(.setTimer(.deliverUncarried(peer), after: Self.carryingTime)) }
      connection.isAwaitingCarriers = true
    case .carry(let command): carrier.note(command, context, effects: &effects)
    case .queuedFile(let peer): touch(peer)?.hasNewFiles = true
    case .fileDue(let id, let peer):
      connections[peer]?.files.putFirst(id)
      touch(peer)?.hasNewFiles = true
    case .restart(let peer): restart(peer)
    case .answer(let record, let peer): touch(peer)?.queue(record)
    case .answered(let item, let peer): touch(peer)?.noteAnswer(to: item, at: context.now.instant)
    case .roster(let update, let room, let peer): queue(update, of: room, for: peer)
    case .capabilities(let peer, let kinds):
      connections[peer]?.listedKinds = kinds
      touch(peer)?.hasNewItems = true
    case .retryLater(let peer):
      guard let connection = connections[peer], !connection.isRetryPending else { return }
      effects.append(.setTimer(.resend(peer), after: connection.retryPause))
      (connection.isRetryPending, connection.retryPause) = (
        true, min(connection.retryPause * 2, Self.longestRetryPause)
      )
    case .cannotStore(let peer, let reason):
      if let connection = connections[peer], connection.storageProblem == nil {
        let name = context.directory.ref(peer).label
        effects.append(.notice("\(name) cannot store messages (\(reason)); they stay queued.", .warning))
      }
      connections[peer]?.storageProblem = reason
    case .cancelled(let deliveries):
      // What waits in a silent link would arrive when the link came back, so that connection is given up.
      let held = deliveries.filter { connections[$0.recipient]?.inFlight.contains($0.item) == true }
      for peer in Set(held.map(\.recipient)).sorted()
      where connections[peer]?.lastAnswer.map({ context.now.instant - $0 > .milliseconds(250) }) ?? true {
        effects.append(.dropConnection(peer))
      }
    case .roomChanged(let room):
      if changedRooms.insert(room).inserted { effects.append(.setTimer(.sendDigest(room), after: Self.digestDelay)) }
    }
  }

  private func queue(_ update: RosterUpdate, of room: RoomID, for peer: PeerID) {
    touch(peer)?.rosters[room, default: []].insert(update)
    // What a member may read follows from who is in, so the logs are compared whenever the members are.
    if update == .digest || update == .wholeRoster {
      carrier.compare(room, with: peer, sendingActions: update == .wholeRoster)
    }
  }

  private func startUploads(on connection: Connection, _ context: SendContext, effects: inout [Effect]) throws {
    guard let peer = context.directory.stored(connection.peer) else { return }
    let free = Self.uploadsPerPeer - uploads.values.count { $0 == peer.id }
    let next = try connection.files.take(free, for: peer, from: context.database.transfers) { uploads[$0] != nil }
    for transfer in next {
      uploads[transfer.id] = peer.id
      let message = transfer.needsWithdrawal ? Record.pack([.fileWithdrawn(id: transfer.id)])[0] : nil
      effects.append(message.map { .withdraw(transfer, message: $0) } ?? .upload(transfer))
    }
  }

  private func release(_ upload: String) {
    if let peer = uploads.removeValue(forKey: upload) { touch(peer)?.hasNewFiles = true }
  }

  /// The peer's connection, if it has one, marked for `flush`.
  @discardableResult
  private func touch(_ peer: PeerID) -> Connection? {
    if dirty.last != peer { dirty.append(peer) }
    return connections[peer]
  }
}
