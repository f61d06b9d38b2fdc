import ChatStore
import Earshot

/// Keeps us connected to the members of our rooms, and in agreement with them on who those are.
///
/// Whoever admits a member tells the others. Digests, sent on connecting and after changes, find whoever missed that.
@MainActor
final class Roommates {
  /// What a member has yet to be told about one room.
  private struct Debt {
    var digest: Bool = false
    var wholeRoster: Bool = false
    var entries: Set<PeerID> = []
  }

  /// Lets news reach everybody first, so that most digests match.
  private static let digestDelay: Duration = .seconds(2)

  private let node: Node
  private let sessions: Sessions
  private let database: Database
  private let directory: Directory
  private let receipts: Receipts
  /// Whether each is a member, rather than only owed our goodbye.
  private var remembered: [PeerID: Bool] = [:]
  /// A peer has an entry for as long as its task runs.
  private var debts: [PeerID: [RoomID: Debt]] = [:]
  private var changedRooms: Set<RoomID> = []

  init(node: Node, sessions: Sessions, database: Database, directory: Directory, receipts: Receipts) throws {
    (self.node, self.sessions, self.database) = (node, sessions, database)
    (self.directory, self.receipts) = (directory, receipts)
    try reconcile()
  }

  func isReachableUninvited(_ peer: PeerID) -> Bool { remembered[peer] == true }

  func isOnlyOwed(_ peer: PeerID) -> Bool { remembered[peer] == false }

  /// Call this after committing any change of rooms.
  func reconcile() throws {
    let wanted = try RoomTable(database).roommates()
    for (peer, _) in wanted where remembered[peer.id] == nil {
      sessions.rooms.remember(
        Peer(id: peer.id, name: try DisplayName(peer.name)), addresses: try PeerTable(database).addresses(of: peer))
    }
    let before = remembered.keys
    remembered = Dictionary(wanted.map { ($0.peer.id, $0.isMember) }) { first, _ in first }
    for id in before where remembered[id] == nil {
      Task {
        // The receipt for its goodbye must leave first.
        try await receipts.waitUntilSent(to: id, atMost: .seconds(2))
        if remembered[id] == nil { sessions.rooms.remove(id) }
      }
    }
  }

  /// The peer does not count us as a roommate. A member may only have yet to hear of us, so we keep asking.
  func noteRebuff(by id: PeerID) {
    if let peer = directory.stored(id) {
      try? database.transaction {
        try RoomTable(database).stopWaiting(for: peer)
        guard remembered[id] == false, !peer.isContact else { return }
        try OutboxTable(database).failAll(for: peer, in: nil, reason: "you share no room")
      }
    }
    remembered[id] = nil
    Task {
      try await Task.sleep(for: .seconds(1))
      try reconcile()
    }
  }

  func greet(_ peer: PeerID) {
    for room in directory.rooms where room.isActive && directory.isMember(peer, of: room) {
      owe(peer, room.id) { $0.digest = true }
    }
  }

  func encodedRoster(of room: Room) -> [UInt8] {
    var writer = ByteWriter()
    writer.list(withAddresses(roster(of: room))) { $1.write(to: &$0) }
    return writer.bytes
  }

  func sendRoster(of room: RoomID, to peer: PeerID) { owe(peer, room) { $0.wholeRoster = true } }

  func introduce(_ newcomer: PeerID, to room: Room) {
    for member in directory.members(of: room) where member.isIn {
      owe(member.peer.id, room.id) { debt in
        if member.peer.id == newcomer { debt.wholeRoster = true } else { debt.entries.insert(newcomer) }
      }
    }
  }

  func noteChange(of id: RoomID) {
    guard changedRooms.insert(id).inserted else { return }
    Task {
      try? await Task.sleep(for: Self.digestDelay)
      changedRooms.remove(id)
      for member in directory.room(id).map(directory.members) ?? [] where member.isIn {
        owe(member.peer.id, id) { $0.digest = true }
      }
    }
  }

  private func owe(_ peer: PeerID, _ room: RoomID, _ change: (inout Debt) -> Void) {
    if debts[peer] == nil { Task { await pay(peer) } }
    change(&debts[peer, default: [:]][room, default: Debt()])
  }

  /// What cannot be sent now is made up for by the digests of the next connection.
  private func pay(_ peer: PeerID) async {
    while let owed = debts[peer], !owed.isEmpty, let pipe = sessions.pipe(to: peer) {
      debts[peer] = [:]
      for message in Payload.pack(owed.flatMap { payloads(for: $1, in: $0) }) { _ = try? await pipe.send(message) }
    }
    debts[peer] = nil
  }

  private func payloads(for debt: Debt, in id: RoomID) -> [Payload] {
    guard let room = directory.room(id), room.isActive else { return [] }
    let roster = roster(of: room)
    let digest: [Payload] = debt.digest ? [.rosterDigest(id, RosterEntry.digest(of: roster))] : []
    let told = roster.filter { debt.wholeRoster || debt.entries.contains($0.id) }
    return told.isEmpty ? digest : [.roster(id, withAddresses(told))] + digest
  }

  private func roster(of room: Room) -> [RosterEntry] {
    directory.members(of: room).filter { $0.epoch > 0 }.map(RosterEntry.init)
      + [RosterEntry(id: node.id, name: node.name.text, epoch: room.epoch)]
  }

  /// It also puts each member's own name in place of our private alias.
  private func withAddresses(_ entries: [RosterEntry]) -> [RosterEntry] {
    let reports = Dictionary(node.peers.map { ($0.id, $0) }) { first, _ in first }
    return entries.map { entry in
      guard entry.epoch % 2 == 1, let report = reports[entry.id] else { return entry }
      return RosterEntry(
        id: entry.id, name: report.name?.text ?? entry.name, epoch: entry.epoch, addresses: report.addresses)
    }
  }
}
