import EarshotDBus
import EarshotLinux
import EarshotTransport

/// The notification service on the user's session bus. A machine without one shows nothing.
@BusActor
final class DesktopNotifications {
  private static let name: String = "org.freedesktop.Notifications"
  private static let patience: Duration = .seconds(3)
  private static let rememberedSubjects: Int = 256

  private var shown: [String: UInt32] = [:]

  nonisolated init() {}

  /// It connects for each one, so that a service that was started before the desktop still finds it.
  func show(_ notification: Notification) async {
    let runtime = Environment.variable("XDG_RUNTIME_DIR").map { "unix:path=\($0)/bus" }
    guard let address = Environment.variable("DBUS_SESSION_BUS_ADDRESS") ?? runtime else { return }
    let (bus, isConnected) = (Bus(address: address, patience: Self.patience), Promise<Bool>())
    bus.start(onState: { state in
      if case .connected = state { isConnected.fulfil(true) } else if case .failed = state { isConnected.fulfil(false) }
    })
    defer { bus.stop() }
    guard (try? await isConnected.value()) == true else { return }
    let arguments: [BusValue] = [
      .string("Earshot"), .uint32(shown[notification.subject] ?? 0), .string("mail-unread"),
      .string(notification.title),
      .string(notification.body), .strings([]), .properties(["category": .string("im.received")]), .int32(-1),
    ]
    let reply = try? await bus.call(
      BusMessage(
        peer: Self.name, path: "/org/freedesktop/Notifications", interface: Self.name, member: "Notify",
        arguments: arguments))
    if shown.count >= Self.rememberedSubjects { shown = [:] }
    shown[notification.subject] = reply?.first?.asInteger.flatMap { UInt32(exactly: $0) }
  }
}
