import EarshotCore
import EarshotTransport

/// Connects one transport, and its discovery, to the engine.
final class TransportRunner: Sendable {
  private struct State {
    var status = TransportStatus.starting("starting")
    var impairment: String?
    var dials: [LinkAddress: Task<Void, Never>] = [:]
    var expectedCallers: Set<PeerID> = []
    var isStopped: Bool = false
  }

  let transport: any Transport
  let kind: LinkKind
  private let discovery: (any Discovery)?
  private let driver: Driver
  private let state = Locked(State())

  init(_ transport: any Transport, driver: Driver) {
    (self.transport, self.driver) = (transport, driver)
    (kind, discovery) = (transport.kind, transport.kind.fault == nil ? transport.discovery : nil)
  }

  var report: TransportReport {
    state.withLock { state in
      var status = state.status
      let isCut = status.addresses.contains { $0.utf8.count > Limits.addressBytes }
      let cut = isCut ? "peers are not told of an address of more than \(Limits.addressBytes) bytes" : nil
      for lack in [state.impairment, cut].compactMap(\.self) where status.state == .up {
        status.reason = status.reason.map { "\($0); \(lack)" } ?? lack
      }
      return TransportReport(kind: kind, status: status)
    }
  }

  func start(as beacon: Beacon) {
    if let fault = kind.fault { return publish { $0.status = TransportStatus(.unavailable, reason: fault.message) } }
    publish { _ in }
    transport.start(as: beacon) { event in
      switch event {
      case .status(let status): self.publish { $0.status = status }
      case .accepted(let link): self.adopt(link, dialled: nil)
      case .notice(let text): self.driver.perform { $0.router.publish(.notice(nil, text), about: text) }
      }
    }
    discovery?.start(as: beacon) { event in
      switch event {
      case .sighted(let sighting): self.tell { $0.sighted(sighting, kind: self.kind.name) }
      case .lost(let text): self.tell { $0.lostSight(of: LinkAddress(kind: self.kind.name, text: text)) }
      case .impaired(let reason): self.publish { $0.impairment = reason }
      }
    }
  }

  func update(_ presence: Presence) { discovery?.update(presence) }

  func dial(_ address: LinkAddress) {
    let isLate = Promise<Void>()
    let task = Task {
      do throws(EarshotError) {
        adopt(try await transport.dial(address.text), dialled: address.text)
      } catch {
        let timeout = EarshotError(.unreachable, "\(address.text.printable) does not answer")
        tell { $0.dialFailed(address, isLate.current == nil ? error : timeout) }
      }
    }
    state.withLock { $0.dials[address] = task }
    driver.scheduler.schedule(after: kind.dialTimeout) {
      isLate.fulfil(())
      task.cancel()
      self.state.withLock { if $0.dials[address] == task { $0.dials[address] = nil } }
    }
  }

  func expectCall(from peer: PeerID) {
    guard state.withLock({ $0.expectedCallers.insert(peer).inserted }) else { return }
    Task {
      await transport.expectCall()
      _ = state.withLock { $0.expectedCallers.remove(peer) }
      tell { $0.readyForCall(from: peer, kind: kind.name) }
    }
  }

  /// From here on nothing that the transport reports reaches the engine.
  /// Returns what cancels its dials, to be called with no lock held.
  func detach() -> () -> Void {
    let dials = state.withLock { state in
      state.isStopped = true
      return state.dials.values
    }
    return { for dial in dials { dial.cancel() } }
  }

  func stop() async {
    guard kind.fault == nil else { return }
    await discovery?.stop()
    await transport.stop()
  }

  private var isStopped: Bool { state.withLock { $0.isStopped } }

  private func tell(_ input: (Engine) -> Void) { driver.perform { if !isStopped { input($0.engine) } } }

  private func adopt(_ link: any Link, dialled address: String?) {
    if isStopped { link.close() } else { driver.adopt(link, kind: kind, dialled: address) }
  }

  private func publish(_ change: (inout State) -> Void) {
    driver.perform { shared in
      guard !isStopped else { return }
      let before = report
      state.withLock(change)
      let after = report
      var local = LocalTransport(
        kind: kind, isUp: after.status.state == .up, addresses: after.status.addresses, objection: transport.objection)
      local.hasSeveralNetworks = after.status.hasSeveralNetworks
      if kind.fault == nil { shared.engine.update(local) }
      if after != before { shared.router.publish(.transport(after), about: kind.name) }
    }
  }
}
