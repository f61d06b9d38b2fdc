import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Who is around: passes the node's news on, searches when asked, and keeps the addresses that are worth keeping.
@MainActor
final class Presence {
  /// A service that has only just started would otherwise always list nobody.
  private static let firstLook: Duration = .milliseconds(300)
  private let node: Node
  private let browser: Browser
  private let events: Events<NodeEvent>
  private let database: Database
  private let table: PeerTable
  private let directory: Directory
  private let hub: EventHub
  private let log: Log
  private let startedAt: Instant = Reactor.shared.now
  private let changed: Signal = Signal()
  private var published: [PeerID: PeerSummary] = [:]
  private var redialling: Set<String> = []

  init(node: Node, browser: Browser, database: Database, directory: Directory, hub: EventHub, log: Log) {
    self.node = node
    self.browser = browser
    events = node.events()
    self.database = database
    table = PeerTable(database)
    self.directory = directory
    self.hub = hub
    self.log = log
  }

  func run() async {
    for await event in events {
      switch event {
      case .peer(let report): note(report)
      case .link(let report):
        let link = LinkSummary(report, peer: report.peer.map { directory.ref($0) })
        log.record(link)
        if link.peer != nil { hub.publish(.link(link)) }
      case .transport(let report):
        log.record(report)
        if report.status.state == .up { redialTypedAddresses() }
      case .notice(let id, let text): hub.notice(id.map { "\(directory.ref($0).label): \(text)" } ?? text)
      }
    }
  }

  func peers(afterSearching duration: Duration) async throws -> [PeerSummary] {
    if duration > .zero {
      redialTypedAddresses()
      try await browser.searchHard { try await Task.sleep(for: duration) }
    }
    if case let rest = startedAt + Self.firstLook - Reactor.shared.now, rest > .zero { try await Task.sleep(for: rest) }
    return peers
  }

  /// Contacts first, then by name.
  var peers: [PeerSummary] {
    let summaries = node.peers.map(directory.summary).filter { $0.isContact || $0.state != PeerState.away.rawValue }
    return summaries.sorted {
      ($0.isContact ? 0 : 1, $0.peer.name.folded, $0.peer.id) < ($1.isContact ? 0 : 1, $1.peer.name.folded, $1.peer.id)
    }
  }

  /// Searches until somebody matches; nil if nobody does in time.
  func find(_ name: String, within timeout: Duration) async throws -> NamedPeer? {
    let query = try PeerQuery(name)
    if let peer = try query.match(among: directory.everyone) { return peer }
    redialTypedAddresses()
    return try await browser.searchHard(for: name) {
      try await changed.wait(atMost: timeout, on: Reactor.shared) { try query.match(among: directory.everyone) }
    }
  }

  func connect(to address: String) async throws -> PeerRef {
    let peer: Peer
    do {
      peer = try await node.connect(to: address)
    } catch let error as EarshotError {
      throw Failure(Failure(error).kind, "\(error); `earshot links` on the other machine shows its addresses")
    }
    try database.transaction { try table.addTypedAddress(address, of: peer.id) }
    return directory.ref(peer.id, calling: peer.name)
  }

  /// Its addresses may have been reported while it was still a stranger.
  func noteNewContact(_ id: PeerID) {
    if let report = node.peers.first(where: { $0.id == id }) { storeAddresses(in: report) }
  }

  private func note(_ report: PeerReport) {
    let summary = directory.summary(of: report)
    if published[report.id] != summary {
      log.record(summary)
      hub.publish(.peer(summary))
    }
    published[report.id] = report.state == .away && !summary.isContact ? nil : summary
    storeAddresses(in: report)
    changed.notify()
  }

  /// A peer that has gone may be reported with none, and the last known ones are then the best guess.
  private func storeAddresses(in report: PeerReport) {
    guard let contact = directory.stored(report.id), contact.isContact || report.state == .connected,
      !report.addresses.isEmpty
    else { return }
    do {
      guard try Set(table.addresses(of: contact)) != Set(report.addresses) else { return }
      try database.transaction { try table.setAddresses(report.addresses, of: contact) }
    } catch {
      log.write("\(error)", .error)
    }
  }

  private func redialTypedAddresses() {
    for (address, id) in (try? table.typedAddresses()) ?? []
    where directory.state(of: id) == .away && redialling.insert(address).inserted {
      Task {
        _ = try? await node.connect(to: address)
        redialling.remove(address)
      }
    }
  }
}
