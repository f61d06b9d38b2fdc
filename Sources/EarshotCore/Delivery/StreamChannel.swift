/// A stream of bytes both ways, each of which ends by itself. What has arrived can be read even after a failure.
package final class StreamChannel {
  package let peer: PeerID
  package let session: SessionID
  package let outgoing: OutgoingChannel
  /// Set when the stream was cut short.
  package var failure: EarshotError? { outgoing.failure }
  /// All that we wrote has arrived, and the peer knows that it was all.
  package internal(set) var isDelivered: Bool = false

  let incoming: IncomingChannel
  /// Our credit means nothing to the peer until its control channel has come this far.
  let announcedBy: Int
  /// No credit is granted until the app reads, so a stream that nobody wants costs no memory.
  var isWanted: Bool = false
  /// The reader sleeps until this much is unread.
  var awaitedBytes: Int = 1
  /// A write found the window full.
  var awaitsRoom: Bool = false
  var isFinished: Bool = false
  var incomingEnd: Int?
  var hasReportedArrival: Bool = false
  /// The app has let go: the stream is reset once what it wrote has arrived.
  var isAbandoned: Bool = false

  init(session: SessionID, outgoing: OutgoingChannel, incoming: IncomingChannel, announcedBy: Int) {
    (peer, self.session) = (outgoing.peer, session)
    (self.outgoing, self.incoming, self.announcedBy) = (outgoing, incoming, announcedBy)
    incoming.setHeld(true)
  }

  var number: Int { outgoing.number }
  var hasArrived: Bool { incoming.received == incomingEnd }
  /// Whether the stream can still change.
  package var isOpen: Bool { failure == nil && !(isDelivered && hasArrived) }
}
