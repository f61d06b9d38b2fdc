@testable import ChatCore
@testable import ChatStore

/// Holds the services to their promises: while they run, and again when all has settled.
final class Audit {
  private struct Copy: Hashable {
    let id: String
    let sender: PeerID
    let receiver: PeerID
  }

  private(set) var faults: [String] = []
  /// How often each thing has happened, so that a test can tell that the runs are not idle.
  private(set) var counts: [String: Int] = [:]
  /// A restored backup has forgotten a room or a member. Those who are forgotten are never told, so rooms may stay split.
  var hasLostMembership = false
  /// Nobody leaves, cancels or restores, so whatever is sent to a room must arrive.
  var expectsNoFailures = false
  /// Messages that may have expired or been cancelled on their way, and so may arrive after later ones.
  var givenUp: Set<String> = []
  var trace: ((String) -> Void)?
  /// Everything that was ever committed, also what a restored backup has lost since.
  private var stored: Set<Copy> = []
  private var savedFiles: Set<String> = []

  func attempt(_ body: () throws -> Void) { do { try body() } catch { faults.append("\(error)") } }

  func count(_ what: String, _ number: Int = 1) { counts[what, default: 0] += number }

  func note(_ effects: [Effect], at user: SimulatedUser) throws {
    for case .retryInput in effects { count("failed commits") }
    for case .send(let messages, let peer) in effects {
      for case .receipt(let ref) in messages.flatMap(Record.unpack) {
        let sql = "SELECT 1 FROM items JOIN peers ON peers.key = sender WHERE peers.id = ? AND items.id = ?"
        let rows = try user.disk.database.rows(sql, peer.description, ref.id) { $0.integer(0) }
        expect(!rows.isEmpty, "\(user.name) sends a receipt for \(ref.id), which it has not stored")
      }
    }
  }

  func note(_ event: StoredEvent, at user: SimulatedUser) {
    guard let peer = event.peer else { return }
    switch event.kind {
    case .message:
      let isNew = stored.insert(Copy(id: event.id, sender: peer, receiver: user.id)).inserted
      expect(isNew || user.wasRestored, "\(user.name) stored \"\(event.text)\" twice")
      count(event.room == nil ? "direct messages" : "room messages")
    case .delivered where !event.isAboutCard:
      let isStored = stored.contains(Copy(id: event.id, sender: user.id, receiver: peer))
      expect(isStored, "\(user.name) calls \(event.id) delivered, which its receiver has not stored")
    case .file where event.transfer?.status == .done:
      guard let file = event.transfer else { return }
      let isSaved = file.isOutgoing ? savedFiles.contains(file.id) : user.disk.files[file.id] != nil
      expect(isSaved, "\(user.name) calls file \(file.id) done, which is not saved")
      if !file.isOutgoing, savedFiles.insert(file.id).inserted { count("files") }
    case .card: count("cards")
    case .left: count("leaves")
    default: break
    }
  }

  /// Whether `checkSettled` would find nothing new.
  func isSettled(_ users: [SimulatedUser]) throws -> Bool {
    let before = (faults, counts)
    defer { (faults, counts) = before }
    try checkSettled(users)
    return faults.count == before.0.count
  }

  func checkSettled(_ users: [SimulatedUser]) throws {
    let byID = Dictionary(uniqueKeysWithValues: users.map { ($0.id, $0) })
    for user in users {
      try checkHistories(of: user, among: byID)
      try checkNothingWaits(at: user, among: byID)
      if !hasLostMembership { try checkRooms(of: user, among: byID) }
      try checkCards(of: user)
      expect(user.wasRestored || user.disk.files.values.allSatisfy { $0 == 1 }, "\(user.name) saved a file twice")
    }
  }

  /// A message's text is a number that counts up. A sender that was restored may send old ones late.
  private func checkHistories(of user: SimulatedUser, among users: [PeerID: SimulatedUser]) throws {
    var kept: Set<Copy> = []
    for (conversation, _) in try user.disk.database.conversations.all() {
      var latest: [PeerID: Int] = [:]
      try HistoryTable(user.disk.database, of: conversation).forEach { entry in
        guard let sender = entry.sender?.id, let number = Int(entry.text) else { return }
        kept.insert(Copy(id: entry.id, sender: sender, receiver: user.id))
        guard !givenUp.contains(entry.id) else { return }
        let isInOrder = number > latest.updateValue(number, forKey: sender) ?? -1
        expect(isInOrder || users[sender]?.wasRestored == true, "\(user.name) has message \(number) out of order")
      }
    }
    let lost = stored.count { $0.receiver == user.id && !kept.contains($0) }
    expect(lost == 0 || user.wasRestored, "\(user.name) has lost \(lost) messages")
  }

  private func checkNothingWaits(at user: SimulatedUser, among users: [PeerID: SimulatedUser]) throws {
    for peer in try user.disk.database.peers.all() {
      let waiting = try user.disk.database.outbox.queued(for: peer, after: 0, at: 0).map(\.item)
        .filter { $0.room == nil || !hasLostMembership }.map(\.kind)
      expect(waiting.isEmpty, "\(user.name) still has \(waiting) for \(peer.name)")
      let isMutual = users[peer.id]?.directory?.contact(user.id) != nil
      expect(!peer.isContact || isMutual, "\(user.name) is alone in thinking \(peer.name) a contact")
    }
    let failed = try user.disk.database.rows(
      """
      SELECT reason FROM deliveries JOIN items ON items.key = item JOIN rooms ON rooms.key = conversation
      WHERE deliveries.status = 'failed' AND \(OutboxTable.isContent)
      """
    ) { $0.text(0) }
    expect(failed.isEmpty || !expectsNoFailures, "\(user.name) has given messages up: \(failed)")
    for file in try user.disk.database.transfers.recent(limit: .max)
    where try file.isOutgoing && (!file.status.isFinal || file.needsWithdrawal)
      && user.core.directory.isPartner(file.peer, in: file.room)
      && (file.room == nil || !hasLostMembership)
    {
      let isUnanswered = try users[file.peer]?.disk.database.transfers.transfer(file.id)?.status == .offered
      expect(isUnanswered, "\(user.name) still has file \(file.id) for \(users[file.peer]?.name ?? "")")
    }
  }

  /// Everybody whom a member lists is a member, and lists the same people.
  private func checkRooms(of user: SimulatedUser, among users: [PeerID: SimulatedUser]) throws {
    func members(of id: RoomID, at user: SimulatedUser?) -> [String] {
      guard let user, let directory = user.directory, let room = directory.room(id), room.isActive else { return [] }
      return ([user.name] + directory.members(of: room).filter(\.isIn).map(\.peer.name)).sorted()
    }
    for room in try user.core.directory.rooms where room.isActive {
      expect(room.status == .member, "\(user.name) is still joining +\(room.name)")
      let own = members(of: room.id, at: user)
      if own.count > 2 { count("members of rooms of three or more") }
      for other in try user.core.directory.members(of: room) where other.isIn {
        let theirs = members(of: room.id, at: users[other.peer.id])
        expect(theirs == own, "+\(room.name) is \(own) to \(user.name), and \(theirs) to \(other.peer.name)")
      }
    }
  }

  /// The revision that stands is the highest of all that have come, in whatever order they came.
  private func checkCards(of user: SimulatedUser) throws {
    let table = user.disk.database.cards
    for (conversation, _) in try user.disk.database.conversations.all() {
      for standing in try table.latest(1000, in: conversation) {
        func rank(_ card: StoredCard) throws -> (Int, String) {
          (try Card(decoding: card.body).revision, (card.author ?? user.id).description)
        }
        let all = try user.disk.database.rows(
          "SELECT peers.id, body FROM items LEFT JOIN peers ON peers.key = sender WHERE conversation = ? AND card = ?",
          conversation.key, Card(decoding: standing.body).id
        ) { StoredCard(item: 0, author: PeerID($0.text(0)), room: nil, body: $0.blob(1)) }
        expect(try all.allSatisfy { try rank($0) <= rank(standing) }, "\(user.name) shows an old revision of a card")
      }
    }
  }

  private func expect(_ isTrue: Bool, _ fault: @autoclosure () -> String) { if !isTrue { faults.append(fault()) } }
}

extension StoredEvent {
  /// It then has the card's ID, which is shorter than an item's.
  fileprivate var isAboutCard: Bool { id.utf8.count == 12 }
}
