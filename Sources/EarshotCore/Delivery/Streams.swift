/// The open streams to and from one peer.
final class Streams {
  private let node: LocalNode
  private let connection: PeerConnection
  private var open: [StreamChannel] = []

  init(node: LocalNode, connection: PeerConnection) { (self.node, self.connection) = (node, connection) }

  /// Whether a stream of the session has ended its direction, and the peer has yet to confirm that.
  func isDelivering(in session: SessionID) -> Bool {
    open.contains { $0.session == session && $0.isFinished && !$0.isDelivered }
  }

  func begin(_ label: StreamLabel, in session: SessionID, partner: SessionID) throws(EarshotError) -> StreamChannel {
    guard count(own: true) < Limits.streamsPerPeer else {
      throw EarshotError(.busy, "\(Limits.streamsPerPeer) streams to this peer are open already; close one first")
    }
    let number = connection.session.makeNumber()
    connection.send(.openStream(to: partner, channel: number, label))
    return try add(number, in: session, announcedBy: connection.session.controlOut.end)
  }

  func finish(_ stream: StreamChannel) {
    guard stream.isOpen, !stream.isFinished else { return }
    stream.isFinished = true
    connection.send(.finishStream(channel: stream.number, offset: stream.outgoing.end))
  }

  func reset(_ stream: StreamChannel, isRefusal: Bool, reason: String) {
    guard stream.isOpen else { return }
    connection.send(.resetStream(channel: stream.number, isRefusal: isRefusal, reason: reason))
    remove(stream, EarshotError(.cancelled, reason))
  }

  func endAll(in session: SessionID, _ error: EarshotError) {
    for stream in open where stream.session == session { remove(stream, error) }
  }

  /// Wakes the reader once it has what it waits for. Returns whether the channel is a stream's.
  func noteData(on channel: Int) -> Bool {
    guard let stream = find(channel) else { return false }
    if stream.incoming.unreadCount >= stream.awaitedBytes || stream.hasArrived { node.emit(.streamChanged(stream)) }
    return true
  }

  /// Likewise for the writer. One that woke for each frame would spend more on waking than on writing.
  func noteRoom(on channel: Int) -> Bool {
    guard let stream = find(channel) else { return false }
    if stream.awaitsRoom, stream.outgoing.hasRoom(for: Limits.streamWindow / 4) {
      stream.awaitsRoom = false
      node.emit(.streamChanged(stream))
    }
    return true
  }

  func handle(_ message: ControlMessage, isConnected: (SessionID) -> Bool) throws(EarshotError) {
    switch message {
    case .openStream(let session, let number, let label):
      guard !connection.session.isOwn(number) else { throw .violation("it opened a stream under one of our numbers") }
      guard isConnected(session), let peer = connection.named, label.purpose != nil,
        count(own: false) < Limits.streamsPerPeer * 2
      else {
        return connection.send(
          .resetStream(channel: number, isRefusal: true, reason: "the other side cannot take this stream"))
      }
      node.emit(.stream(try add(number, in: session, announcedBy: 0), label, from: peer))
    case .finishStream(let number, let offset):
      guard let stream = find(number) else { return }
      guard stream.incomingEnd == nil, offset >= stream.incoming.received else {
        throw .violation("it ended a stream twice")
      }
      stream.incomingEnd = offset
      node.emit(.streamChanged(stream))
    case .streamArrived(let number):
      guard let stream = find(number), stream.isFinished else { return }
      // This also stands for a last acknowledgement that was lost with its link.
      _ = try stream.outgoing.acknowledge(upTo: stream.outgoing.end)
      stream.isDelivered = true
      node.emit(.streamChanged(stream))
    case .resetStream(let number, let isRefusal, let reason):
      if let stream = find(number) {
        remove(stream, EarshotError(isRefusal ? .declined : .cancelled, reason.printable))
      }
    default: break
    }
  }

  func review() {
    for stream in open {
      stream.incoming.setHeld(!stream.isWanted || connection.session.controlOut.acknowledged < stream.announcedBy)
      if stream.hasArrived, !stream.hasReportedArrival {
        stream.hasReportedArrival = true
        connection.send(.streamArrived(channel: stream.number))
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

  private func count(own: Bool) -> Int { open.count { connection.session.isOwn($0.number) == own } }

  private func find(_ number: Int) -> StreamChannel? { open.first { $0.number == number } }

  private func add(_ number: Int, in session: SessionID, announcedBy: Int) throws(EarshotError) -> StreamChannel {
    let incoming = try connection.session.openIncoming(number, for: session, window: Limits.streamWindow)
    let outgoing = connection.session.openOutgoing(number, for: session, window: Limits.streamWindow)
    let stream = StreamChannel(session: session, outgoing: outgoing, incoming: incoming, announcedBy: announcedBy)
    open.append(stream)
    return stream
  }

  private func remove(_ stream: StreamChannel, _ error: EarshotError?) {
    open.removeAll { $0 === stream }
    connection.session.close(stream.incoming)
    connection.session.close(stream.outgoing, error)
    node.emit(.streamChanged(stream))
  }
}
