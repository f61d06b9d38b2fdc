import MultipeerConnectivity
import Synchronization
import Testing

struct StreamTests {
  @Test func delegatesOnRunLoopsCarryAStreamToItsEnd() async throws {
    let (ada, bob) = try await App.pair()
    let (reader, writer) = (Handler(), Handler(writing: noise(6 << 20)))
    bob.onStream = reader.run
    writer.run(try ada.session.startStream(withName: "sound", toPeer: bob.peer))
    try await eventually("both loops return") { reader.record.hasReturned && writer.record.hasReturned }
    #expect(bob.record.log.last == "stream sound")
    #expect(reader.record.bytes == noise(6 << 20))
    #expect(reader.record.events == [.openCompleted, .hasBytesAvailable, .endEncountered])
    #expect(writer.record.events == [.openCompleted, .hasSpaceAvailable])
  }

  @Test func blockingCallsNeedNoRunLoopAndAClosedStreamOutlivesDisconnect() async throws {
    let (ada, bob) = try await App.pair()
    let result = Mutex<(Data, Int, Stream.Status)?>(nil)
    bob.onStream = { stream in
      stream.open()
      var (bytes, buffer, count) = (Data(), [UInt8](repeating: 0, count: 50_000), 0)
      repeat {
        bytes += buffer.prefix(count)
        count = stream.read(&buffer, maxLength: buffer.count)
      } while count > 0
      result.withLock { $0 = (bytes, count, stream.streamStatus) }
    }
    let stream = try ada.session.startStream(withName: "", toPeer: bob.peer)
    #expect(stream.write([1], maxLength: 1) == -1)
    stream.open()
    #expect(stream.write(Array(noise(6 << 20)), maxLength: 6 << 20) == 6 << 20)
    stream.close()
    ada.session.disconnect()
    try await bob.hears("ada notConnected")
    #expect(try #require(result.withLock { $0 }) == (noise(6 << 20), 0, .atEnd))
  }

  @Test func aStreamThatIsCutShortIsAnErrorOnBothSides() async throws {
    let (ada, bob) = try await App.pair()
    let reader = Handler()
    bob.onStream = reader.run
    let stream = try ada.session.startStream(withName: "cut", toPeer: bob.peer)
    stream.open()
    try await eventually("it opens") { reader.record.events == [.openCompleted] }
    ada.session.disconnect()
    try await eventually("the loop returns") { reader.record.hasReturned }
    #expect(reader.record.events == [.openCompleted, .errorOccurred])
    #expect(stream.write([1], maxLength: 1) == -1 && code(of: stream.streamError) == .notConnected)
  }

  @Test func aStreamThatNobodyKeepsFailsItsWriter() async throws {
    let (ada, bob) = try await App.pair()
    let stream = try ada.session.startStream(withName: "unwanted", toPeer: bob.peer)
    stream.open()
    try await eventually("it fails") { stream.streamStatus == .error }
    #expect(code(of: stream.streamError) == .cancelled)
    let long = String(repeating: "x", count: 256)
    #expect(code { _ = try ada.session.startStream(withName: long, toPeer: bob.peer) } == .invalidParameter)
  }
}

/// Reads or writes one small piece for each event, on a run loop of its own.
private final class Handler: NSObject, StreamDelegate, @unchecked Sendable {
  struct Record {
    var bytes = Data()
    /// Without repeats.
    var events: [Stream.Event] = []
    var hasReturned = false
  }

  private let noted: Mutex<Record>
  var record: Record { noted.withLock { $0 } }

  init(writing bytes: Data = Data()) { noted = Mutex(Record(bytes: bytes)) }

  func run(_ stream: Stream) {
    nonisolated(unsafe) let stream = stream
    Thread.detachNewThread {
      stream.delegate = self
      stream.schedule(in: .current, forMode: .default)
      stream.open()
      RunLoop.current.run()
      self.noted.withLock { $0.hasReturned = true }
    }
  }

  func stream(_ stream: Stream, handle event: Stream.Event) {
    var buffer = [UInt8](repeating: 0, count: 50_000)
    let count = event == .hasBytesAvailable ? (stream as? InputStream)?.read(&buffer, maxLength: buffer.count) : nil
    let piece = noted.withLock { record in
      if record.events.last != event { record.events.append(event) }
      record.bytes += buffer.prefix(count ?? 0)
      guard event == .hasSpaceAvailable else { return [UInt8]?.none }
      defer { record.bytes = record.bytes.dropFirst(buffer.count) }
      return Array(record.bytes.prefix(buffer.count))
    }
    guard let piece, let output = stream as? OutputStream else { return }
    if piece.isEmpty { output.close() } else { _ = output.write(piece, maxLength: piece.count) }
  }
}
