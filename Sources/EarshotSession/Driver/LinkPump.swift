import EarshotCore
import EarshotTransport

/// Moves bytes between one link and the engine.
///
/// Whichever thread has news for it does the work, unless another is at work already; that one then takes over.
/// So there is one reader and one writer, and a message needs no hop between threads.
final class LinkPump: @unchecked Sendable {
  private struct Work {
    var mayRead: Bool = false
    var mayWrite: Bool = false
    var closeFrame: [UInt8]?

    var isEmpty: Bool { !mayRead && !mayWrite && closeFrame == nil }
  }

  /// After this many rounds other links get their turn.
  private static let roundsPerTurn: Int = 16
  private static let readBytes: Int = 192 << 10
  /// A link that takes all that it is given gets more at a time, which saves both ends from waking for each frame.
  private static let mostFramesPerWrite: Int = 3

  let link: any Link
  private let id: LinkID
  private let wasDialled: Bool
  private let driver: Driver
  /// It counts as running until `start`, so that nothing is done before.
  private let schedule = Locked((work: Work(), isRunning: true))

  // Touched only by the thread that is running.
  private var cipher: LinkCipher
  private var isSecured: Bool = false
  private var isClosed: Bool = false
  private var framesPerWrite: Int = 1

  init(_ link: any Link, id: LinkID, wasDialled: Bool, driver: Driver) {
    (self.link, self.id, self.wasDialled, self.driver) = (link, id, wasDialled, driver)
    cipher = LinkCipher(security: driver.security)
  }

  func start() {
    do { try cipher.begin(asClient: link.details.drawsRoles ? nil : wasDialled) } catch { fail(error) }
    link.start { [weak self] in self?.request(mayRunTasks: true) { ($0.mayRead, $0.mayWrite) = (true, true) } }
    wake()
    run()
  }

  func wake() { request { ($0.mayRead, $0.mayWrite) = (true, true) } }

  func flush() { request { $0.mayWrite = true } }

  func close(saying closeFrame: [UInt8]) { request { $0.closeFrame = closeFrame } }

  /// Tasks never run on a thread that is only passing through, in the middle of some other task's send.
  private func request(mayRunTasks: Bool = false, _ change: (inout Work) -> Void) {
    let wasIdle = schedule.withLock { schedule in
      change(&schedule.work)
      defer { schedule.isRunning = true }
      return !schedule.isRunning
    }
    if wasIdle { run(mayRunTasks: mayRunTasks) }
  }

  private func run(mayRunTasks: Bool = false) {
    for _ in 0..<Self.roundsPerTurn {
      let work = schedule.withLock { schedule in
        defer { schedule.work = Work() }
        schedule.isRunning = !schedule.work.isEmpty
        return schedule.work
      }
      if work.isEmpty { return }
      if isClosed { continue }
      if let closeFrame = work.closeFrame {
        finish(saying: closeFrame)
        continue
      }
      do {
        if work.mayRead, try read(mayRunTasks: mayRunTasks) { request { $0.mayRead = true } }
        if work.mayWrite || !cipher.outgoing.isEmpty { try write() }
      } catch {
        // The peer's last words may be waiting behind a failed write.
        for _ in 0..<Self.roundsPerTurn where (try? read()) != true { break }
        fail(error)
      }
    }
    driver.scheduler.schedule(after: .zero) { self.run() }
  }

  /// Whether there may be more.
  private func read(mayRunTasks: Bool = false) throws(EarshotError) -> Bool {
    var plaintext: [UInt8] = []
    let outcome = withUnsafeTemporaryAllocation(byteCount: Self.readBytes, alignment: 1) { buffer in
      Result { () throws(EarshotError) -> Bool in
        let count = try link.read(into: buffer)
        if count > 0 { try cipher.decrypt(UnsafeRawBufferPointer(rebasing: buffer[..<count]), into: &plaintext) }
        return count > 0
      }
    }
    if !isSecured, let key = cipher.peerKey {
      isSecured = true
      driver.perform { $0.engine.linkSecured(id, key: key) }
    }
    if !plaintext.isEmpty {
      func deliver() { driver.perform { $0.engine.receive(plaintext, on: id) } }
      if mayRunTasks { driver.executor.runningTasks(after: deliver) } else { deliver() }
    }
    return try outcome.get()
  }

  /// The engine is asked only once the link has taken everything, so output never piles up here.
  private func write() throws(EarshotError) {
    guard try drain(), isSecured else { return }
    var output = ByteWriter()
    driver.inspect { $0.engine.pollOutput(for: id, frames: framesPerWrite, into: &output) }
    if output.bytes.isEmpty { return }
    // The engine's events are polled once the bytes are on their way. If it has more, it asks again.
    defer { driver.perform { _ in } }
    try cipher.encrypt(output.bytes)
    framesPerWrite = try drain() ? min(framesPerWrite + 1, Self.mostFramesPerWrite) : 1
  }

  /// Whether the link took everything.
  private func drain() throws(EarshotError) -> Bool {
    var written = 0
    defer { if written == cipher.outgoing.count { cipher.outgoing = [] } else { cipher.outgoing.removeFirst(written) } }
    while written < cipher.outgoing.count {
      let count = try cipher.outgoing[written...].withUnsafeBytes { bytes in
        Result { () throws(EarshotError) in try link.write(bytes) }
      }.get()
      if count == 0 { return false }
      written += count
    }
    return true
  }

  private func fail(_ error: EarshotError) {
    driver.perform { $0.engine.linkEnded(id, error) }
    finish(saying: [])
  }

  private func finish(saying closeFrame: [UInt8]) {
    isClosed = true
    try? cipher.encrypt(closeFrame)
    _ = try? drain()
    // A link that is given up must not deliver old bytes when its network comes back.
    if closeFrame.isEmpty, isSecured { link.abort() } else { link.close() }
  }
}
