import ChatCore
import ChatPlatform
import EarshotLinux

/// Decides what is worth the user's attention, and tells the desktop of it.
@MainActor
final class Alerts {
  /// For a notification's action.
  var acceptFile: (String) -> Void = { _ in }
  private let core: ChatCore
  private let profile: UserProfile
  private let log: Log
  private lazy var notifier: Notifier = Notifier { [unowned self] action in perform(action) }
  /// One for each open chat.
  private var looks: [ObjectIdentifier: (attention: Attention, since: Instant)] = [:]

  init(core: ChatCore, profile: UserProfile, log: Log) { (self.core, self.profile, self.log) = (core, profile, log) }

  /// Nil when the chat has closed.
  func note(_ attention: Attention?, of chat: AnyObject) {
    looks[ObjectIdentifier(chat)] = attention.map { ($0, Reactor.shared.now) }
  }

  /// Returns whether an open chat should ring the bell.
  func note(_ event: Event) -> Bool {
    if case .correction(_, let summary) = event, case .delete = summary.correction {
      notifier.withdraw(message: summary.id, from: summary.from)
    }
    let directory = core.directory
    guard var notification = Notification(of: event, to: directory.own), !isSeen(notification) else { return false }
    let room = notification.room.flatMap { name in directory.rooms.first { $0.name == name } }
    let contact = PeerID(notification.sender.id).flatMap { directory.contact($0) ?? directory.guest($0)?.peer }
    if notification.topic != .invitation, notification.topic != .direct, let key = room?.key ?? contact?.key {
      if !notification.isMention, (try? core.database.conversations.muted().contains(key)) == true { return false }
      // A name is the peers' text, and some terminals hand their command to a shell.
      notification.chat = room.map { "+\($0.id)" } ?? notification.sender.id
    }
    guard notifier.admits(notification, fromContact: contact != nil) else { return false }
    if core.settings.notifies { notifier.show(notification) }
    return core.settings.ringsBell
  }

  private func isSeen(_ notification: Notification) -> Bool {
    looks.values.contains { attention, since in
      guard !attention.fades || Reactor.shared.now - since < Attention.afterKey else { return false }
      return switch attention.subject {
      case .nothing: false
      case .everything: true
      case .conversation(let address): notification.wantsAnswer || address == notification.address
      }
    }
  }

  private func perform(_ action: Notification.Action) {
    switch action {
    case .acceptFile(let id): acceptFile(id)
    case .openChat(let address):
      guard !TerminalWindow.open(chat: address, of: profile) else { return }
      log.write("no terminal is found to open the chat in; install xdg-terminal-exec", .warning)
    }
  }
}
