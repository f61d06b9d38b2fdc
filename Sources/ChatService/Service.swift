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
  private let outbox: Outbox
  private let loops: [@MainActor @Sendable () async -> Void]
  private var tasks: [Task<Void, Never>] = []

  /// `node` is not started yet, and has no transports.
  init(node: Node, sources: [TransportSource], database: Database, settings: SettingsFile, log: Log) throws {
    let session = Session(node, name: "contacts", shape: .separate)
    let advertiser = Advertiser(node)
    browser = Browser(node)
    let directory = try Directory(node: node, database: database)
    hub = try EventHub(database: database, directory: directory, log: log)
    network = try NetworkSettings(node: node, advertiser: advertiser, sources: sources, file: settings, hub: hub)
    log.threshold = { [weak network] in network?.settings.logLevel ?? .info }
    outbox = Outbox(session: session, database: database, directory: directory, log: log)
    let receipts = Receipts(session: session)
    let contacts = try Contacts(
      session: session, database: database, directory: directory, outbox: outbox, receipts: receipts, hub: hub)
    let presence = Presence(node: node, browser: browser, database: database, directory: directory, hub: hub, log: log)
    let inviter = Inviter(
      browser: browser, session: session, directory: directory, contacts: contacts, presence: presence)
    let invitations = InvitationDesk(
      advertiser: advertiser, session: session, directory: directory, contacts: contacts, network: network,
      presence: presence, hub: hub)
    let files = try FileDesk(session: session, database: database, directory: directory, network: network, hub: hub)
    let pipes = PipeDesk(session: session, directory: directory)
    contacts.onEnd = { files.review() }
    let inbox = Inbox(
      database: database, directory: directory, outbox: outbox, receipts: receipts, files: files, hub: hub)
    let reader = SessionReader(
      session: session, directory: directory, contacts: contacts, inviter: inviter, inbox: inbox, outbox: outbox,
      receipts: receipts, files: files, pipes: pipes, hub: hub)
    router = RequestRouter(
      network: network, presence: presence, links: LinkInspector(node: node, network: network, directory: directory),
      inviter: inviter, invitations: invitations, contacts: contacts, outbox: outbox, files: files, pipes: pipes,
      hub: hub)
    loops = [{ await reader.run() }, { await presence.run() }, { await invitations.run() }]
    self.node = node
    self.database = database
  }

  func start() async throws {
    tasks = loops.map { loop in Task { await loop() } }
    try await network.apply()
    try browser.start()
    node.start()
  }

  func stop() async {
    for task in tasks { task.cancel() }
    outbox.stopAll()
    // The process may end before the transports have.
    try? database.checkpoint()
    await node.stop()
    try? database.checkpoint()
  }
}
