import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Tells the desktop of what arrives while no chat is open.
@MainActor
final class Notifier {
  /// A burst in one conversation makes one notification in this time, which replaces the last.
  private static let pause: Duration = .seconds(2)

  private let hub: EventHub
  private let network: NetworkSettings
  private let directory: Directory
  private let desktop: DesktopNotifications = DesktopNotifications()
  private var strangers: StrangerAllowance = StrangerAllowance()
  /// A subject has an entry while it must wait.
  private var waiting: [String: Notification?] = [:]

  init(hub: EventHub, network: NetworkSettings, directory: Directory) {
    (self.hub, self.network, self.directory) = (hub, network, directory)
  }

  func note(_ event: Event) {
    guard network.settings.notifies, !hub.isChatOpen, let notification = Notification(of: event, to: directory.own)
    else { return }
    let isContact = PeerID(notification.sender.id).flatMap(directory.contact) != nil
    if case .invitation = event, !isContact, !strangers.admits(notification.sender.id, now: Reactor.shared.now) {
      return
    }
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
