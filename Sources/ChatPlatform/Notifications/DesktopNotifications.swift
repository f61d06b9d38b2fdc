import EarshotDBus
import EarshotLinux
import EarshotTransport

/// The notification service on the user's session bus. A machine without one shows nothing.
@BusActor final class DesktopNotifications {
  private static let name: String = "org.freedesktop.Notifications"
  private static let timeout: Duration = .seconds(3)
  /// KDE shows nothing in place of a notification that has expired, so only one that is surely on screen is replaced.
  private static let replaceable: Duration = .seconds(4)
  /// Without the desktop entry's name, KDE keeps nothing in its history.
  private static let hints: BusValue = .properties([
    "category": .string("im.received"), "desktop-entry": .string("earshot"),
  ])

  private var shown: [String: (id: UInt32, at: Instant)] = [:]

  nonisolated init() {}

  /// It connects for each one, so that a service that was started before the desktop still finds it.
  func show(_ notification: Notification) async {
    let runtime = Environment.variable("XDG_RUNTIME_DIR").map { "unix:path=\($0)/bus" }
    guard let address = Environment.variable("DBUS_SESSION_BUS_ADDRESS") ?? runtime else { return }
    let (bus, isConnected) = (Bus(address: address, defaultTimeout: Self.timeout), Promise<Bool>())
    bus.start(onState: { state in
      if case .connected = state { isConnected.fulfil(true) } else if case .failed = state { isConnected.fulfil(false) }
    })
    defer { bus.stop() }
    guard (try? await isConnected.value()) == true else { return }
    let now = Reactor.shared.now
    shown = shown.filter { now - $0.value.at < Self.replaceable }
    let arguments: [BusValue] = [
      .string("Earshot"), .uint32(shown[notification.subject]?.id ?? 0), .string("mail-unread"),
      .string(notification.title), .string(notification.body), .strings([]), Self.hints, .int32(-1),
    ]
    let reply = try? await bus.call(
      BusMessage(
        peer: Self.name, path: "/org/freedesktop/Notifications", interface: Self.name, member: "Notify",
        arguments: arguments))
    shown[notification.subject] = reply?.first?.asInteger.flatMap { UInt32(exactly: $0) }.map { ($0, now) }
  }
}
