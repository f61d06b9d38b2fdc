import EarshotCore
import EarshotLinux
import EarshotTransport

/// A TCP connection that can be ended when its local address goes, of which the socket itself says nothing.
final class TCPLink: Link {
  private struct State {
    var onReady: (@Sendable () -> Void)?
    var loss: EarshotError?
  }

  private let socket: SocketLink
  /// Nil on loopback, which never goes.
  private let origin: LocalAddress?
  private let state: Locked<State> = Locked(State())

  init(_ socket: SocketLink, from origin: LocalAddress?) { (self.socket, self.origin) = (socket, origin) }

  var details: LinkDetails { socket.details }

  /// Makes reads and writes fail from now on, unless its address is among `local`.
  func endUnlessCarried(by local: [LocalAddress]) {
    guard let origin, !local.contains(origin) else { return }
    let cause = local.contains { $0.interface == origin.interface } ? "lost the address \(origin.ip)" : "went down"
    let onReady = state.withLock { state in
      state.loss = EarshotError(.closed, "\(origin.interface.printable) \(cause)")
      return state.onReady.take()
    }
    onReady?()
  }

  func start(onReady: @escaping @Sendable () -> Void) {
    state.withLock { $0.onReady = onReady }
    socket.start(onReady: onReady)
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    if let loss = state.withLock({ $0.loss }) { throw loss }
    return try socket.read(into: buffer)
  }

  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int {
    if let loss = state.withLock({ $0.loss }) { throw loss }
    return try socket.write(bytes)
  }

  func abort() {
    socket.abort()
    close()
  }

  func close() {
    _ = state.withLock { $0.onReady.take() }
    socket.close()
  }
}
