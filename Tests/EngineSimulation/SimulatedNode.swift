import EarshotCore

/// One engine, with a stand-in for the app that records what it is told.
final class SimulatedNode {
  static let session: SessionID = 7

  let name: String
  let key: PeerKey
  var engine: Engine
  var kinds: [LinkKind]
  var ends: [LinkID: SimulatedEnd] = [:]
  var circuits: [LinkID: SimulatedCircuit] = [:]
  /// Takes effect at the next restart.
  lazy var relayAddress = RelayAddress(secret: key.bytes)
  var radio: SimulatedRadio?
  var alarm: Instant?
  var incarnation = 0

  /// Takes the place of the stand-in.
  var app: ((EngineEvent) -> Void)?
  var acceptsInvitations = true
  var confirmsCodes = true
  var reads = true
  var answersCircuits = true
  var invitations: [(token: Int, peer: Peer, context: [UInt8])] = []
  var codes: [String] = []
  var outcomes: [InvitationOutcome] = []
  var changes: [String] = []
  var listed: Set<String> = []
  var messages: [(from: String, bytes: [UInt8], via: String, at: Instant)] = []
  var streams: [StreamChannel] = []
  var streamWakeUps = 0
  var datagrams: [[UInt8]] = []
  var activations: [String] = []
  var keysSeenInCircuits: Set<PeerID> = []
  var dials: [LinkAddress] = []
  var unread: [(channel: IncomingChannel, from: Peer, via: LinkKind)] = []
  var invitee: [Int: PeerID] = [:]

  init(name: String, key: PeerKey, kinds: [LinkKind], engine: Engine) {
    (self.name, self.key, self.kinds, self.engine) = (name, key, kinds, engine)
  }

  var id: PeerID { key.id }
  var peer: Peer { Peer(id: id, name: engine.settings.name) }
  var links: [LinkReport] { engine.linkReports.map(\.report) }
  var activeKind: String? { links.first { $0.state == .active }?.kind.name }
  var numbers: [Int] { messages.map { $0.bytes.prefix(4).reduce(0) { $0 << 8 | Int($1) } } }

  func state(of other: SimulatedNode) -> PeerState? { engine.peerReports.first { $0.id == other.id }?.state }

  func channel(to other: SimulatedNode) -> OutgoingChannel? { engine.channel(to: other.id, in: Self.session) }

  func invite(_ other: SimulatedNode, context: [UInt8] = [], timeout: Duration = .seconds(30)) throws {
    let token = try engine.invite(
      other.id, to: Self.session, context: context, timeout: timeout, remembers: false)
    if let token { invitee[token] = other.id }
  }

  /// Returns where the message ends; nil if it was not taken.
  @discardableResult
  func send(number: Int, size: Int = 20, to other: SimulatedNode) -> Int? {
    let bytes = (0..<4).map { UInt8(truncatingIfNeeded: number >> (24 - 8 * $0)) }
    let padding = [UInt8](repeating: UInt8(truncatingIfNeeded: number), count: max(0, size - 4))
    return channel(to: other).flatMap { try? engine.send(bytes + padding, on: $0) }
  }

  func note(_ event: EngineEvent) {
    switch event {
    case .found(let peer, _): listed.insert(peer.name.text)
    case .lost(let peer): listed.remove(peer.name.text)
    case .link(let report) where report.state == .active: activations.append(report.kind.name)
    case .invitation(let token, let peer, _, let context, let code):
      invitations.append((token, peer, context))
      codes.append(code)
      if acceptsInvitations {
        _ = engine.accept(token: token, from: peer.id, into: Self.session, remembers: false)
      }
    case .invitationCode(let token, _, _, let code):
      codes.append(code)
      if confirmsCodes, let peer = invitee[token] { engine.confirm(token: token, with: peer) }
    case .invitationEnded(_, let outcome): outcomes.append(outcome)
    case .membership(_, .connected): changes.append("connected")
    case .membership(_, .reconnecting): changes.append("reconnecting")
    case .membership(_, .resumed): changes.append("resumed")
    case .membership(_, .notConnected(_, let reason)): changes.append("\(reason)")
    case .readable(let channel, let peer, let kind): unread.append((channel, peer, kind))
    case .introduced(let session, let introduction, let id): try? engine.admit(introduction, as: id, to: session)
    case .stream(let stream, _, _): streams.append(stream)
    case .streamChanged: streamWakeUps += 1
    case .datagram(_, let bytes, _, _): datagrams.append(bytes)
    case .expectCall(let peer, let kind): engine.readyForCall(from: peer, kind: kind)
    default: break
    }
  }

  func readAll(now: Instant) {
    for (channel, peer, kind) in unread {
      while let bytes = engine.read(channel, endingBy: channel.received) {
        messages.append((peer.name.text, bytes, kind.name, now))
      }
    }
    unread = []
  }
}
