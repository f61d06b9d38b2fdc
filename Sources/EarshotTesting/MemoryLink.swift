import EarshotCore
import EarshotTransport

/// Two ends of a link in memory, with a buffer of limited size each way.
final class MemoryWire: Sendable {
  private struct End {
    var incoming = ByteQueue()
    var onReady: (@Sendable () -> Void)?
    var isClosed: Bool = false
  }

  private struct State {
    var ends: [End] = [End(), End()]
    var isStalled: Bool = false
    var isCut: Bool = false
  }

  private static let capacity: Int = 256 << 10
  private let state = Locked(State())

  var isFinished: Bool { state.withLock { $0.isCut || $0.ends.allSatisfy(\.isClosed) } }

  func setStalled(_ isStalled: Bool) {
    state.withLock { $0.isStalled = isStalled }
    wake(0, 1)
  }

  func cut() {
    state.withLock { $0.isCut = true }
    wake(0, 1)
  }

  func start(_ side: Int, onReady: @escaping @Sendable () -> Void) {
    state.withLock { $0.ends[side].onReady = onReady }
    wake(side)
  }

  func read(_ side: Int, into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    let count = try state.withLock { state throws(EarshotError) in
      guard !state.isCut, !state.ends[side].isClosed else { throw Self.ended }
      guard !state.isStalled else { return 0 }
      let piece = state.ends[side].incoming.piece(at: 0, atMost: buffer.count)
      let count = piece.count
      if count == 0, state.ends[1 - side].isClosed { throw Self.ended }
      piece.withUnsafeBytes(buffer.copyMemory)
      state.ends[side].incoming.removeFirst(count)
      return count
    }
    if count > 0 { wake(1 - side) }
    return count
  }

  func write(_ side: Int, _ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int {
    let count = try state.withLock { state throws(EarshotError) in
      guard !state.isCut, !state.ends[side].isClosed, state.isStalled || !state.ends[1 - side].isClosed else {
        throw Self.ended
      }
      let taken = UnsafeRawBufferPointer(rebasing: bytes.prefix(Self.capacity - state.ends[1 - side].incoming.count))
      state.ends[1 - side].incoming.append(Array(taken)[...])
      return taken.count
    }
    if count > 0 { wake(1 - side) }
    return count
  }

  func close(_ side: Int) {
    state.withLock { $0.ends[side] = End(isClosed: true) }
    wake(1 - side)
  }

  private static let ended = EarshotError(.closed, "the link has ended")

  /// On a task, because a link must not call back from inside a read or write.
  private func wake(_ sides: Int...) {
    for onReady in state.withLock({ state in sides.compactMap { state.ends[$0].onReady } }) { Task { onReady() } }
  }
}

final class MemoryLink: Link {
  let details: LinkDetails
  private let wire: MemoryWire
  private let side: Int

  init(_ wire: MemoryWire, side: Int, address: String) {
    (self.wire, self.side, details) = (wire, side, LinkDetails(address: address))
  }

  func start(onReady: @escaping @Sendable () -> Void) { wire.start(side, onReady: onReady) }
  func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    try wire.read(side, into: buffer)
  }
  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int { try wire.write(side, bytes) }
  func close() { wire.close(side) }
}
