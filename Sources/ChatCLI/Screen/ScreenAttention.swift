import ChatModel
import EarshotLinux

/// Follows whether the user is looking and typing, and tells the service.
struct ScreenAttention {
  private static let bellPause: Duration = .seconds(2)

  /// Nil unless the terminal reports it.
  private var hasFocus: Bool?
  private(set) var lastKey: Instant = Reactor.shared.now
  private var told: (attention: Attention, at: Instant)?
  private var typing: (chat: String, since: Instant)?
  private var lastBell: Instant?

  var isLooking: Bool { hasFocus ?? (Reactor.shared.now - lastKey < Attention.afterKey) }

  mutating func note(_ key: Key) {
    guard key != .resize else { return }
    if case .focus(let isIn) = key { hasFocus = isIn } else if hasFocus == false { hasFocus = nil }
    lastKey = Reactor.shared.now
  }

  /// For a new connection to the service, which has been told nothing.
  mutating func reset() { told = nil }

  /// `showsEnd` is whether a new message in the open conversation would be on the screen.
  mutating func report(to chat: Chat, showsEnd: Bool) {
    let attention = Attention(
      to: isLooking ? .conversation(showsEnd ? chat.conversation?.address : nil) : .nothing, fades: hasFocus == nil)
    guard attention != told?.attention || attention.fades && told?.at ?? lastKey < lastKey else { return }
    chat.look(attention)
    told = (attention, Reactor.shared.now)
  }

  /// Call it when the line has changed. `address` is nil unless the line is a message.
  mutating func noteTyping(in address: String?, to chat: Chat) {
    let now = Reactor.shared.now
    if let before = typing, before.chat != address {
      _ = try? chat.askUpToDate(.typing(in: before.chat, isTyping: false))
      typing = nil
    }
    guard let address, typing.map({ now - $0.since >= Typist.renewal }) != false else { return }
    _ = try? chat.askUpToDate(.typing(in: address, isTyping: true))
    typing = (address, now)
  }

  /// A burst rings once.
  mutating func ring(_ terminal: Terminal) {
    let now = Reactor.shared.now
    if lastBell.map({ now - $0 >= Self.bellPause }) != false { terminal.ringBell() }
    lastBell = now
  }
}
