import EarshotCore
import EarshotTransport

/// Runs the engine behind one lock. I/O, encryption and waking tasks all happen after the lock is released.
final class Driver: Sendable {
  final class State {
    let engine: Engine
    let router = EventRouter()
    var pumps: [LinkID: LinkPump] = [:]
    var transports: [TransportRunner] = []
    var isStopped: Bool = false
    fileprivate var alarm: (deadline: Instant, action: ScheduledAction)?

    init(engine: Engine) { self.engine = engine }

    func checkRunning() throws(EarshotError) {
      if isStopped { throw EarshotError(.closed, "the node has stopped; make a new one") }
    }
  }

  let scheduler: any Scheduler
  let security: any LinkSecurity
  let executor: LinkExecutor
  private let state: Locked<State>
  private let changed = Signal()

  init(name: DisplayName, serviceType: ServiceType, security: any LinkSecurity, scheduler: any Scheduler) {
    (self.scheduler, self.security) = (scheduler, security)
    executor = LinkExecutor(scheduler: scheduler)
    let engine = Engine(
      key: security.key, relayAddress: RelayAddress(secret: security.secret(for: "earshot relay \(serviceType.name)")),
      name: name, serviceType: serviceType, now: scheduler.now,
      random: SystemRandomNumberGenerator(), hash: security.hash)
    state = Locked(State(engine: engine))
  }

  /// Gives the engine an input, and carries out all that follows from it.
  @discardableResult
  func perform<Value, Failure>(_ input: (State) throws(Failure) -> Value) throws(Failure) -> Value {
    var followUps: [FollowUp] = []
    defer {
      for followUp in followUps { followUp.run() }
      changed.notify()
    }
    return try state.withLock { state throws(Failure) in
      state.engine.advance(to: scheduler.now)
      defer {
        if !state.engine.isIdle || state.alarm == nil {
          for event in state.engine.pollEvents() { handle(event, state) }
          setAlarm(state)
        }
        swap(&followUps, &state.router.followUps)
      }
      return try input(state)
    }
  }

  /// Reads the state under the lock. Unlike `perform`, it does not poll the engine for events.
  func inspect<Value, Failure>(_ look: (State) throws(Failure) -> Value) throws(Failure) -> Value {
    try state.withLock { state throws(Failure) in
      state.engine.advance(to: scheduler.now)
      return try look(state)
    }
  }

  /// Looks after every input until `probe` gives a value; nil after `timeout`. Not for hot paths.
  func wait<Value>(atMost timeout: Duration, for probe: (State) throws -> Value?) async throws -> Value? {
    try await changed.wait(atMost: timeout, on: scheduler) { try inspect(probe) }
  }

  /// Takes over a link that a transport has opened.
  func adopt(_ link: any Link, kind: LinkKind, dialled address: String?) {
    let details = link.details
    let pump = perform { state in
      let id = state.engine.linkOpened(
        kind: kind, address: address ?? details.address, interface: details.interface, wasDialled: address != nil,
        nominalSpeed: details.nominalSpeed)
      let pump = LinkPump(link, id: id, wasDialled: address != nil, driver: self)
      state.pumps[id] = pump
      return pump
    }
    pump.start()
  }

  private func handle(_ event: EngineEvent, _ state: State) {
    let router = state.router
    switch event {
    case .wantsToSend(let id):
      if let pump = state.pumps[id] { router.followUps.append(.flush(pump)) }
    case .close(let id, let closeFrame):
      if let pump = state.pumps.removeValue(forKey: id) { router.later { pump.close(saying: closeFrame) } }
    case .circuitOpened(let id, let leg, let wasDialled):
      let pump = LinkPump(CircuitLink(leg, driver: self), id: id, wasDialled: wasDialled, driver: self)
      state.pumps[id] = pump
      router.later(pump.start)
    case .circuitChanged(let id):
      if let pump = state.pumps[id] { router.followUps.append(.wake(pump)) }
    case .dial(let address):
      guard let runner = state.transports.first(where: { $0.kind.name == address.kind }) else { return }
      router.later { runner.dial(address) }
    case .expectCall(let peer, let kind):
      guard let runner = state.transports.first(where: { $0.kind.name == kind }) else { return }
      router.later { runner.expectCall(from: peer) }
    default: router.route(event, from: self)
    }
  }

  private func setAlarm(_ state: State) {
    guard !state.isStopped, let deadline = state.engine.nextDeadline,
      state.alarm.map({ deadline < $0.deadline }) ?? true
    else { return }
    state.alarm?.action.cancel()
    state.alarm = (deadline, scheduler.schedule(at: deadline) { self.perform { $0.alarm = nil } })
  }
}
