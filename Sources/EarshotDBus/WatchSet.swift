import CDBus
import EarshotLinux

/// Keeps one registration with the reactor in step with a connection's watches, which all share its socket.
///
/// libdbus calls in with the connection locked, so nothing here may call the connection.
final class WatchSet {
  private var watches: Set<OpaquePointer> = []
  private var registration: Reactor.Registration?
  private var onEvents: @Sendable (Reactor.Events) -> Void = { _ in }

  func attach(to connection: OpaquePointer, onEvents: @escaping @Sendable (Reactor.Events) -> Void) {
    self.onEvents = onEvents
    dbus_connection_set_watch_functions(
      connection,
      { watch, context in WatchSet.update(context, watch) { $0.insert($1) } ? 1 : 0 },
      { watch, context in _ = WatchSet.update(context, watch) { $0.remove($1) } },
      { watch, context in _ = WatchSet.update(context, watch) { _, _ in } },
      Unmanaged.passUnretained(self).toOpaque(), nil)
  }

  func detach(from connection: OpaquePointer) {
    dbus_connection_set_watch_functions(connection, nil, nil, nil, nil, nil)
  }

  func handle(_ events: Reactor.Events) {
    var flags: UInt32 = 0
    if events.contains(.readable) { flags |= DBUS_WATCH_READABLE.rawValue }
    if events.contains(.writable) { flags |= DBUS_WATCH_WRITABLE.rawValue }
    if events.contains(.error) { flags |= DBUS_WATCH_ERROR.rawValue }
    if events.contains(.hangUp) { flags |= DBUS_WATCH_HANGUP.rawValue }
    // Handling one watch may free another.
    for watch in watches where watches.contains(watch) && dbus_watch_get_enabled(watch) != 0 {
      dbus_watch_handle(watch, flags)
    }
  }

  private static func update(
    _ context: UnsafeMutableRawPointer?, _ watch: OpaquePointer?,
    _ change: (inout Set<OpaquePointer>, OpaquePointer) -> Void
  ) -> Bool {
    guard let context, let watch else { return false }
    let set = Unmanaged<WatchSet>.fromOpaque(context).takeUnretainedValue()
    change(&set.watches, watch)
    return (try? set.register()) != nil
  }

  private func register() throws(SystemError) {
    guard let descriptor = watches.first.map(dbus_watch_get_unix_fd) else {
      if let registration = registration.take() { BusActor.reactor.unwatch(registration) }
      return
    }
    var events: Reactor.Events = []
    for watch in watches where dbus_watch_get_enabled(watch) != 0 {
      let flags = dbus_watch_get_flags(watch)
      if flags & DBUS_WATCH_READABLE.rawValue != 0 { events.insert(.readable) }
      if flags & DBUS_WATCH_WRITABLE.rawValue != 0 { events.insert(.writable) }
    }
    if let registration {
      try BusActor.reactor.change(registration, to: events)
    } else {
      registration = try BusActor.reactor.watch(descriptor, for: events, handler: onEvents)
    }
  }
}
