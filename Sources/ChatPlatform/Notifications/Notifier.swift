import Earshot
import EarshotLinux

/// Tells the desktop of what arrives.
@MainActor
package final class Notifier {
  /// A burst in one conversation makes one notification in this time, which replaces the last.
  private static let pause: Duration = .seconds(2)

  private let desktop: DesktopNotifications
  private var strangers: StrangerAllowance = StrangerAllowance()
  /// A subject has an entry while it must wait.
  private var waiting: [String: Notification?] = [:]

  package init(perform: @escaping @MainActor (Notification.Action) -> Void) {
    desktop = DesktopNotifications { action in Task { await perform(action) } }
  }

  /// False for a stranger's invitation after too many.
  package func admits(_ notification: Notification, fromContact: Bool) -> Bool {
    notification.topic != .invitation || fromContact
      || strangers.admits(notification.sender.id, now: Reactor.shared.now)
  }

  /// Takes a deleted text off the desktop.
  package func withdraw(message id: String, from sender: PeerRef) {
    let isAboutIt: @Sendable (Notification) -> Bool = { $0.messageID == id && $0.sender.id == sender.id }
    for (subject, next) in waiting where next.map(isAboutIt) == true { waiting[subject] = .some(nil) }
    Task { await desktop.close(where: isAboutIt) }
  }

  package func show(_ notification: Notification) {
    guard waiting.updateValue(notification, forKey: notification.subject) == nil else { return }
    Task {
      while case let next?? = waiting[notification.subject] {
        waiting[notification.subject] = .some(nil)
        await desktop.show(next)
        try? await Task.sleep(for: Self.pause)
      }
      waiting[notification.subject] = nil
    }
  }
}

/// Keys cost nothing, so strangers share one allowance.
struct StrangerAllowance {
  private static let count: Int = 3
  private static let span: Duration = .seconds(600)

  private var recent: [(id: String, time: Instant)] = []

  mutating func admits(_ id: String, now: Instant) -> Bool {
    recent.removeAll { now - $0.time >= Self.span }
    guard recent.count < Self.count, !recent.contains(where: { $0.id == id }) else { return false }
    recent.append((id, now))
    return true
  }
}
