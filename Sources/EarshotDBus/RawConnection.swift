import CDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// One private libdbus connection, driven by the reactor. It moves messages and knows nothing of their meaning.
@BusActor
final class RawConnection {
  /// A connection on its way to or from another thread.
  private struct Opened: @unchecked Sendable {
    let pointer: OpaquePointer
  }

  /// Held while a connection closes. Opening waits for it, so that connections that cannot close do not pile up.
  private nonisolated static let closing: Locked<Void> = Locked(())

  var onMessage: (RawMessage) -> Void = { _ in }
  var onEnd: () -> Void = {}
  private var pointer: OpaquePointer?
  private let watches: WatchSet = WatchSet()
  /// libdbus counts up from 1, so the messages that bypass it count down.
  private var nextOwnSerial: UInt32 = .max

  /// Opening blocks while the server's backlog is full, so it gets a thread of its own.
  static func open(_ address: String, then finish: @escaping @BusActor (Result<RawConnection, BusError>) -> Void) {
    startThread {
      let opened = openBlocking(address)
      BusActor.enqueue { finish(opened.map { RawConnection(owning: $0.pointer) }) }
    }
  }

  private nonisolated static func openBlocking(_ address: String) -> Result<Opened, BusError> {
    closing.withLock { _ in }
    dbus_threads_init_default()
    var error = DBusError()
    dbus_error_init(&error)
    defer { dbus_error_free(&error) }
    if let pointer = dbus_connection_open_private(address, &error) { return .success(Opened(pointer: pointer)) }
    return .failure(BusError(BusError.disconnected, error.message.map { String(cString: $0) } ?? ""))
  }

  private init(owning pointer: OpaquePointer) {
    self.pointer = pointer
    dbus_connection_set_exit_on_disconnect(pointer, 0)
    watches.attach(to: pointer) { [weak self] events in
      guard let self else { return }
      BusActor.enter { self.handle(events) }
    }
  }

  /// Queues the message, and returns its serial number.
  func send(_ message: RawMessage) -> UInt32? {
    var serial: UInt32 = 0
    guard let pointer, dbus_connection_send(pointer, message.pointer, &serial) != 0 else { return nil }
    // A failed write ends the connection and removes its watches, so no event would follow.
    if dbus_connection_get_is_connected(pointer) == 0 { BusActor.enqueue { self.deliver() } }
    return serial
  }

  /// Writes a few small messages in one system call, where libdbus would make one for each. A Unix socket takes such
  /// a write whole or not at all. Returns the last one's serial number, or nil if nothing was written.
  func sendTogether(_ messages: [RawMessage]) -> UInt32? {
    var socket: Int32 = -1
    guard let pointer, dbus_connection_get_is_authenticated(pointer) != 0,
      dbus_connection_has_messages_to_send(pointer) == 0, dbus_connection_get_socket(pointer, &socket) != 0
    else { return nil }
    var bytes: [CChar] = []
    for message in messages {
      dbus_message_set_serial(message.pointer, nextOwnSerial)
      nextOwnSerial -= 1
      var start: UnsafeMutablePointer<CChar>?
      var count: Int32 = 0
      guard dbus_message_marshal(message.pointer, &start, &count) != 0 else { return nil }
      bytes += UnsafeBufferPointer(start: start, count: Int(count))
      dbus_free(start)
    }
    let written = Glibc.send(socket, bytes, bytes.count, Int32(MSG_NOSIGNAL | MSG_DONTWAIT))
    return written == bytes.count ? nextOwnSerial + 1 : nil
  }

  /// Does not call `onEnd`.
  func close() {
    guard let pointer = pointer.take() else { return }
    watches.detach(from: pointer)
    var socket: Int32 = -1
    if dbus_connection_get_socket(pointer, &socket) != 0 { shutdown(socket, Int32(SHUT_RDWR)) }
    // Closing takes a process-wide lock of libdbus, which Avahi's client holds for as long as the bus does not greet it.
    let ended = Opened(pointer: pointer)
    startThread {
      Self.closing.withLock { _ in
        dbus_connection_close(ended.pointer)
        dbus_connection_unref(ended.pointer)
      }
    }
  }

  private func handle(_ events: Reactor.Events) {
    watches.handle(events)
    deliver()
  }

  private func deliver() {
    while let pointer, let message = dbus_connection_pop_message(pointer) { onMessage(RawMessage(owning: message)) }
    if let pointer, dbus_connection_get_is_connected(pointer) == 0 {
      close()
      onEnd()
    }
  }
}
