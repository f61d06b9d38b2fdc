import ChatCore
import ChatPlatform
import Earshot

/// Puts the core, its loop and the library together, and starts and stops them.
@MainActor
final class Service {
  let requests: Requests
  private let advertiser: Advertiser
  private let browser: Browser
  private var readers: [Task<Void, any Error>] = []

  /// `node` is not started yet, and has no transports.
  init(
    node: Node, wiFi: DirectWiFi, cryptography: any Cryptography, sources: [TransportSource], database: Database,
    profile: UserProfile, log: Log
  ) throws {
    (advertiser, browser) = (Advertiser(node), Browser(node))
    let file = SettingsFile(of: profile)
    let core = try ChatCore(
      database: database, id: node.id, settings: file.load(), random: SystemRandomNumberGenerator(),
      cryptography: cryptography
    )
    let loop = try Loop(core: core, node: node, browser: browser, profile: profile, log: log)
    let (referee, door) = (Referee(loop: loop, folder: profile.gameFolder), GuestDoor(loop: loop))
    let desk = GuestDesk(loop: loop, door: door, referee: referee)
    let finder = PeerFinder(loop: loop, node: node, browser: browser)
    requests = Requests(
      loop: loop,
      network: NetworkSettings(loop: loop, advertiser: advertiser, wiFi: wiFi, sources: sources, file: file),
      finder: finder, pipes: Pipes(loop: loop, finder: finder),
      direct: DirectNetworks(loop: loop, finder: finder, wiFi: wiFi), referee: referee, guestDoor: door,
      guestLinks: GuestLinks(loop: loop, door: door, desk: desk, path: profile.guestLinksPath))
  }

  func start() async throws {
    let loop = requests.loop
    try loop.transfers.recover(reportingTo: loop)
    loop.onChange = { [unowned referee = requests.referee, unowned door = requests.guestDoor] in
      referee.judgeSoon()
      door.noteChange()
    }
    loop.feed.alerts.acceptFile = { [unowned loop] id in
      do { try loop.ask(.request(.answerFile(id: id, .accept))) } catch { loop.notice("\(error)", .warning) }
    }
    loop.post(.start)
    requests.referee.judgeSoon()
    readers = SessionName.allCases.map { name in
      Task { try await loop.connections.read(name, into: loop, streams: requests.pipes) }
    }
    readers.append(Task { await requests.finder.read() })
    readers.append(Task { await requests.direct.read() })
    readers.append(Task { await loop.invitations.read(advertiser, into: loop) })
    readers.append(Task { [browser] in try await PowerSaver(loop: loop, browser: browser).run() })
    // The finder follows the node's events instead, and these would wait unread.
    readers.append(Task { for await _ in browser.events {} })
    try await requests.network.apply()
    try browser.start()
    do { try await requests.guestLinks.resume() } catch { loop.log.write("cannot end former guests: \(error)", .error) }
  }

  func stop() async {
    for reader in readers { reader.cancel() }
    requests.loop.stop()
    // The process may end before the transports have.
    _ = try? requests.loop.core.database.checkpoint()
    async let radioIsBack: Void = requests.direct.wiFi.disconnect()
    async let pagesAreDown: Void = requests.guestLinks.stop()
    await requests.loop.connections.node.stop()
    _ = try? requests.loop.core.database.checkpoint()
    _ = await (radioIsBack, pagesAreDown)
  }
}
