/// One direction of a channel, at the sender: bytes are kept until acknowledged, so that they can be replayed.
/// All positions are offsets from the start of the channel.
package final class OutgoingChannel {
  let number: Int
  package let peer: PeerID
  /// Nil for the control channel and for circuits.
  package let session: SessionID?
  package private(set) var acknowledged: Int = 0
  /// How far the writer has said that it will get.
  package var expectedEnd: Int = 0
  /// Set once the channel has ended; what was not acknowledged by then never will be.
  package private(set) var failure: EarshotError?

  /// Messages that follow each other this closely make a burst, of which the first few leave one by one.
  private static let burstGap: Duration = .microseconds(200)
  private static let promptMessages: Int = 4

  private let window: Int
  private var burst: (length: Int, last: Instant)?
  private var unacknowledged = ByteQueue()
  private var next: Int = 0
  /// How far a standby link has repeated it.
  private var hedged: Int = 0
  private var highestSent: Int = 0
  private var credit: Int

  init(number: Int, peer: PeerID, session: SessionID?, window: Int, credit: Int = 0) {
    self.number = number
    self.peer = peer
    self.session = session
    self.window = window
    self.credit = credit
  }

  package var end: Int { acknowledged + backlog }
  package var backlog: Int { unacknowledged.count }
  var isCircuit: Bool { session == nil && number != PeerSession.controlChannel }
  var sendable: Int { min(end, credit) - next }
  /// Whether it is worth sending twice. A circuit is not: the standby link may be a circuit itself.
  var hasSmallBacklog: Bool { (1...Limits.hedgedBytes).contains(backlog) && !isCircuit }
  /// What a standby link has yet to repeat.
  var hedgeable: Int { hasSmallBacklog ? max(0, min(end, credit) - max(hedged, acknowledged)) : 0 }

  package func hasRoom(for count: Int) -> Bool { count <= room }

  package var room: Int { max(0, window - backlog) }

  func append(_ bytes: ArraySlice<UInt8>) { unacknowledged.append(bytes) }

  func append(message: [UInt8]) { unacknowledged.appendMessage(message) }

  /// Whether a message that is about to be added can leave with others, when the next acknowledgement has come.
  /// A packet for each would cost far more than the messages do.
  func mayGather(at now: Instant) -> Bool {
    let length = burst.map { now - $0.last < Self.burstGap ? $0.length + 1 : 1 } ?? 1
    burst = (length, now)
    return length > Self.promptMessages && backlog > 0
  }

  func writeFrame(ofAtMost limit: Int, to output: inout ByteWriter) {
    next = writeFrame(from: next, ofAtMost: min(limit, sendable), to: &output)
  }

  func writeHedge(ofAtMost limit: Int, to output: inout ByteWriter) {
    hedged = writeFrame(from: max(hedged, acknowledged), ofAtMost: min(limit, hedgeable), to: &output)
  }

  /// Each link must carry a channel without a gap, so a different standby link starts from what is acknowledged.
  func rewindHedge() { hedged = 0 }

  /// Returns where the frame ends.
  private func writeFrame(from offset: Int, ofAtMost limit: Int, to output: inout ByteWriter) -> Int {
    let bytes = unacknowledged.piece(at: offset - acknowledged, atMost: limit)
    Frame.data(channel: number, offset: offset, bytes: bytes).write(to: &output)
    highestSent = max(highestSent, offset + bytes.count)
    return offset + bytes.count
  }

  /// Whether anything new was acknowledged.
  func acknowledge(upTo offset: Int) throws(EarshotError) -> Bool {
    guard offset <= highestSent else { throw .violation("it acknowledged what was never sent") }
    guard offset > acknowledged else { return false }
    unacknowledged.removeFirst(offset - acknowledged)
    acknowledged = offset
    next = max(next, offset)
    return true
  }

  func allow(upTo limit: Int) { credit = max(credit, limit) }

  /// After a change of link an unknown tail is gone, so all that is unacknowledged goes again.
  func rewind() { next = acknowledged }

  func fail(_ error: EarshotError) {
    failure = failure ?? error
    unacknowledged = ByteQueue()
    next = acknowledged
  }
}
