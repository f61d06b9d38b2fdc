/// Finds a source for each accepted file of a room whose author is no neighbour.
///
/// A neighbour who has it comes first, and then one who is getting it, so that it crosses each link once. Only then does
/// it come through relays.
struct FileSearch {
  private struct Wanted {
    let transfer: Transfer
    var source: PeerID?
    var holders: [PeerID] = []
    var failed: Set<PeerID> = []
    /// How many members away it is being downloaded, by the word of a neighbour, and the tick of that word.
    var coming: (hops: Int, tick: Int)?
    var ticks: Int = 0
    /// The tick at which those who have failed get another try.
    var nextPardon: Int = FileSearch.longestWait
    /// How far a carrier has got, and for how long that has stood still.
    var bytes: Int = 0
    var idleTicks: Int = 0
  }

  static let tick: Duration = .milliseconds(500)
  /// More files take turns.
  private static let window: Int = 64
  /// Ticks in which neighbours can say that they have it or are getting it.
  private static let grace: Int = 6
  /// Ticks between questions once nobody has had it.
  private static let slowPoll: Int = 30
  /// Ticks for which a carrier may bring nothing, and a neighbour be waited for. Large files get more.
  private static let (longestIdle, longestWait): (Int, Int) = (60, 120)
  /// The least that is expected in a tick, of a link and of a carrier's disk while it checks its copy.
  private static let (linkBytesPerTick, diskBytesPerTick): (Int, Int) = (5000, 10 << 20)

  private var wanted: [String: Wanted] = [:]
  private var cursor: Int64 = 0
  private var isTicking: Bool = false

  /// Call it when a file may have come to need a source, or a member has connected.
  mutating func wake(in tx: Transaction) {
    if !isTicking { tx.emit(.setTimer(.findFiles, after: Self.tick)) }
    isTicking = true
  }

  func source(of id: String) -> PeerID? { wanted[id]?.source }

  /// Nil unless we are waiting for a neighbour.
  func hopsAway(_ id: String) -> Int? { wanted[id].flatMap { $0.source != nil ? 1 : $0.coming.map { $0.hops + 1 } } }

  /// `hops` is as in `LogRecord.fileState`.
  mutating func noteState(of id: String, hops: Int?, from peer: PeerID, _ directory: Directory) {
    guard var file = wanted[id], !file.failed.contains(peer) else { return }
    guard let hops else { return noteEnd(of: id, from: peer, hasFailed: true) }
    if hops == 0, !file.holders.contains(peer) { file.holders.append(peer) }
    if (1...Limits.relayHops).contains(hops), directory.isNeighbour(peer), hops <= file.coming?.hops ?? hops {
      file.coming = (hops, file.ticks)
    }
    wanted[id] = file
  }

  mutating func noteEnd(of id: String, from peer: PeerID, hasFailed: Bool) {
    if wanted[id]?.source == peer { wanted[id]?.source = nil }
    if hasFailed { wanted[id]?.failed.insert(peer) }
  }

  /// `isRunning` is nil for a transfer with no open offer from its source. Returns those to take from their authors now.
  mutating func advance(in tx: Transaction, isRunning: (String, _ source: PeerID?) -> Bool?) throws -> [Transfer] {
    let directory = try tx.directory
    try refill(directory, in: tx)
    var fromAuthors: [Transfer] = []
    for (id, var file) in wanted.sorted(by: { ($0.value.transfer.time, $0.key) < ($1.value.transfer.time, $1.key) }) {
      file.ticks += 1
      if let coming = file.coming, file.ticks - coming.tick > Self.grace { file.coming = nil }
      if file.source == nil, file.ticks >= file.nextPardon { (file.failed, file.nextPardon) = ([], 2 * file.ticks) }
      if file.source == nil, isRunning(id, file.transfer.peer) == true { file.source = file.transfer.peer }
      if file.source != nil {
        watch(&file, isRunning: isRunning(id, file.source), directory, in: tx)
        let isUnoffered = file.source == file.transfer.peer && isRunning(id, file.source) == nil
        if isUnoffered, file.ticks.isMultiple(of: Self.grace) { fromAuthors.append(file.transfer) }
      } else if let source = choose(for: file, directory) {
        (file.source, file.idleTicks) = (source, 0)
        if source == file.transfer.peer {
          fromAuthors.append(file.transfer)
        } else {
          ask(source, file, forOffer: true, tx)
        }
      } else {
        try poll(for: file, directory, in: tx)
      }
      wanted[id] = file
    }
    isTicking = false
    if !wanted.isEmpty { wake(in: tx) }
    return fromAuthors
  }

  /// Only rooms in which somebody is connected take part.
  private mutating func refill(_ directory: Directory, in tx: Transaction) throws {
    let rooms = directory.rooms.filter { !connectedMembers(of: $0.id, directory).isEmpty }
    let isFull = wanted.count == Self.window
    wanted = try wanted.filter { id, file in
      let isHopeless = isFull && file.source == nil && file.coming == nil && file.ticks > Self.slowPoll
      return try !isHopeless && rooms.contains { $0.id == file.transfer.room } && tx.unfinishedTransfer(id) != nil
    }
    let free = Self.window - wanted.count
    var next = try tx.database.transfers.accepted(in: rooms, after: cursor, limit: free)
    if next.isEmpty { next = try tx.database.transfers.accepted(in: rooms, after: 0, limit: free) }
    cursor = next.count < free ? 0 : next.last?.position ?? cursor
    for (_, transfer) in next where wanted[transfer.id] == nil { wanted[transfer.id] = Wanted(transfer: transfer) }
  }

  private func choose(for file: Wanted, _ directory: Directory) -> PeerID? {
    let (author, members) = (file.transfer.peer, connectedMembers(of: file.transfer.room, directory))
    let holders = file.holders.filter { members.contains($0) && !file.failed.contains($0) }
    func isFree(_ peer: PeerID) -> Bool { wanted.values.count { $0.source == peer } < FileCarrier.uploadsPerPeer }
    if directory.isNeighbour(author) { return author }
    guard !holders.contains(where: directory.isNeighbour) else {
      return holders.first { directory.isNeighbour($0) && isFree($0) }
    }
    if file.coming != nil, file.ticks < Self.longestWait + file.transfer.size / Self.linkBytesPerTick { return nil }
    // Of neighbours who all want it, the one with the lowest ID goes first, and the others then wait for that one.
    let ahead = members.count { $0 < directory.shared.ownID && directory.isNeighbour($0) }
    guard file.ticks >= Self.grace * (1 + min(ahead, 2)) else { return nil }
    return members.contains(author) ? author : holders.first(where: isFree)
  }

  private func watch(_ file: inout Wanted, isRunning: Bool?, _ directory: Directory, in tx: Transaction) {
    guard let source = file.source, directory.state(of: source) != .away else { return file.source = nil }
    // An open offer that does not run waits for its turn here.
    guard source != file.transfer.peer, isRunning != false else { return }
    let bytes = tx.shared.transfers.progress(of: file.transfer.id) ?? 0
    (file.idleTicks, file.bytes) = (bytes == file.bytes ? file.idleTicks + 1 : 0, bytes)
    guard file.idleTicks > Self.longestIdle + file.transfer.size / Self.diskBytesPerTick else { return }
    file.failed.insert(source)
    file.source = nil
    if isRunning == true { tx.emit(.cancel(file.transfer)) }
  }

  private func poll(for file: Wanted, _ directory: Directory, in tx: Transaction) throws {
    let isSlowTurn = file.ticks % Self.slowPoll == 1
    guard isSlowTurn || file.coming != nil || file.ticks <= 3 * Self.grace else { return }
    let isAuthorAway = directory.state(of: file.transfer.peer) != .connected
    for peer in connectedMembers(of: file.transfer.room, directory)
    where peer != file.transfer.peer && (directory.isNeighbour(peer) || isSlowTurn && isAuthorAway) {
      if try tx.isOffered(file.transfer, to: peer) { ask(peer, file, forOffer: false, tx) }
    }
  }

  private func ask(_ peer: PeerID, _ file: Wanted, forOffer: Bool, _ tx: Transaction) {
    guard let room = file.transfer.room, let id = file.transfer.roomFile?.id else { return }
    tx.tellSender(.answer(.log(room, .fileQuery(id, author: file.transfer.peer, wantsOffer: forOffer)), to: peer))
  }

  private func connectedMembers(of room: RoomID?, _ directory: Directory) -> [PeerID] {
    (directory.room(room).map(directory.members) ?? [])
      .filter { $0.isIn && directory.state(of: $0.peer.id) == .connected }.map(\.peer.id)
  }
}
