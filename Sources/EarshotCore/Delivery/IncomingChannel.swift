/// One direction of a channel, at the receiver. It holds at most one window, and grants credit as it is read.
/// What has arrived can still be read after the channel has ended.
package final class IncomingChannel {
  let number: Int
  package let peer: PeerID
  /// Nil for the control channel and for circuits.
  package let session: SessionID?
  package private(set) var received: Int = 0

  private let window: Int
  private let messageLimit: Int
  private var unread = ByteQueue()
  private var granted: Int
  private var needsCredit: Bool = false
  private var isHeld: Bool = false

  /// `credit` is what the sender may use without being told.
  init(number: Int, peer: PeerID, session: SessionID?, window: Int, messageLimit: Int, credit: Int = 0) {
    self.number = number
    self.peer = peer
    self.session = session
    self.window = window
    self.messageLimit = messageLimit
    granted = credit
  }

  private var consumed: Int { received - unread.count }
  var hasUnread: Bool { !unread.isEmpty }
  var unreadCount: Int { unread.count }

  var hasCreditToSend: Bool { !isHeld && (needsCredit || consumed + window - granted >= window / 4) }

  /// While held, no credit is granted.
  package func setHeld(_ isHeld: Bool) { self.isHeld = isHeld }

  /// Whether anything was new. A replay starts at or before what we have, so a gap is never honest.
  func accept(_ bytes: ArraySlice<UInt8>, at offset: Int) throws(EarshotError) -> Bool {
    guard offset <= received else { throw .violation("it skipped part of a channel") }
    guard offset + bytes.count <= granted else { throw .violation("it sent more than its credit") }
    let fresh = bytes.dropFirst(received - offset)
    unread.append(fresh)
    received += fresh.count
    return !fresh.isEmpty
  }

  /// The next message, if it is whole and ends no later than `offset`.
  func popMessage(endingBy offset: Int) throws(EarshotError) -> [UInt8]? {
    try unread.popMessage(atMost: messageLimit, within: max(0, offset - consumed)).map(Array.init)
  }

  func popBytes(atMost limit: Int) -> ArraySlice<UInt8> {
    let bytes = unread.piece(at: 0, atMost: limit)
    unread.removeFirst(bytes.count)
    return bytes
  }

  func writeCredit(to output: inout ByteWriter) {
    granted = consumed + window
    needsCredit = false
    Frame.credit(channel: number, limit: granted).write(to: &output)
  }

  /// The last grant may have died with its link.
  func repeatCredit() { needsCredit = true }
}
