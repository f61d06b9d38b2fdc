import EarshotCore
import EarshotTransport
import Glibc

/// A connected, non-blocking socket as a `Link`. It owns the descriptor.
package final class SocketLink: Link {
  private struct State {
    var descriptor: Int32?
    var registration: Reactor.Registration?
    var hasTimedOut: Bool = false
  }

  package let details: LinkDetails
  private let largestWrite: Int
  private let readSignal: @Sendable () async -> Int?
  private let state: Locked<State>

  /// `largestWrite` is for packet sockets, and for stream sockets that choke on a large write.
  package init(
    owning descriptor: Int32, details: LinkDetails, largestWrite: Int = .max,
    signalStrength: @escaping @Sendable () async -> Int? = { nil }
  ) {
    self.details = details
    self.largestWrite = largestWrite
    readSignal = signalStrength
    state = Locked(State(descriptor: descriptor))
  }

  deinit { close() }

  /// Whether the kernel has ended the connection because the other side fell silent.
  package var hasTimedOut: Bool { state.withLock { $0.hasTimedOut } }

  package func start(onReady: @escaping @Sendable () -> Void) {
    let isWatched = state.withLock { state in
      guard let descriptor = state.descriptor else { return false }
      state.registration = try? Reactor.shared.watch(descriptor, for: [.readable, .writable, .edgeTriggered]) { _ in
        onReady()
      }
      return state.registration != nil
    }
    if !isWatched {
      close()
      onReady()
    }
  }

  package func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    let count = try transfer("recv") { recv($0, buffer.baseAddress, buffer.count, Int32(MSG_DONTWAIT)) }
    if count == 0 { throw Self.closedByPeer }
    return count ?? 0
  }

  package func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int {
    let flags = Int32(MSG_NOSIGNAL | MSG_DONTWAIT)
    return try transfer("send") { send($0, bytes.baseAddress, min(bytes.count, largestWrite), flags) } ?? 0
  }

  package func close() {
    let old = state.withLock { state in
      defer { state = State(hasTimedOut: state.hasTimedOut) }
      return state
    }
    guard let descriptor = old.descriptor else { return }
    if let registration = old.registration { Reactor.shared.unwatch(registration) }
    // bluetoothd keeps a copy of the descriptors that it hands out, so closing ours would leave the link up.
    shutdown(descriptor, Int32(SHUT_RDWR))
    Glibc.close(descriptor)
  }

  package func abort() {
    state.withLock { state in
      guard let descriptor = state.descriptor else { return }
      try? Sockets.setOption(descriptor, level: SOL_SOCKET, name: SO_LINGER, to: linger(l_onoff: 1, l_linger: 0))
    }
    close()
  }

  package func signalStrength() async -> Int? { await readSignal() }

  private static let closedByPeer = EarshotError(.closed, "the other side closed the link")

  /// Nil if the call would block. The lock keeps `close` from freeing the descriptor's number during the call.
  private func transfer(_ name: String, _ call: (Int32) -> Int) throws(EarshotError) -> Int? {
    try state.withLock { state throws(EarshotError) in
      guard let descriptor = state.descriptor else { throw EarshotError(.closed, "the link is closed") }
      do throws(SystemError) {
        return try systemCall(name) { call(descriptor) }
      } catch {
        if error.wouldBlock { return nil }
        if error.number == ETIMEDOUT { state.hasTimedOut = true }
        if error.number == ECONNRESET || error.number == EPIPE { throw Self.closedByPeer }
        throw EarshotError(.closed, "the link was lost (\(error.reason.lowercased()))")
      }
    }
  }
}
