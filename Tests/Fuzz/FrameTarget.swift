import EarshotCore

extension FuzzTarget {
  /// A whole engine, facing a peer that has finished TLS. The input is a script of `Step`s.
  static let frames: FuzzTarget = FuzzTarget("frames", samples: Victim.samples) { input in
    var script = ByteReader(input)
    guard let flags = try? script.byte(), let victim = try? Victim(isMember: flags & 1 == 1) else { return }
    while let step = try? script.byte(), let bytes = try? script.blob() {
      victim.take(Step(rawValue: step % 7) ?? .raw, bytes)
    }
  }
}

/// All but `raw` supply the framing that mutation would hardly ever get right.
private enum Step: UInt8 {
  case raw, frame, control, message, wait, newLink, invitation
}

/// An engine whose app accepts and reads everything.
private final class Victim {
  private struct Counter: RandomNumberGenerator {
    var state: UInt64 = 1

    mutating func next() -> UInt64 {
      state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return state
    }
  }

  private static let session: SessionID = 7
  private static let kind: LinkKind = LinkKind(name: "tcp", title: "Wi-Fi", medium: .wifi, rank: 10)
  private static let (own, other): (PeerKey, PeerKey) = (key(1), key(2))
  /// Every hash is this, so that any nonce fits it as a commitment.
  private static let digest: [UInt8] = [UInt8](repeating: 9, count: 32)
  private static let address: RelayAddress = RelayAddress(route: 5, token: 6)
  private static let messageChannel: Int = 2

  static let samples: [[UInt8]] = {
    func script(_ flags: UInt8, _ steps: [(Step, [UInt8])]) -> [UInt8] {
      var writer = ByteWriter([flags])
      // The name "b", discovery info, no preference, one kind of link and one address.
      let profile: [UInt8] = [1, 1, 98, 1, 1, 1, 107, 1, 118, 0, 1, 3, 116, 99, 112, 1, 3, 116, 99, 112, 1, 97]
      for (step, bytes) in [(Step.control, profile)] + steps {
        writer.byte(step.rawValue)
        writer.blob(bytes)
      }
      return writer.bytes
    }
    func control(_ messages: ControlMessage...) -> [(Step, [UInt8])] { messages.map { (.control, $0.encoded) } }
    let joining = control(.join(to: session, from: session, channel: messageChannel)) + [(.message, [2, 104, 105])]
    let invitation = control(
      .invite(round: 1, session: session, commitment: digest, timeout: .seconds(30), context: [1]),
      .reveal(round: 1, nonce: digest))
    let stream = control(
      .openStream(to: session, channel: 4, StreamLabel(purpose: .stream, name: "s")),
      .finishStream(channel: 4, offset: 0), .streamArrived(channel: 4),
      .resetStream(channel: 4, isRefusal: true, reason: "no"))
    let group = control(.members(to: session, [own.id]), .expectCall(kind: "tcp"), .readyForCall(kind: "tcp"))
    let introduction: [UInt8] = [12, 7] + digest + [1, 99, 7, 0]
    let path = CircuitPath(relays: [8], window: 4096)
    let relaying = control(
      .relay(.routes([.init(route: 9, hops: 1)])), .relay(.open(channel: 4, target: address, isDetour: false, path)),
      .relay(.open(channel: 6, target: RelayAddress(route: 9, token: 0), isDetour: true, path)))
    let calling = control(.relay(.ready(channel: 3, path)), .relay(.close(channel: 4)))
    var offer = DirectOffer()
    (offer.isWanted, offer.isWilling, offer.networkID) = (true, true, [0, 0, 0, 0, 0, 1])
    offer.network = DirectNetwork(id: [0, 0, 0, 0, 0, 1], key: digest, channel: 6)
    let direct = control(
      .direct(.offer(offer, isOpening: true)), .direct(.inUse), .direct(.openNetwork(true)), .direct(.end(.declined)))
    return [
      script(1, joining + direct),
      script(1, joining + relaying + [(.wait, [0]), (.frame, [5, 4, 0, 1, 4]), (.frame, [7, 4, 99])] + calling),
      script(0, invitation + joining + control(.leave(to: session, from: session))),
      script(
        0, [(.invitation, [])] + control(.challenge(round: 1, nonce: digest), .accept(round: 1, session: session))),
      script(
        1, joining + stream + [(.frame, [7, 1, 100]), (.frame, [6, 1, 1]), (.frame, [9, 2, 1]), (.frame, [3, 9])]),
      script(
        1, joining + group + [(.control, introduction), (.wait, [200]), (.newLink, []), (.raw, [1, 4, 2, 8, 1])]),
    ]
  }()

  private let engine: Engine
  private var link: LinkID?
  private var circuits: [LinkID: CircuitLeg] = [:]
  private var sent: [Int: Int] = [:]
  private var sessionNumber: UInt64 = 0
  private var now: Instant = Instant(nanoseconds: 0)

  init(isMember: Bool) throws {
    engine = Engine(
      key: Self.own, relayAddress: Self.address, name: try DisplayName("a"), serviceType: try ServiceType("fuzz"),
      now: now, random: Counter(),
      hash: { _ in Self.digest })
    (engine.settings.discoveryInfo, engine.settings.isBrowsing) = ([:], true)
    engine.settings.directWiFi = .auto
    engine.setGroup(true, Self.session)
    engine.update(LocalTransport(kind: Self.kind, isUp: true, addresses: ["here"]))
    if isMember {
      engine.remember(Peer(id: Self.other.id, name: try DisplayName("b")), in: Self.session, addresses: [])
      // Somebody to call through the peer, once that announces the route.
      engine.remember(
        Peer(id: Self.key(3).id, name: try DisplayName("c")), in: Self.session,
        addresses: [RelayAddress(route: 9, token: 0).linkAddress])
    }
    take(.newLink, [])
  }

  private static func key(_ byte: UInt8) -> PeerKey {
    let bytes = [UInt8](repeating: byte, count: 32)
    return PeerKey(bytes: bytes, id: PeerID(digest: bytes))
  }

  func take(_ step: Step, _ bytes: [UInt8]) {
    var (wire, prefixed) = (ByteWriter(), ByteWriter())
    prefixed.blob(bytes)
    func write(_ data: [UInt8], on channel: Int) {
      Frame.data(channel: channel, offset: sent[channel, default: 0], bytes: data[...]).write(to: &wire)
      sent[channel, default: 0] += data.count
    }
    switch step {
    case .raw: wire.raw(bytes)
    case .frame: wire = prefixed
    case .control: write(prefixed.bytes, on: 0)
    case .message: write(bytes, on: Self.messageChannel)
    case .wait:
      now = now + .milliseconds(250 * Int(bytes.first ?? 0))
      engine.advance(to: now)
    case .invitation:
      _ = try? engine.invite(
        Self.other.id, to: Self.session, context: [], timeout: .seconds(30), remembers: false)
    case .newLink:
      let link = engine.linkOpened(
        kind: Self.kind, address: "there", interface: "eth0", wasDialled: false, nominalSpeed: 100)
      engine.linkSecured(link, key: Self.other)
      self.link = link
      settle()
      Frame.hello(oldestVersion: 1, newestVersion: 1, features: 3, serviceType: "fuzz").write(to: &wire)
      Frame.bind(mine: 1, yours: sessionNumber).write(to: &wire)
    }
    if let link { engine.receive(wire.bytes, on: link) }
    settle()
  }

  private func settle() {
    for _ in 0..<10_000 {
      let events = engine.pollEvents()
      events.forEach(carryOut)
      guard events.isEmpty else { continue }
      return precondition(engine.nextDeadline.map { $0 > now } ?? true, "the driver would spin")
    }
    preconditionFailure("the engine does not settle")
  }

  private func carryOut(_ event: EngineEvent) {
    switch event {
    case .circuitOpened(let link, let leg, _):
      circuits[link] = leg
      engine.linkSecured(link, key: Self.key(3))
    case .circuitChanged(let link):
      guard let leg = circuits[link] else { return }
      do { engine.receive(Array(try engine.read(atMost: .max, from: leg)), on: link) } catch {
        engine.linkEnded(link, error)
      }
    case .close(let link, _): if let leg = circuits.removeValue(forKey: link) { engine.close(leg, discarding: false) }
    case .wantsToSend(let link):
      var output = ByteWriter()
      engine.pollOutput(for: link, into: &output)
      if let leg = circuits[link] { return _ = try? engine.write(output.bytes[...], to: leg) }
      var frames = ByteReader(output.bytes)
      while !frames.isAtEnd {
        guard let frame = try? Frame(decoding: frames.blob()[...]) else { preconditionFailure("it wrote junk") }
        if case .bind(let mine, _) = frame { sessionNumber = mine }
      }
    case .invitation(let token, let peer, _, _, _):
      _ = engine.accept(token: token, from: peer.id, into: Self.session, remembers: false)
    case .direct(.survey): engine.radioSurveyed(.success(.init(interface: "wlan0", canHost: true, connection: nil)))
    case .direct(.order(let order?)): engine.radioIsUp(token: order.token)
    case .invitationCode(let token, _, _, _): engine.confirm(token: token, with: Self.other.id)
    case .introduced(let session, let introduction, let id): try? engine.admit(introduction, as: id, to: session)
    case .readable(let channel, let peer, _):
      while let message = engine.read(channel, endingBy: channel.received) {
        _ = try? engine.channel(to: peer.id, in: Self.session).map { try engine.send(message, on: $0) }
      }
    default: break
    }
  }
}
