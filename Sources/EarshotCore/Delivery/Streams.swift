/// The open streams to and from one peer.
final class Streams {
  private let world: World
  private let line: PeerLine
  private var open: [StreamChannel] = []

  init(world: World, line: PeerLine) { (self.world, self.line) = (world, line) }

  /// Whether a stream of the session has ended its direction, and the peer has yet to confirm that.
  func isDelivering(in session: SessionID) -> Bool {
    open.contains { $0.session == session && $0.isFinished && !$0.isDelivered }
  }

  func begin(_ label: StreamLabel, in session: SessionID, partner: SessionID) throws(EarshotError) -> StreamChannel {
    guard count(own: true) < Limits.streamsPerPeer else {
      throw EarshotError(.busy, "\(Limits.streamsPerPeer) streams to this peer are open already; close one first")
    }
    let number = line.session.makeNumber()
    line.send(.openStream(to: partner, channel: number, label))
    return try add(number, in: session, announcedBy: line.session.controlOut.end)
  }

  func finish(_ stream: StreamChannel) {
    guard stream.isOpen, !stream.isFinished else { return }
    stream.isFinished = true
    line.send(.finishStream(channel: stream.number, offset: stream.outgoing.end))
  }

  func reset(_ stream: StreamChannel, isRefusal: Bool, reason: String) {
    guard stream.isOpen else { return }
    line.send(.resetStream(channel: stream.number, isRefusal: isRefusal, reason: reason))
    remove(stream, EarshotError(.cancelled, reason))
  }

  func endAll(in session: SessionID, _ error: EarshotError) {
    for stream in open where stream.session == session { remove(stream, error) }
  }

  /// Wakes the reader once it has what it waits for. Returns whether the channel is a stream's.
  func noteData(on channel: Int) -> Bool {
    guard let stream = find(channel) else { return false }
    if stream.incoming.unreadCount >= stream.awaitedBytes || stream.hasArrived { world.emit(.streamChanged(stream)) }
    return true
  }

  /// Likewise for the writer. One that woke for each frame would spend more on waking than on writing.
  func noteRoom(on channel: Int) -> Bool {
    guard let stream = find(channel) else { return false }
    if stream.awaitsRoom, stream.outgoing.hasRoom(for: Limits.streamWindow / 4) {
      stream.awaitsRoom = false
      world.emit(.streamChanged(stream))
    }
    return true
  }

  func handle(_ message: ControlMessage, isConnected: (SessionID) -> Bool) throws(EarshotError) {
    switch message {
    case .openStream(let session, let number, let label):
      guard !line.session.isOwn(number) else { throw .violation("it opened a stream under one of our numbers") }
      guard isConnected(session), let peer = line.named, label.purpose != nil,
        count(own: false) < Limits.streamsPerPeer * 2
      else {
        return line.send(
          .resetStream(channel: number, isRefusal: true, reason: "the other side cannot take this stream"))
      }
      world.emit(.stream(try add(number, in: session, announcedBy: 0), label, from: peer))
    case .finishStream(let number, let offset):
      guard let stream = find(number) else { return }
      guard stream.incomingEnd == nil, offset >= stream.incoming.received else {
        throw .violation("it ended a stream twice")
      }
      stream.incomingEnd = offset
      world.emit(.streamChanged(stream))
    case .streamArrived(let number):
      guard let stream = find(number), stream.isFinished else { return }
      // This also stands for a last acknowledgement that was lost with its link.
      _ = try stream.outgoing.acknowledge(upTo: stream.outgoing.end)
      stream.isDelivered = true
      world.emit(.streamChanged(stream))
    case .resetStream(let number, let isRefusal, let reason):
      if let stream = find(number) {
        remove(stream, EarshotError(isRefusal ? .declined : .cancelled, reason.printable))
      }
    default: break
    }
  }

  func review() {
    for stream in open {
      stream.incoming.setHeld(!stream.isWanted || line.session.controlOut.acknowledged < stream.announcedBy)
      if stream.hasArrived, !stream.hasReportedArrival {
        stream.hasReportedArrival = true
        line.send(.streamArrived(channel: stream.number))
      }
      if !stream.isOpen {
        remove(stream, nil)
      } else if stream.isAbandoned, stream.isDelivered || !stream.isFinished {
        reset(
          stream, isRefusal: !stream.isWanted && stream.outgoing.end == 0, reason: "the other side let go of the stream"
        )
      }
    }
  }

  private func count(own: Bool) -> Int { open.count { line.session.isOwn($0.number) == own } }

  private func find(_ number: Int) -> StreamChannel? { open.first { $0.number == number } }

  private func add(_ number: Int, in session: SessionID, announcedBy: Int) throws(EarshotError) -> StreamChannel {
    let incoming = try line.session.openIncoming(number, for: session, window: Limits.streamWindow)
    let outgoing = line.session.openOutgoing(number, for: session, window: Limits.streamWindow)
    let stream = StreamChannel(session: session, outgoing: outgoing, incoming: incoming, announcedBy: announcedBy)
    open.append(stream)
    return stream
  }

  private func remove(_ stream: StreamChannel, _ error: EarshotError?) {
    open.removeAll { $0 === stream }
    line.session.close(stream.incoming)
    line.session.close(stream.outgoing, error)
    world.emit(.streamChanged(stream))
  }
}
