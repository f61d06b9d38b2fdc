internal import Earshot
import Foundation

/// The traffic with one peer, from `connected` to `notConnected`. Used under the layer's lock.
final class Connection: @unchecked Sendable {
  let peer: MCPeerID
  let session: Session
  let outbox: Outbox
  let transfers: Transfers

  private let reporter: SessionReporter
  private var assembler: MessageParts.Assembler = MessageParts.Assembler()
  private var writers: [UUID: StreamWriter] = [:]

  /// With no pipe the peer has gone already, and what it sent is yet to be reported.
  init(peer: MCPeerID, session: Session, pipe: Earshot.Pipe?, reporter: SessionReporter) {
    (self.peer, self.session, self.reporter, outbox) = (peer, session, reporter, Outbox(pipe: pipe))
    transfers = Transfers(peer: peer, session: session, outbox: outbox, reporter: reporter)
  }

  func receive(_ message: Message) throws {
    guard let data = message.isReliable ? try assembler.add(message.bytes) : message.data else { return }
    reporter.tell { [peer] in $0.session($1, didReceive: data, fromPeer: peer) }
  }

  func receive(_ stream: ByteStream) {
    let input = PeerInputStream(reading: stream)
    reporter.tell { [peer] in $0.session($1, didReceive: input, withName: stream.name, fromPeer: peer) }
  }

  func startStream(named name: String) -> OutputStream {
    let (ticket, barrier) = (UUID(), outbox.barrier())
    let writer = StreamWriter { [session, peer] in
      await barrier.wait()
      return try session.openStream(named: name, to: peer.id)
    }
    writers[ticket] = writer
    Task {
      await writer.waitForEnd()
      synchronized { writers[ticket] = nil }
    }
    return PeerOutputStream(writingTo: writer)
  }

  /// Takes nothing more, and fails what is not complete.
  func close() {
    outbox.close()
    transfers.close()
    for writer in writers.values { writer.cutUnlessClosed() }
  }

  /// After `close`, waits until the peer has the rest.
  func flush() async {
    await outbox.flush()
    for writer in synchronized({ Array(writers.values) }) { await writer.flush() }
  }
}
