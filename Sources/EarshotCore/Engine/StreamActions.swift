/// What an app does with streams and unreliable messages.
final class StreamActions {
  private let peers: PeerTable

  init(peers: PeerTable) { self.peers = peers }

  func open(_ label: StreamLabel, to id: PeerID, in session: SessionID) throws(EarshotError) -> StreamChannel {
    guard label.name.utf8.count <= Limits.streamNameBytes, label.header.count <= Limits.contextBytes else {
      throw EarshotError(.invalidArgument, "a stream's name may have at most \(Limits.streamNameBytes) bytes")
    }
    guard let peer = peers.touch(id), let partner = peer.memberships.connectedPartner(of: session) else {
      throw EarshotError(.notConnected, "the peer is not connected")
    }
    guard peer.connection.session.controlOut.backlog < Limits.controlBacklog / 2 else {
      throw EarshotError(.busy, "the peer has yet to hear of the streams opened before; try again shortly")
    }
    return try peer.streams.begin(label, in: session, partner: partner)
  }

  /// Returns how many bytes were taken: 0 while the window is full.
  func write(_ bytes: ArraySlice<UInt8>, to stream: StreamChannel) throws(EarshotError) -> Int {
    if let failure = stream.failure { throw failure }
    guard !stream.isFinished else { throw EarshotError(.closed, "this side has finished writing to the stream") }
    let taken = bytes.prefix(stream.outgoing.room)
    stream.outgoing.append(taken)
    if taken.count < bytes.count { stream.awaitsRoom = true }
    peers.touch(stream.peer)
    return taken.count
  }

  /// Empty at the end of the stream; nil while fewer than `awaited` bytes wait and more can come.
  func read(atMost limit: Int, awaiting awaited: Int = 1, from stream: StreamChannel) throws(EarshotError)
    -> ArraySlice<UInt8>?
  {
    defer {
      if !stream.isWanted || stream.incoming.hasCreditToSend { peers.touch(stream.peer) }
      stream.isWanted = true
    }
    // The sender is not sure to have credit for more.
    stream.awaitedBytes = min(awaited, Limits.streamWindow / 2)
    if stream.incoming.unreadCount < stream.awaitedBytes, !stream.hasArrived, stream.failure == nil { return nil }
    if stream.incoming.hasUnread { return stream.incoming.popBytes(atMost: limit) }
    if stream.hasArrived { return [] }
    if let failure = stream.failure { throw failure }
    return nil
  }

  func finish(_ stream: StreamChannel) { peers.touch(stream.peer)?.streams.finish(stream) }

  func reset(_ stream: StreamChannel, isRefusal: Bool, reason: String) {
    peers.touch(stream.peer)?.streams.reset(stream, isRefusal: isRefusal, reason: reason)
  }

  func abandon(_ stream: StreamChannel) {
    stream.isAbandoned = true
    peers.touch(stream.peer)
  }

  /// Whether the active link took it.
  func sendUnreliably(_ bytes: [UInt8], to id: PeerID, in session: SessionID) -> Bool {
    guard let peer = peers.touch(id), let channel = peer.memberships.channel(of: session) else { return false }
    return peer.links.active?.offer(.datagram(channel: channel.number, bytes: bytes[...])) ?? false
  }
}
