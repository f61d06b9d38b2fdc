import ChatControl
import ChatStore
import Earshot

/// Begins and ends contacts. The database changes first, and at the next start it alone says who is a member.
@MainActor
final class Contacts {
  /// How long `leave` waits for what is under way to a connected peer.
  private static let farewell: Duration = .seconds(2)
  var onEnd: () -> Void = {}
  private let session: Session
  private let database: Database
  private let table: PeerTable
  private let directory: Directory
  private let outbox: Outbox
  private let receipts: Receipts
  private let hub: EventHub

  init(session: Session, database: Database, directory: Directory, outbox: Outbox, receipts: Receipts, hub: EventHub)
    throws
  {
    self.session = session
    self.database = database
    table = PeerTable(database)
    self.directory = directory
    self.outbox = outbox
    self.receipts = receipts
    self.hub = hub
    for contact in directory.contacts {
      session.remember(
        Peer(id: contact.id, name: try DisplayName(contact.name)), addresses: try table.addresses(of: contact))
    }
  }

  func add(_ id: PeerID, name: String, code: String) throws {
    try database.transaction { try table.addContact(id, name: name, code: code) }
    try directory.reload()
  }

  /// Takes back an `add` whose invitation turned out to be over.
  func undoAdd(_ id: PeerID) throws {
    if let contact = directory.contact(id) { try end(contact, isTheirDoing: false) }
  }

  func leave(_ name: String) async throws -> Reply {
    let contact = try directory.resolveContact(name)
    let ref = directory.ref(contact.id)
    if directory.state(of: contact.id) == .connected {
      _ = try await outbox.waitUntilSettled(through: .max, for: contact, patience: Self.farewell)
      try await receipts.waitUntilSent(to: contact.id, atMost: Self.farewell)
    }
    let undelivered = try end(contact, isTheirDoing: false)
    session.remove(contact.id)
    return .left(ref, undelivered: undelivered)
  }

  func noteDeparture(of id: PeerID) throws {
    guard let contact = directory.contact(id) else { return }
    let undelivered = try end(contact, isTheirDoing: true)
    hub.noteStoredEvents()
    if undelivered > 0 {
      hub.notice("Messages that \(directory.ref(id).label) left without receiving: \(undelivered).")
    }
  }

  /// Returns how many queued messages have failed.
  @discardableResult
  private func end(_ contact: StoredPeer, isTheirDoing: Bool) throws -> Int {
    let undelivered = try database.transaction {
      try table.endContact(contact)
      if isTheirDoing { try EventTable(database).append(.left, peer: contact) }
      return try OutboxTable(database).failAll(for: contact)
    }
    try directory.reload()
    outbox.stopCourier(to: contact.id)
    onEnd()
    return undelivered
  }
}
