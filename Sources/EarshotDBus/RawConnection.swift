import CDBus
import EarshotLinux

/// One private libdbus connection, driven by the reactor. It moves messages and knows nothing of their meaning.
@BusActor
final class RawConnection {
  /// A connection on its way from the thread that opened it.
  private struct Opened: @unchecked Sendable {
    let pointer: OpaquePointer
  }

  var onMessage: (RawMessage) -> Void = { _ in }
  var onEnd: () -> Void = {}
  private var pointer: OpaquePointer?
  private let watches: WatchSet = WatchSet()

  /// Opening blocks while the server's backlog is full, so it gets a thread of its own.
  static func open(_ address: String, then finish: @escaping @BusActor (Result<RawConnection, BusError>) -> Void) {
    startThread {
      let opened = openBlocking(address)
      BusActor.enqueue { finish(opened.map { RawConnection(owning: $0.pointer) }) }
    }
  }

  private nonisolated static func openBlocking(_ address: String) -> Result<Opened, BusError> {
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

  /// Does not call `onEnd`.
  func close() {
    guard let pointer = pointer.take() else { return }
    dbus_connection_close(pointer)
    watches.detach(from: pointer)
    dbus_connection_unref(pointer)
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
