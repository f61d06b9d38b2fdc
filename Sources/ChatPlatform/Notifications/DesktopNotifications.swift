import EarshotDBus
import EarshotLinux
import EarshotTransport

/// The notification service on the user's session bus. A machine without one shows nothing.
@BusActor final class DesktopNotifications {
  private struct Shown {
    let id: UInt32
    let notification: Notification
    let time: Instant
  }

  private static let name: String = "org.freedesktop.Notifications"
  private static let timeout: Duration = .seconds(3)
  /// KDE shows nothing in place of a notification that has expired, so only one that is surely on screen is replaced.
  private static let replaceable: Duration = .seconds(4)
  /// Some desktops never say that one has gone. The actions of older ones than these do nothing.
  private static let mostRemembered: Int = 256
  /// Without the desktop entry's name, KDE keeps nothing in its history.
  private static let hints: BusValue = .properties([
    "category": .string("im.received"), "desktop-entry": .string("earshot"),
  ])

  private let perform: @Sendable (Notification.Action) -> Void
  /// It stays open, since clicks come back on it, and GNOME removes the notifications of a sender that has gone.
  private var connection: (bus: Bus, isReady: Promise<Bool>)?
  /// The service's unique name. IDs mean nothing to another.
  private var owner: String?
  /// Oldest first.
  private var shown: [Shown] = []
  /// By subject, those that have no ID yet. One that is gone from here when its ID comes has been withdrawn.
  private var underWay: [String: Notification] = [:]

  nonisolated init(perform: @escaping @Sendable (Notification.Action) -> Void) { self.perform = perform }

  /// Call it for one notification of a subject at a time.
  func show(_ notification: Notification) async {
    underWay[notification.subject] = notification
    defer { underWay[notification.subject] = nil }
    guard let bus = await connect() else { return }
    let now = Reactor.shared.now
    // A click on Accept must not meet another file than the one that the user has just read about.
    let replaced = shown.last {
      $0.notification.subject == notification.subject && now - $0.time < Self.replaceable
        && !(notification.topic == .file && notification.wantsAnswer)
    }
    let arguments: [BusValue] = [
      .string("Earshot"), .uint32(replaced?.id ?? 0), .string("mail-unread"), .string(notification.title),
      .string(notification.body), .strings(notification.actions.flatMap { [$0.key, $0.label] }), Self.hints, .int32(-1),
    ]
    await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
      // In the callback, since a click may follow the reply at once, and would overtake a task.
      bus.callNotingSender(Self.message("Notify", arguments)) { reply, sender in
        if let id = (try? reply.get().first?.asInteger).flatMap({ UInt32(exactly: $0) }) {
          self.remember(Shown(id: id, notification: notification, time: now), shownBy: sender)
        }
        continuation.resume()
      }
    }
  }

  func close(where isUnwanted: @Sendable (Notification) -> Bool) {
    underWay = underWay.filter { !isUnwanted($0.value) }
    for entry in shown where isUnwanted(entry.notification) { close(entry) }
  }

  private func close(_ entry: Shown) {
    connection?.bus.call(Self.message("CloseNotification", [.uint32(entry.id)])) { _ in }
  }

  private func remember(_ entry: Shown, shownBy service: String?) {
    let others = service == owner ? shown.filter { $0.id != entry.id }.suffix(Self.mostRemembered - 1) : []
    (shown, owner) = (others + [entry], service)
    if underWay[entry.notification.subject] == nil { close(entry) }
  }

  /// It tries anew for each notification, so that a service that was started before the desktop still finds it.
  private func connect() async -> Bus? {
    if connection == nil {
      let runtime = Environment.variable("XDG_RUNTIME_DIR").map { "unix:path=\($0)/bus" }
      guard let address = Environment.variable("DBUS_SESSION_BUS_ADDRESS") ?? runtime else { return nil }
      let (bus, isReady) = (Bus(address: address, defaultTimeout: Self.timeout), Promise<Bool>())
      connection = (bus, isReady)
      bus.start(
        matching: ["type='signal',sender='\(Self.name)',interface='\(Self.name)'"],
        onState: { [unowned self] state in
          if case .connected = state { isReady.fulfil(true) }
          guard case .failed = state else { return }
          isReady.fulfil(false)
          (connection, shown) = (nil, [])
          Task { bus.stop() }
        }, onSignal: { [unowned self] in note($0) })
    }
    guard let (bus, isReady) = connection else { return nil }
    return (try? await isReady.value()) == true ? bus : nil
  }

  private func note(_ signal: BusMessage) {
    guard signal.peer == owner, let index = shown.firstIndex(where: { signal[0]?.asInteger == .init($0.id) }) else {
      return
    }
    if signal.member == "NotificationClosed" { shown.remove(at: index) }
    guard signal.member == "ActionInvoked" else { return }
    for choice in shown[index].notification.actions where choice.key == signal[1]?.asString { perform(choice.action) }
  }

  private static func message(_ member: String, _ arguments: [BusValue]) -> BusMessage {
    BusMessage(
      peer: name, path: "/org/freedesktop/Notifications", interface: name, member: member, arguments: arguments)
  }
}
