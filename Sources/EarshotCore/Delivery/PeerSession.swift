/// The channels to and from one peer. They outlive any link, and end when either side forgets them.
final class PeerSession {
  static let controlChannel: Int = 0

  /// Random, and paired with one `remote` only, ever.
  let local: UInt64
  /// The peer's number for this session; nil until it has said.
  var remote: UInt64?
  let controlOut: OutgoingChannel
  let controlIn: IncomingChannel

  private let peer: PeerID
  /// In the order of their next turn.
  private var outgoing: [OutgoingChannel]
  private var incoming: [IncomingChannel]
  /// The lower ID numbers its channels odd and the higher even, so that a stream can use one number both ways.
  private var lastNumber: Int
  private var isCircuitsTurn: Bool = false

  init(local: UInt64, peer: PeerID, hasLowerID: Bool) {
    lastNumber = hasLowerID ? -1 : 0
    self.local = local
    self.peer = peer
    let window = Limits.controlWindow
    controlOut = OutgoingChannel(number: Self.controlChannel, peer: peer, session: nil, window: window, credit: window)
    controlIn = IncomingChannel(
      number: Self.controlChannel, peer: peer, session: nil, window: window, messageLimit: Limits.controlMessageBytes,
      credit: window)
    outgoing = [controlOut]
    incoming = [controlIn]
  }

  var bindFrame: Frame { .bind(mine: local, yours: remote ?? 0) }

  func send(_ message: ControlMessage) { controlOut.append(message: message.encoded) }

  func outgoing(_ number: Int) -> OutgoingChannel? { outgoing.first { $0.number == number } }
  func incoming(_ number: Int) -> IncomingChannel? { incoming.first { $0.number == number } }

  func makeNumber() -> Int {
    lastNumber += 2
    return lastNumber
  }

  func isOwn(_ number: Int) -> Bool { (number - lastNumber).isMultiple(of: 2) }

  /// Nothing leaves on it until the receiver, told of it by a control message, grants credit.
  func openOutgoing(_ number: Int, for session: SessionID?, window: Int) -> OutgoingChannel {
    let channel = OutgoingChannel(number: number, peer: peer, session: session, window: window)
    outgoing.append(channel)
    return channel
  }

  /// What has yet to arrive of all that one session has sent.
  func backlog(of session: SessionID) -> Int { outgoing.reduce(0) { $0 + ($1.session == session ? $1.backlog : 0) } }

  func openIncoming(_ number: Int, for session: SessionID?, window: Int) throws(EarshotError) -> IncomingChannel {
    guard incoming(number) == nil else { throw .violation("it opened one channel twice") }
    let channel = IncomingChannel(
      number: number, peer: peer, session: session, window: window, messageLimit: Limits.messageBytes)
    incoming.append(channel)
    return channel
  }

  func close(_ channel: OutgoingChannel, _ error: EarshotError?) {
    if let error { channel.fail(error) }
    outgoing.removeAll { $0 === channel }
  }

  func close(_ channel: IncomingChannel) { incoming.removeAll { $0 === channel } }

  func replayAfterSwitch() {
    for channel in outgoing { channel.rewind() }
    for channel in incoming { channel.repeatCredit() }
  }

  func rewindHedges() { for channel in outgoing { channel.rewindHedge() } }

  var hasSmallBacklog: Bool { outgoing.contains(where: \.hasSmallBacklog) }
  var hasHedges: Bool { outgoing.contains { $0.hedgeable > 0 } }

  func writeHedges(for kind: LinkKind, room: Int, to output: inout ByteWriter) {
    let end = output.bytes.count + min(room, Limits.frameBytes)
    for channel in outgoing {
      while channel.hedgeable > 0, output.bytes.count < end {
        channel.writeHedge(ofAtMost: kind.framePayload, to: &output)
      }
    }
  }

  var largestBacklog: Int { outgoing.reduce(0) { max($0, $1.backlog) } }

  /// What is known to be coming on the channels that only the link holds back.
  var pendingBytes: Int {
    outgoing.reduce(0) { $0 + ($1.sendable > 0 && !$1.isCircuit ? max($1.end, $1.expectedEnd) - $1.acknowledged : 0) }
  }

  /// `room` is how much more the link may have in flight.
  func hasOutput(for kind: LinkKind, room: Int) -> Bool {
    incoming.contains(where: \.hasCreditToSend) || nextChannel(for: kind, room: room) != nil
  }

  func writeOutput(for kind: LinkKind, room: Int, frames: Int, to output: inout ByteWriter) {
    for channel in incoming where channel.hasCreditToSend { channel.writeCredit(to: &output) }
    let (start, share) = (output.bytes.count, frames * kind.framePayload)
    if largestBacklog > kind.framePayload { output.bytes.reserveCapacity(start + share + 256) }
    // Little at a time, so that what is sent meanwhile can go ahead of the rest.
    while case let written = output.bytes.count - start, written < share,
      let index = nextChannel(for: kind, room: room - written)
    {
      outgoing[index].writeFrame(ofAtMost: min(kind.framePayload, share - written), to: &output)
      isCircuitsTurn = !outgoing[index].isCircuit
      outgoing.append(outgoing.remove(at: index))
    }
  }

  /// Channels with little to say go first, and may overdraw a link that a transfer has filled.
  /// Circuits never do. However many they are, they get every second turn beside our own transfers.
  private func nextChannel(for kind: LinkKind, room: Int) -> Int? {
    guard room > -kind.inFlightLimit / 2 else { return nil }
    let small = outgoing.firstIndex { $0.sendable > 0 && $0.backlog <= 4 * kind.framePayload && !$0.isCircuit }
    guard small == nil, room > 0 else { return small }
    return outgoing.firstIndex { $0.sendable > 0 && $0.isCircuit == isCircuitsTurn }
      ?? outgoing.firstIndex { $0.sendable > 0 }
  }
}
