/// What is on its way to one connected peer. It never has more than one write under way.
final class Connection {
  /// Twice what a sender may have out. One that breaks that rule loses answers, and gets them on its next pipe.
  private static let mostAnswers: Int = 2 * Record.window
  /// What a peer can take if it does not say.
  private static let firstKinds: Set<UInt8> = Set(0...5)

  let peer: PeerID
  /// Whether an `open` or a `send` has yet to be answered.
  var isBusy: Bool = false
  var needsOpen: Bool = true
  var hasNewItems: Bool = false
  var hasNewFiles: Bool = false
  var files: FileQueue = FileQueue()
  var rosters: [RoomID: Set<RosterUpdate>] = [:]
  /// Why the peer cannot store what we send, if it has said so.
  var storageProblem: String?
  var listedKinds: Set<UInt8>?
  /// The next pause before sending again what the peer could not take yet.
  var retryPause: Duration = .milliseconds(500)
  var isRetryPending: Bool = false
  /// Whether messages to a room wait for other members to bring them.
  var isAwaitingCarriers: Bool = false
  /// Items that have been sent, and have no answer yet.
  private(set) var inFlight: Set<ItemRef> = []
  private(set) var lastAnswer: Instant?

  /// They stay here until the pipe has taken them, since nothing else would send them again.
  private var answers: [Record] = []
  private var answersBeingSent: Int = 0
  private var preamble: [Record] = []
  private var listsKinds: Bool = false
  private(set) var carriesRooms: Bool = false
  /// The outbox position of the last item sent.
  private var cursor: Int64 = 0

  init(to peer: PeerID) { self.peer = peer }

  var hasUnsentAnswers: Bool { !answers.isEmpty }

  func noteOpened(_ capabilities: Capabilities) {
    (isBusy, cursor, inFlight, hasNewItems, hasNewFiles, storageProblem) = (false, 0, [], true, true, nil)
    files = FileQueue()
    (listsKinds, carriesRooms) = (capabilities.contains(.listsItemKinds), capabilities.contains(.carriesRooms))
    preamble = listsKinds ? [.capabilities(kinds: Set(Item.Kind.allCases.map(\.number)))] : []
  }

  func noteSent(succeeded: Bool) {
    if succeeded { answers.removeFirst(answersBeingSent) } else { needsOpen = true }
    (isBusy, answersBeingSent) = (false, 0)
  }

  func queue(_ answer: Record) { if answers.count < Self.mostAnswers { answers.append(answer) } }

  func noteAnswer(to item: ItemRef, at now: Instant) {
    inFlight.remove(item)
    (storageProblem, lastAnswer) = (nil, now)
    if inFlight.isEmpty, !isRetryPending { retryPause = .milliseconds(500) }
  }

  /// The records of the next write. Rosters come before items, which may be from a member whom they announce.
  func takeRecords(carrying carried: [Record], _ context: SendContext) throws -> [Record] {
    let items = try takeItems(context)
    defer { (preamble, rosters, answersBeingSent) = ([], [:], answers.count) }
    let updates = rosters.sorted { $0.key < $1.key }
    return preamble + answers + updates.flatMap { records(for: $1, of: $0, context) } + carried + items
  }

  private func takeItems(_ context: SendContext) throws -> [Record] {
    // Waiting for half a window keeps pages full.
    guard hasNewItems, inFlight.count <= Record.window / 2, let stored = context.directory.stored(peer) else {
      return []
    }
    let kinds = listsKinds ? listedKinds : Self.firstKinds
    // Every peer takes a text, so only other kinds wait for its list.
    let page = try context.database.outbox.queued(for: stored, after: cursor, at: context.now.date)
      .prefix { kinds != nil || $0.item.kind == .text }
    hasNewItems = !page.isEmpty
    guard let last = page.last else { return [] }
    defer { cursor = last.position }
    inFlight.formUnion(page.map(\.item.ref))
    return try (cursor == 0 ? [.rewind] : [])
      + page.map { queued in
        // A peer may never answer an item of a kind that it lacks.
        let isKnown = kinds?.contains(queued.item.kind.number) != false || !queued.item.kind.isContent
        let item = try isKnown ? queued.item : PlainRendering(for: stored, context: context).message(for: queued.item)
        guard carriesRooms, let room = item.room, item.kind.isContent else { return .item(item) }
        let signed = isKnown ? try context.database.logs.entry(ofItem: queued.key) : nil
        // What was cancelled and is queued again has left its log.
        var entry = signed.flatMap { $0.isWithdrawn ? nil : $0 } ?? SignedEntry(unlogged: item)
        entry.age = item.age
        return .log(room, .entry(entry, wantsAnswer: true))
      }
  }

  private func records(for updates: Set<RosterUpdate>, of id: RoomID, _ context: SendContext) -> [Record] {
    guard let room = context.directory.room(id), room.isActive,
      context.directory.authority(of: room).removals[peer] == nil
    else { return [] }
    let roster = context.directory.roster(of: room)
    let gone = roster.filter { updates.contains(.reportedGone) && $0.id == peer && $0.epoch % 2 == 1 }
    let entries =
      roster.filter { updates.contains(.wholeRoster) || updates.contains(.entry($0.id)) }
      + gone.map { RosterEntry(id: peer, name: $0.name, epoch: $0.epoch + 1) }
    return (entries.isEmpty ? [] : [.roster(id, entries)])
      + (updates.contains(.digest)
        ? [.rosterDigest(id, roster.digest(by: context.directory.shared.cryptography.sha256))] : [])
  }
}
