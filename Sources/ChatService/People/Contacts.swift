import ChatControl
import ChatStore
import Earshot

/// Begins, renames and ends contacts, and blocks peers. The database changes first, and at the next start it alone
/// says who is a member.
@MainActor
final class Contacts {
  /// How long `leave` waits for what is under way to a connected peer.
  private static let farewell: Duration = .seconds(2)

  /// Called after a contact has ended, or a peer is blocked or unblocked.
  var onChange: () -> Void = {}
  private let node: Node
  private let session: Session
  private let database: Database
  private let table: PeerTable
  private let directory: Directory
  private let deliveries: DeliveryWatch
  private let receipts: Receipts
  private let hub: EventHub

  init(
    node: Node, session: Session, database: Database, directory: Directory, deliveries: DeliveryWatch,
    receipts: Receipts, hub: EventHub
  ) throws {
    (self.node, self.session, self.database, self.directory) = (node, session, database, directory)
    (self.deliveries, self.receipts, self.hub) = (deliveries, receipts, hub)
    table = PeerTable(database)
    for peer in directory.blocked { node.block(peer.id) }
    for contact in directory.contacts {
      session.remember(
        Peer(id: contact.id, name: try DisplayName(contact.name)), addresses: try table.addresses(of: contact))
    }
  }

  func add(_ id: PeerID, name: String, code: String) throws {
    try change { try table.addContact(id, name: name, code: code) }
  }

  /// Takes back an `add` whose invitation turned out to be over.
  func undoAdd(_ id: PeerID) throws {
    if let contact = directory.contact(id) { try end(contact, isTheirDoing: false) }
  }

  /// Returns how many queued messages have failed.
  func leave(_ contact: StoredPeer) async throws -> Int {
    if directory.state(of: contact.id) == .connected {
      try await deliveries.waitUntilSettled(for: contact, patience: Self.farewell)
      try await receipts.waitUntilSent(to: contact.id, atMost: Self.farewell)
    }
    let undelivered = try end(contact, isTheirDoing: false)
    session.remove(contact.id)
    return undelivered
  }

  func noteDeparture(of id: PeerID) throws {
    guard let contact = directory.contact(id) else { return }
    let undelivered = try end(contact, isTheirDoing: true)
    hub.noteStoredEvents()
    if undelivered > 0 {
      hub.notice("Messages that \(directory.ref(id).label) left without receiving: \(undelivered).")
    }
  }

  func rename(_ typed: String, to newName: String) throws -> PeerRef {
    let peer = try directory.resolveStored(typed)
    let name = newName.trimmed
    guard (try? DisplayName(name)) != nil, name.printable == name, !name.hasPrefix("+") else {
      throw Failure(.usage, "a name has 1 to \(Limits.nameBytes) bytes, no control characters and no leading +")
    }
    guard !directory.isTakenByContact(name, otherThan: peer.id) else {
      throw Failure(.usage, "another contact is called \(name); choose a different name")
    }
    try change { try table.rename(peer, to: name) }
    return directory.ref(peer.id)
  }

  /// The peer is not told, beyond being refused.
  func block(_ typed: String) throws -> PeerRef {
    let named = try PeerQuery(typed).match(among: directory.everyone) ?? directory.resolveStored(typed).named
    try change {
      let peer = try table.add(named.id, name: named.name)
      try table.endContact(peer)
      try table.setBlocked(true, peer)
      try OutboxTable(database).failAll(for: peer, in: nil, reason: "you have blocked them")
    }
    node.block(named.id)
    deliveries.couriers.restart(to: named.id)
    onChange()
    return directory.ref(named.id)
  }

  func unblock(_ typed: String) throws -> PeerRef {
    guard
      let peer = try PeerQuery(typed).match(among: directory.blocked.map(\.named)).flatMap({ directory.stored($0.id) })
    else { throw Failure(.usage, "nobody called \"\(typed)\" is blocked; `earshot block` lists who is") }
    try change { try table.setBlocked(false, peer) }
    node.unblock(peer.id)
    onChange()
    return directory.ref(peer.id)
  }

  @discardableResult
  private func end(_ contact: StoredPeer, isTheirDoing: Bool) throws -> Int {
    let undelivered = try change {
      try table.endContact(contact)
      if isTheirDoing { try EventTable(database).append(.left, peer: contact, in: nil) }
      return try OutboxTable(database).failAll(
        for: contact, in: .direct(contact), reason: "the chat has ended; invite them again, then send it again")
    }
    deliveries.couriers.restart(to: contact.id)
    onChange()
    return undelivered
  }

  private func change<Value>(_ body: () throws -> Value) throws -> Value {
    let value = try database.transaction(body)
    try directory.reload()
    hub.noteChange()
    return value
  }
}
