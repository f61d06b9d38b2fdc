import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc

/// A connected Bluetooth socket. Unlike TCP it has no end of file: its end is an error that is reported at most once,
/// after which reads only say that nothing is waiting.
final class BluetoothLink: Link {
  private let socket: SocketLink
  private let descriptor: Int32
  private let onClose: Locked<(@Sendable (Bool) -> Void)?>

  /// `handle` is the controller's number for the connection.
  init(
    owning descriptor: Int32, details: LinkDetails, largestWrite: Int, adapter: Adapter, handle: UInt16?,
    onClose: @escaping @Sendable (_ hasTimedOut: Bool) -> Void
  ) {
    self.descriptor = descriptor
    self.onClose = Locked(onClose)
    socket = SocketLink(owning: descriptor, details: details, largestWrite: largestWrite) {
      guard let handle else { return nil }
      return await Controller.signalStrength(of: handle, on: adapter)
    }
  }

  deinit { close() }

  var details: LinkDetails { socket.details }

  func start(onReady: @escaping @Sendable () -> Void) { socket.start(onReady: onReady) }
  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int { try socket.write(bytes) }
  func signalStrength() async -> Int? { await socket.signalStrength() }

  func close() {
    socket.close()
    onClose.withLock { $0.take() }?(socket.hasTimedOut)
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    let count = try socket.read(into: buffer)
    guard count == 0, hasHungUp else { return count }
    // The last bytes may have come in between. This also throws if `close` has freed the descriptor's number.
    let last = try socket.read(into: buffer)
    if last == 0 { throw EarshotError(.closed, "the link has ended") }
    return last
  }

  private var hasHungUp: Bool {
    var request = pollfd(fd: descriptor, events: 0, revents: 0)
    return poll(&request, 1, 0) == 1 && request.revents & Int16(POLLHUP) != 0
  }
}
