import ChatCore
import ChatPlatform
import EarshotTransport

/// Feeds watchers. Stored events are read back from the database at each watcher's pace, so a burst costs no memory.
@MainActor
final class EventFeed {
  /// Unread events that are not stored, past which a watcher is dropped.
  static let queueLimit: Int = 4096
  /// Stored events that may pass while a watcher takes nothing.
  private static let stallLimit: Int64 = 100_000

  private final class Watcher {
    let isChat: Bool
    var cursor: Int64
    /// The newest stored event when the watcher last took anything.
    var lastSeen: Int64
    /// Each with the newest stored event at the time, which keeps the two kinds in order.
    var queue: [(after: Int64, event: Event)] = []
    var hasFallenBehind: Bool = false
    var needsChange: Bool = false
    var needsAlert: Bool = false

    init(cursor: Int64, latest: Int64, isChat: Bool) { (self.cursor, lastSeen, self.isChat) = (cursor, latest, isChat) }
  }

  /// Of a burst, only mentions and this many of the last are considered for notifications.
  private static let newsPerCommit: Int = 16

  let images: CardImages
  let alerts: Alerts
  private let core: ChatCore
  private let table: EventTable
  private let changed: Signal = Signal()
  private var watchers: [Watcher] = []
  private var latest: Int64

  init(core: ChatCore, profile: UserProfile, log: Log) throws {
    (self.core, images, table) = (core, CardImages(of: profile), core.database.events)
    alerts = Alerts(core: core, profile: profile, log: log)
    latest = try table.latest()
  }

  private var directory: Directory { core.directory }

  var isWatched: Bool { !watchers.isEmpty }

  func publish(_ event: Event) {
    notify(of: event)
    for watcher in watchers where !watcher.hasFallenBehind {
      watcher.queue.append((latest, event))
      if watcher.queue.count > Self.queueLimit { (watcher.queue, watcher.hasFallenBehind) = ([], true) }
    }
    changed.notify()
  }

  /// Looks for newly stored events, and has chats draw themselves again.
  func noteChange() {
    let before = latest
    latest = (try? table.latest()) ?? latest
    if latest > before {
      let news = try? table.news(after: before, through: latest, last: Self.newsPerCommit, naming: directory.own.name)
      for seq in news ?? [] { (try? table.page(after: seq - 1, through: seq))?.first.flatMap(event).map(notify) }
    }
    for watcher in watchers {
      watcher.needsChange = watcher.isChat
      if latest - watcher.lastSeen > Self.stallLimit { watcher.hasFallenBehind = true }
    }
    changed.notify()
  }

  func summary(of body: [UInt8], by author: PeerID?, in room: RoomID?) throws -> CardSummary {
    let card = try Card(decoding: body)
    return CardSummary(
      card, by: author.map { directory.ref($0) } ?? directory.own, room: directory.room(room)?.name,
      imagePath: images.copy(of: card.image))
  }

  func stream(since: Int64?, opening: [Event], isChat: Bool, to caller: any Caller) async throws -> Never {
    let watcher = Watcher(cursor: min(since ?? latest, latest), latest: latest, isChat: isChat)
    watchers.append(watcher)
    let listening = Task {
      while isChat, case .look(let attention) = try await caller.receive(), !Task.isCancelled {
        alerts.note(attention, of: watcher)
      }
    }
    defer {
      listening.cancel()
      alerts.note(nil, of: watcher)
      watchers.removeAll { $0 === watcher }
    }
    try await caller.send(.events(opening))
    while true { try await caller.send(.events(changed.wait { try nextEvents(for: watcher) })) }
  }

  private func nextEvents(for watcher: Watcher) throws -> [Event]? {
    guard !watcher.hasFallenBehind else {
      throw Failure(
        .failed, "the reader fell too far behind; `earshot watch --since \(watcher.cursor)` carries on from here")
    }
    watcher.lastSeen = latest
    let end = watcher.queue.first?.after ?? latest
    if watcher.cursor < end {
      let page = try table.page(after: watcher.cursor, through: end)
      watcher.cursor = page.last?.seq ?? end
      return page.compactMap { event(from: $0) }
    }
    let due = watcher.queue.prefix(256).prefix { $0.after <= watcher.cursor }.map(\.event)
    watcher.queue.removeFirst(due.count)
    guard due.isEmpty else { return due }
    defer { (watcher.needsChange, watcher.needsAlert) = (false, false) }
    return watcher.needsAlert ? [.alert] : watcher.needsChange ? [.changed] : nil
  }

  private func notify(of event: Event) {
    guard alerts.note(event) else { return }
    for watcher in watchers { watcher.needsAlert = watcher.isChat }
  }

  /// The one that its `message` event had, which is another if its author has used an ID again.
  private func storedID(of target: Reference, namedBy stored: StoredEvent) -> String {
    let conversation =
      directory.room(stored.room).map(Conversation.room)
      ?? stored.peer.flatMap(directory.stored).map(Conversation.direct)
    let name = MessageName(author: target.author.description == directory.own.id ? nil : target.author, id: target.id)
    return conversation.flatMap { try? core.database.messages.message(name, in: $0) }?.name.id ?? target.id
  }

  private func event(from stored: StoredEvent) -> Event? {
    let (peer, room) = (stored.peer.map { directory.ref($0) } ?? directory.own, directory.room(stored.room)?.name)
    func message() -> MessageSummary {
      let post = stored.body == GuestPost.mark ? GuestPost(wholeText: stored.text) : nil
      var message = MessageSummary(
        id: stored.id, from: post?.author(hostedBy: peer, isUser: stored.peer == nil) ?? peer, room: room,
        text: post?.text ?? stored.text, time: stored.time, via: stored.via,
        isLate: stored.isLate, followsGap: stored.followsGap, isPartial: stored.isPartial)
      message.written = stored.written
      message.host = post != nil ? peer : stored.via == Guest.via ? directory.own : nil
      if !stored.body.isEmpty { message.replyTo = try? storedID(of: Reference(decoding: stored.body), namedBy: stored) }
      return message
    }
    func event(for correction: Correction) -> Event? {
      guard let target = try? Reference(decoding: stored.body) else { return nil }
      let author = target.author.description == directory.own.id ? directory.own : directory.ref(target.author)
      return .correction(
        seq: stored.seq,
        CorrectionSummary(
          correction, id: storedID(of: target, namedBy: stored), author: author, from: peer, room: room,
          time: stored.time))
    }
    return switch stored.kind {
    case .message: stored.isErased ? nil : .message(seq: stored.seq, message())
    case .edited: stored.isErased ? nil : event(for: .edit(stored.text))
    case .deleted: event(for: .delete)
    case .reaction: event(for: .react(stored.text.isEmpty ? nil : stored.text))
    case .delivered: .delivered(seq: stored.seq, id: stored.id, to: peer, room: room)
    case .left, .removed: .left(seq: stored.seq, from: peer, room: room, wasRemoved: stored.kind == .removed)
    case .dated: nil
    case .file: stored.transfer.map { .file(seq: stored.seq, directory.summary(of: $0)) }
    case .card: (try? summary(of: stored.body, by: stored.peer, in: stored.room)).map { .card(seq: stored.seq, $0) }
    }
  }
}
