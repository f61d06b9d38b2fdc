import Testing

@testable import ChatCore
@testable import EngineSimulation

/// One machine with its disk, the service that runs on it just now, and a person who answers what comes.
final class SimulatedUser {
  let node: SimulatedNode
  let disk: SimulatedDisk
  var settings: Settings
  private(set) var service: SimulatedService?
  private(set) var wasRestored = false
  unowned let network: Simulation
  private let audit: Audit
  private var lastEvent: Int64 = 0
  private var consideredFiles: Set<String> = []

  init(_ name: String, kinds: [LinkKind], on network: Simulation, audit: Audit) throws {
    (self.network, self.audit, node, disk) = (network, audit, try network.add(name, kinds: kinds), try SimulatedDisk())
    settings = Settings(defaultName: name)
    if network.random.chance(0.3) { try settings.set(.accept, to: "all") }
    if network.random.chance(0.5) { try settings.set(.acceptFiles, to: "contacts") }
    audit.trace?("\(name) is \(id)")
    node.app = { [unowned self] in service?.note($0) }
    try start()
  }

  var id: PeerID { node.id }
  var name: String { node.name }
  var core: ChatCore { get throws { try #require(service).core } }
  var directory: Directory? { service?.core.directory }

  /// Nil if the service crashes before it has replied.
  @discardableResult
  func ask(_ input: Input) -> Reply? {
    var reply: Reply?
    network.input(to: node) { _ in reply = service?.post(input) }
    return reply
  }

  /// The service is back at once, but its peers may take a while to notice.
  func crash(restoring: Bool = false) {
    service = nil
    audit.count(restoring ? "restored backups" : "crashes")
    network.after(.zero) { [self] in
      guard service == nil else { return }
      audit.trace?("\(name) (\(id)) starts again\(restoring ? " from a backup" : "")")
      audit.attempt {
        if restoring {
          if try disk.restore() { audit.hasLostMembership = true }
          (wasRestored, lastEvent) = (true, try disk.database.events.latest())
        }
        try network.restart(node, silently: network.random.chance(0.3))
        try start()
      }
    }
  }

  func consider(_ invitation: InvitationSummary) {
    let request: Request =
      network.random.chance(0.9) ? .accept(invitation.address, code: invitation.code) : .decline(invitation.address)
    answer(request)
  }

  func considerAll() {
    for invitation in service.map({ $0.core.rules.incoming.summaries(in: $0.core.directory) }) ?? [] {
      consider(invitation)
    }
  }

  func considerFiles() {
    for file in service?.unfinishedTransfers ?? [] where file.status == .offered && !file.isOutgoing {
      guard consideredFiles.insert(file.id).inserted else { continue }
      answer(.answerFile(id: file.id, network.random.chance(0.85) ? .accept : .decline))
    }
  }

  /// Shows the audit what the step has committed, before any of its effects.
  func noteStep(_ input: Input, _ effects: [Effect]) {
    audit.trace?("\(network.now.nanoseconds / 1000) \(name): \(input) -> \(effects.map(Self.describe))")
    audit.attempt { try audit.note(effects, at: self) }
    guard case .changed? = effects.first else { return }
    audit.attempt {
      while case let events = try disk.database.events.page(after: lastEvent, through: .max), let last = events.last {
        for event in events { audit.note(event, at: self) }
        lastEvent = last.seq
      }
    }
  }

  private static func describe(_ effect: Effect) -> Any {
    guard case .send(let messages, let peer) = effect else { return effect }
    return (send: messages.flatMap(Record.unpack), to: peer)
  }

  private func answer(_ request: Request) {
    network.after(.milliseconds(network.random.int(0...800))) { [weak self] in self?.ask(.request(request)) }
  }

  private func start() throws {
    service = try SimulatedService(of: self)
    network.input(to: node) { _ in service?.start() }
  }
}
