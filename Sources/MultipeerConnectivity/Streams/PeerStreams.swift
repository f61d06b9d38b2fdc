internal import Earshot
import Foundation

/// A peer's stream in Foundation's shape.
final class PeerInputStream: InputStream {
  private let reader: StreamReader

  init(reading source: ByteStream) {
    reader = StreamReader(reading: source)
    super.init(data: Data())
  }

  deinit { reader.close() }

  override var delegate: (any StreamDelegate)? {
    get { reader.events.delegate.value }
    set { reader.events.delegate.value = newValue }
  }
  override var streamStatus: Stream.Status { reader.status }
  override var streamError: (any Error)? { reader.error }
  override var hasBytesAvailable: Bool { reader.hasBytes }

  override func open() { reader.open() }
  override func close() { reader.close() }
  override func schedule(in loop: RunLoop, forMode mode: RunLoop.Mode) {
    reader.events.schedule(self, in: loop, forMode: mode)
  }
  override func remove(from loop: RunLoop, forMode mode: RunLoop.Mode) {
    reader.events.remove(from: loop, forMode: mode)
  }
  override func read(_ buffer: UnsafeMutablePointer<UInt8>, maxLength length: Int) -> Int {
    reader.read(into: UnsafeMutableBufferPointer(start: buffer, count: max(0, length)))
  }
  override func getBuffer(
    _ buffer: UnsafeMutablePointer<UnsafeMutablePointer<UInt8>?>, length: UnsafeMutablePointer<Int>
  )
    -> Bool
  { false }
}

/// A stream to a peer in Foundation's shape.
final class PeerOutputStream: OutputStream {
  private let writer: StreamWriter

  init(writingTo writer: StreamWriter) {
    self.writer = writer
    super.init(toMemory: ())
  }

  /// Foundation demands this initialiser, which leads to no peer.
  required convenience init(toMemory: ()) {
    self.init(writingTo: StreamWriter { throw MCError(.notConnected, "use MCSession.startStream") })
  }

  deinit { writer.close() }

  override var delegate: (any StreamDelegate)? {
    get { writer.events.delegate.value }
    set { writer.events.delegate.value = newValue }
  }
  override var streamStatus: Stream.Status { writer.status }
  override var streamError: (any Error)? { writer.error }
  override var hasSpaceAvailable: Bool { writer.hasSpace }

  override func open() { writer.open() }
  override func close() { writer.close() }
  override func schedule(in loop: RunLoop, forMode mode: RunLoop.Mode) {
    writer.events.schedule(self, in: loop, forMode: mode)
  }
  override func remove(from loop: RunLoop, forMode mode: RunLoop.Mode) {
    writer.events.remove(from: loop, forMode: mode)
  }
  override func write(_ buffer: UnsafePointer<UInt8>, maxLength length: Int) -> Int {
    writer.write(UnsafeBufferPointer(start: buffer, count: max(0, length)))
  }
}
