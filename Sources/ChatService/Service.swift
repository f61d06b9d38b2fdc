import ChatControl
import ChatStore
import Earshot

/// Wires the service's parts together, and does nothing else.
///
/// They all run on the main actor, which is outside the concurrency pool and so may block in SQLite.
@MainActor
final class Service {
  let router: RequestRouter
  let network: NetworkSettings
  let hub: EventHub
  private let node: Node
  private let database: Database
  private let browser: Browser
  private let couriers: Couriers
  private let loops: [@MainActor @Sendable () async -> Void]
  private var tasks: [Task<Void, Never>] = []

  /// `node` is not started yet, and has no transports.
  init(node: Node, sources: [TransportSource], database: Database, profile: UserProfile, log: Log) throws {
    let (sessions, advertiser, browser) = (Sessions(on: node), Advertiser(node), Browser(node))
    let directory = try Directory(node: node, database: database)
    let images = CardImages(folder: profile.imageFolder, directory: directory)
    let hub = try EventHub(database: database, directory: directory, images: images, log: log)
    network = try NetworkSettings(
      node: node, advertiser: advertiser, sources: sources, file: SettingsFile(of: profile), hub: hub)
    log.threshold = { [weak network] in network?.settings.logLevel ?? .info }
    hub.onNews = Notifier(hub: hub, network: network, directory: directory).note

    couriers = Couriers(node: node, sessions: sessions, database: database, directory: directory, log: log)
    let outbox = Outbox(database: database, directory: directory, couriers: couriers, hub: hub)
    let deliveries = DeliveryWatch(table: OutboxTable(database), couriers: couriers, directory: directory)
    let receipts = Receipts(sessions: sessions)

    let contacts = try Contacts(
      node: node, session: sessions.contacts, database: database, directory: directory, deliveries: deliveries,
      receipts: receipts, hub: hub)
    let presence = Presence(node: node, browser: browser, database: database, directory: directory, hub: hub, log: log)
    let inviter = Inviter(
      browser: browser, session: sessions.contacts, directory: directory, contacts: contacts, presence: presence)
    let roommates = try Roommates(
      node: node, sessions: sessions, database: database, directory: directory, receipts: receipts)
    let rooms = RoomDesk(
      database: database, directory: directory, outbox: outbox, roommates: roommates, network: network, hub: hub)
    let invitations = InvitationDesk(
      advertiser: advertiser, sessions: sessions, directory: directory, contacts: contacts, rooms: rooms,
      network: network, presence: presence, hub: hub)

    let files = try FileDesk(sessions: sessions, database: database, directory: directory, network: network, hub: hub)
    let pipes = PipeDesk(session: sessions.contacts, directory: directory)
    rooms.onDeparture = files.review
    contacts.onChange = {
      files.review()
      try? roommates.reconcile()
    }

    let inbox = Inbox(
      database: database, directory: directory, couriers: couriers, receipts: receipts, files: files, rooms: rooms,
      hub: hub)
    let reader = SessionReader(
      sessions: sessions, directory: directory, contacts: contacts, inviter: inviter, inbox: inbox, couriers: couriers,
      files: files, pipes: pipes, roommates: roommates, rooms: rooms, hub: hub)
    router = RequestRouter(
      directory: directory, network: network, presence: presence,
      links: LinkInspector(node: node, network: network, directory: directory), inviter: inviter,
      invitations: invitations, contacts: contacts,
      conversations: Conversations(
        database: database, directory: directory, contacts: contacts, rooms: rooms, images: images, hub: hub),
      rooms: rooms,
      roomInviter: RoomInviter(
        browser: browser, sessions: sessions, directory: directory, presence: presence, roommates: roommates,
        rooms: rooms, deliveries: deliveries, hub: hub), outbox: outbox, deliveries: deliveries,
      cards: CardDesk(database: database, directory: directory, outbox: outbox, images: images, hub: hub), files: files,
      pipes: pipes, hub: hub)
    loops = [
      { await reader.run(on: sessions.contacts) }, { await reader.run(on: sessions.rooms) }, { await presence.run() },
      { await invitations.run() },
      // Presence follows the node's events instead, and these would wait unread.
      { for await _ in browser.events {} },
    ]
    (self.node, self.database, self.browser, self.hub) = (node, database, browser, hub)
  }

  func start() async throws {
    tasks = loops.map { loop in Task { await loop() } }
    try await network.apply()
    try browser.start()
    node.start()
  }

  func stop() async {
    for task in tasks { task.cancel() }
    couriers.stopAll()
    // The process may end before the transports have.
    try? database.checkpoint()
    await node.stop()
    try? database.checkpoint()
  }
}
