import EarshotCore

/// Several engines on links in memory, under a clock that jumps from one thing to the next.
final class Simulation {
  var now = Instant(nanoseconds: 0)
  var random: SeededRandom
  let wifi = SimulatedMedium(.fast)
  let bluetooth = SimulatedMedium(.slow)
  var nodes: [SimulatedNode] = []
  var formsGroups = false
  /// Pairs of names between which nothing gets through, on any medium.
  var apart: Set<Set<String>> = []
  private var timers = TimerQueue<() -> Void>()
  /// Closed ends still deliver what they wrote.
  private var allEnds: [SimulatedEnd] = []

  init(seed: Int = 1) { random = SeededRandom(seed) }

  func add(_ name: String, kinds: [LinkKind] = [.fast, .slow], serviceType: String = "test") throws -> SimulatedNode {
    let bytes = random.bytes(32)
    let key = PeerKey(bytes: bytes, id: PeerID(digest: SeededRandom.hash(bytes)))
    let node = SimulatedNode(
      name: name, key: key, kinds: kinds, engine: try makeEngine(name, key, RelayAddress(secret: bytes), serviceType))
    nodes.append(node)
    boot(node)
    return node
  }

  /// Two nodes in one session, with a link of each kind.
  func connectedPair(kinds: [LinkKind] = [.fast, .slow]) throws -> (SimulatedNode, SimulatedNode) {
    let (ada, bob) = (try add("ada", kinds: kinds), try add("bob", kinds: kinds))
    try ada.invite(bob)
    run(for: .seconds(6))
    (ada.activations, bob.activations) = ([], [])
    return (ada, bob)
  }

  /// As `kill -9` and a new start. With `silently`, the links do not even close, as after a power cut.
  func restart(_ node: SimulatedNode, silently: Bool = false) throws {
    for end in node.ends.values.sorted(by: { $0.id < $1.id }) {
      end.isClosed = true
      if !silently { transmit(nil, from: end) }
    }
    (node.ends, node.circuits, node.unread, node.alarm) = ([:], [:], [], nil)
    node.incarnation += 1
    node.radio?.leave()
    node.engine = try makeEngine(node.name, node.key, node.relayAddress, "test")
    boot(node)
  }

  /// Breaks the medium's links. A random part of what was on its way still arrives.
  func cut(_ medium: SimulatedMedium) {
    for end in allEnds where end.medium === medium && !end.isClosed {
      let bytes = end.inTransit.flatMap { $0.bytes ?? [] }
      end.inTransit = []
      transmit(Array(bytes.prefix(random.int(0...bytes.count))), from: end)
      transmit(nil, from: end)
      end.isClosed = true
    }
  }

  func mute(_ medium: SimulatedMedium, _ names: Set<String>) {
    medium.muted = names
    for end in allEnds where end.medium === medium { after(.zero) { self.deliver(from: end) } }
  }

  func setRange(_ pair: Set<String>, _ isInRange: Bool) {
    guard isInRange else { return _ = apart.insert(pair) }
    apart.remove(pair)
    for node in nodes where pair.contains(node.name) { advertise(node) }
    for end in allEnds where pair.contains(end.node.name) { after(.zero) { self.deliver(from: end) } }
  }

  func silence(_ medium: SimulatedMedium) { mute(medium, Set(nodes.map(\.name))) }

  /// Writes bytes on a node's links as if its engine had.
  func inject(_ bytes: [UInt8], from node: SimulatedNode, on medium: SimulatedMedium) {
    for end in node.ends.values where end.medium === medium { transmit(bytes, from: end) }
  }

  func advertise(_ node: SimulatedNode) {
    for other in nodes where other !== node && !apart.contains([node.name, other.name]) {
      for (seen, seer) in [(node, other), (other, node)] {
        for kind in seen.kinds where medium(kind.name).carriesAdverts && seen.engine.settings.discoveryInfo != nil {
          let sighting = Sighting(address: seen.name, idPrefix: kind == .fast ? seen.id.bytes : [])
          seer.engine.sighted(sighting, kind: kind.name)
        }
      }
    }
  }

  func run(for duration: Duration) {
    let end = now + duration
    for node in nodes { settle(node) }
    while let due = timers.nextDeadline, due <= end {
      now = max(now, due)
      timers.popDue(at: now)?()
    }
    now = end
    for node in nodes { node.engine.advance(to: now) }
    allEnds.removeAll { $0.isClosed && $0.inTransit.isEmpty && $0.other?.isClosed != false }
  }

  /// Lets go of what waits, which holds on to this object.
  func end() { timers = TimerQueue() }

  private func makeEngine(_ name: String, _ key: PeerKey, _ address: RelayAddress, _ serviceType: String) throws
    -> Engine
  {
    Engine(
      key: key, relayAddress: address, name: try DisplayName(name), serviceType: try ServiceType(serviceType), now: now,
      random: SeededRandom(random.int(0...Int.max)), hash: SeededRandom.hash)
  }

  private func boot(_ node: SimulatedNode) {
    node.engine.settings.discoveryInfo = [:]
    node.engine.settings.isBrowsing = true
    if node.radio != nil { node.engine.settings.directWiFi = .auto }
    node.engine.setGroup(formsGroups, SimulatedNode.session)
    for kind in node.kinds { node.engine.update(LocalTransport(kind: kind, isUp: true, addresses: [node.name])) }
    advertise(node)
  }

  private func medium(_ kind: String) -> SimulatedMedium { kind == wifi.kind.name ? wifi : bluetooth }

  func after(_ delay: Duration, _ action: @escaping () -> Void) { timers.insert(action, at: now + delay) }

  func input(to node: SimulatedNode, _ change: (Engine) -> Void) {
    node.engine.advance(to: now)
    change(node.engine)
    settle(node)
  }

  private func settle(_ node: SimulatedNode) {
    node.engine.advance(to: now)
    while true {
      if node.reads { node.readAll(now: now) }
      let events = node.engine.pollEvents()
      if events.isEmpty { break }
      for event in events { carryOut(event, for: node) }
    }
    guard let deadline = node.engine.nextDeadline, node.alarm.map({ deadline < $0 }) ?? true else { return }
    node.alarm = deadline
    after(deadline - now) {
      guard node.alarm == deadline else { return }
      node.alarm = nil
      self.settle(node)
    }
  }

  private func carryOut(_ event: EngineEvent, for node: SimulatedNode) {
    switch event {
    case .dial(let address): dial(address, from: node)
    case .circuitOpened(let id, let leg, let wasDialled):
      guard node.answersCircuits else { return }
      node.circuits[id] = SimulatedCircuit(id, leg, wasDialled: wasDialled, of: node)
      carryOut(.circuitChanged(id), for: node)
    case .circuitChanged(let id): if let key = node.circuits[id]?.pump() { node.keysSeenInCircuits.insert(key) }
    case .wantsToSend(let id) where node.circuits[id] != nil: carryOut(.circuitChanged(id), for: node)
    case .wantsToSend(let id):
      var output = ByteWriter()
      node.engine.pollOutput(for: id, into: &output)
      if let end = node.ends[id], !end.isClosed { transmit(output.bytes, from: end) }
    case .close(let id, let closeFrame):
      node.circuits.removeValue(forKey: id)?.close(saying: closeFrame)
      guard let end = node.ends.removeValue(forKey: id), !end.isClosed else { return }
      transmit(closeFrame, from: end)
      transmit(nil, from: end)
      end.isClosed = true
    case .direct(let event): node.radio?.carryOut(event, for: node, in: self)
    default: (node.app ?? node.note)(event)
    }
  }

  private func dial(_ address: LinkAddress, from node: SimulatedNode) {
    let (medium, incarnation) = (medium(address.kind), node.incarnation)
    node.dials.append(address)
    let target = nodes.first { $0.name == address.text && $0.kinds.contains(medium.kind) }
    guard let target, medium.muted.isDisjoint(with: [node.name, target.name]), !medium.firewalled.contains(target.name),
      !apart.contains([node.name, target.name]), medium !== wifi || sharesWiFi(node, target)
    else {
      return after(medium.kind.dialTimeout) {
        guard node.incarnation == incarnation else { return }
        self.input(to: node) { $0.dialFailed(address, EarshotError(.unreachable, "no answer")) }
      }
    }
    after(medium.latency * 4) {
      if node.incarnation == incarnation { self.connect(node, to: target, on: medium) }
    }
  }

  private func connect(_ caller: SimulatedNode, to callee: SimulatedNode, on medium: SimulatedMedium) {
    let callersAddress = medium === wifi ? "\(caller.name):\(random.int(1...60000))" : caller.name
    let ends = [(caller, callee.name, callee), (callee, callersAddress, caller)].map { node, address, far in
      node.engine.advance(to: now)
      let id = node.engine.linkOpened(
        kind: medium.kind, address: address,
        interface: medium === wifi && node.radio != nil ? SimulatedRadio.interface : nil, wasDialled: node === caller)
      let end = SimulatedEnd(node: node, medium: medium, id: id)
      node.ends[id] = end
      node.engine.linkSecured(id, key: far.key)
      return end
    }
    (ends[0].other, ends[1].other) = (ends[1], ends[0])
    allEnds += ends
    for end in ends { settle(end.node) }
  }

  private func transmit(_ bytes: [UInt8]?, from end: SimulatedEnd) {
    if bytes?.isEmpty == true { return }
    let medium = end.medium
    end.busyUntil = max(end.busyUntil, now) + .nanoseconds((bytes?.count ?? 0) * 1_000_000_000 / medium.bytesPerSecond)
    var due = end.busyUntil + medium.latency + .milliseconds(random.int(0...medium.jitterMilliseconds))
    if random.chance(medium.loss) { due = due + .milliseconds(200 + medium.jitterMilliseconds) }
    due = max(due, end.inTransit.last?.due ?? due)
    end.inTransit.append((due, bytes))
    after(due - now) { self.deliver(from: end) }
  }

  private func deliver(from end: SimulatedEnd) {
    if !apart.isEmpty, let other = end.other, apart.contains([end.node.name, other.node.name]) { return }
    if end.medium === wifi, let other = end.other, !sharesWiFi(end.node, other.node) { return }
    while let first = end.inTransit.first, first.due <= now, !end.medium.muted.contains(end.node.name) {
      end.inTransit.removeFirst()
      guard let other = end.other, other.node.ends[other.id] === other else { continue }
      guard let bytes = first.bytes else {
        input(to: other.node) { $0.linkEnded(other.id, EarshotError(.closed, "the link ended")) }
        continue
      }
      let split = random.int(0...bytes.count)
      for part in [bytes[..<split], bytes[split...]] where !part.isEmpty {
        input(to: other.node) { $0.receive(Array(part), on: other.id) }
      }
    }
  }
}
