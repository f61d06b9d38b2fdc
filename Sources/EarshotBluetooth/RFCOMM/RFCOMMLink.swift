import CBluetooth
import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc

/// A connected RFCOMM socket. Unlike TCP it has no end of file: its end is an error that is reported at most once,
/// after which reads only say that nothing is waiting.
final class RFCOMMLink: Link {
  /// One very large write can stall the socket for half a minute.
  private static let largestWrite: Int = 4096

  private let socket: SocketLink
  private let descriptor: Int32

  init(owning descriptor: Int32, to device: BluetoothAddress, on adapter: Adapter) {
    var info = rfcomm_conninfo()
    var size = socklen_t(MemoryLayout<rfcomm_conninfo>.size)
    let handle = getsockopt(descriptor, SOL_RFCOMM, RFCOMM_CONNINFO, &info, &size) == 0 ? info.hci_handle : nil
    let details = LinkDetails(address: device.description, interface: adapter.name, drawsRoles: true)
    self.descriptor = descriptor
    socket = SocketLink(owning: descriptor, details: details, largestWrite: Self.largestWrite) {
      guard let handle, let index = adapter.index else { return nil }
      return await SignalStrength.read(adapterIndex: index, handle: handle)
    }
  }

  var details: LinkDetails { socket.details }

  func start(onReady: @escaping @Sendable () -> Void) { socket.start(onReady: onReady) }
  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int { try socket.write(bytes) }
  func close() { socket.close() }
  func signalStrength() async -> Int? { await socket.signalStrength() }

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
