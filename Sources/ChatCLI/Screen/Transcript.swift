import ChatStore

/// Shows a conversation straight from the database, so marks, cards and late messages are always in their places.
final class Transcript {
  /// A row, by the entry that it belongs to and how far it lies above that entry's last.
  private struct Anchor: Equatable {
    let position: Timeline.Position
    let rowsBelow: Int
  }

  private typealias Line = (anchor: Anchor, row: Row)

  private static let keptNotes: Int = 200

  let thumbnails: Thumbnails
  var ownName: String = ""
  /// The entry that the keys are about.
  var picked: Timeline.Position?
  /// A line is drawn above it.
  var firstUnread: Timeline.Position?
  private let database: Database
  /// Notices are not stored. Each stays after the entry that was the last when it came.
  private var notes: [String: [(after: Timeline.Position, text: String, style: Row.Style)]] = [:]
  /// The bottom row while scrolled back.
  private var bottom: Anchor?

  init(database: Database, thumbnails: Thumbnails) { (self.database, self.thumbnails) = (database, thumbnails) }

  var isScrolled: Bool { bottom != nil }

  func scrollToEnd() { bottom = nil }

  func forgetGeneralNotes() { notes[""] = nil }

  func note(_ text: String, _ style: Row.Style, in conversation: Conversation?) {
    let last = conversation.flatMap {
      try? Timeline(database, of: $0).entries(1, from: .end, backwards: true, bytes: 1)
    }
    let key = conversation?.id ?? ""
    notes[key] = (notes[key] ?? []).suffix(Self.keptNotes) + [(last?.first?.position ?? .start, text, style)]
  }

  /// At most `height`. With no conversation, the notices that belong to none.
  func rows(of conversation: Conversation?, width: Int, height: Int) throws -> [Row] {
    try lines(of: conversation, endingAt: bottom, count: height, width: width).suffix(height).map(\.row)
  }

  func scrollUp(by count: Int, in conversation: Conversation, width: Int, height: Int) throws {
    let above = try lines(of: conversation, endingAt: bottom, count: height + count, width: width)
    guard height > 0, above.count > height else { return }
    bottom = above[max(above.count - count, height) - 1].anchor
  }

  func scrollDown(by count: Int, in conversation: Conversation, width: Int) throws {
    guard let anchor = bottom else { return }
    let below = try lines(of: conversation, from: anchor.position, count: count + 2, width: width)
      .filter { $0.anchor.position > anchor.position || $0.anchor.rowsBelow < anchor.rowsBelow }
    bottom = below.count > count ? below[count - 1].anchor : nil
  }

  /// The last entry on the screen.
  var lowestShown: Timeline.Position { bottom?.position ?? .end }

  /// Picks the entry, and brings it to the middle of the screen unless all of it shows.
  func pick(_ position: Timeline.Position, in conversation: Conversation, width: Int, height: Int) throws {
    picked = position
    let shown = try lines(of: conversation, endingAt: bottom, count: height, width: width).suffix(height)
    let onward = try lines(of: conversation, from: position, count: height + 2, width: width)
    let own = onward.count { $0.anchor.position == position }
    guard height > 0, shown.count(where: { $0.anchor.position == position }) < own else { return }
    let above = try lines(
      of: conversation, endingAt: Anchor(position: position, rowsBelow: 0), count: height, width: width)
    let count = min(max(own + (height - own) / 2, own + height - above.count), height)
    bottom = onward.count > count ? onward[count - 1].anchor : nil
  }

  private func lines(of conversation: Conversation, from start: Timeline.Position, count: Int, width: Int) throws
    -> [Line]
  {
    let entries = try Timeline(database, of: conversation)
      .entries(count, from: start, backwards: false, bytes: EntryRows.shownBytes)
    return lines(for: entries, fromStart: start == .start, in: conversation, width: width)
  }

  private func lines(of conversation: Conversation?, endingAt end: Anchor?, count: Int, width: Int) throws -> [Line] {
    let entries =
      try conversation.map {
        try Timeline(database, of: $0).entries(
          count + 2, from: end?.position ?? .end, backwards: true, bytes: EntryRows.shownBytes)
      } ?? []
    return lines(for: entries, fromStart: entries.count < count + 2, in: conversation, width: width)
      .filter { $0.anchor.position != end?.position || $0.anchor.rowsBelow >= end?.rowsBelow ?? 0 }
  }

  private func lines(for entries: [Timeline.Entry], fromStart: Bool, in conversation: Conversation?, width: Int)
    -> [Line]
  {
    let own = notes[conversation?.id ?? ""] ?? []
    let style = EntryRows(width: width, ownName: conversation?.room == nil ? nil : ownName, thumbnails: thumbnails)
    func block(_ rows: [Row], at position: Timeline.Position) -> [Line] {
      let all =
        rows + own.filter { $0.after == position }.flatMap { EntryRows.rows(forNote: $0.text, $0.style, width: width) }
      return all.enumerated().map { (Anchor(position: position, rowsBelow: all.count - 1 - $0), $1) }
    }
    let days = entries.map { Format.localDay($0.time) }
    // From the newest up, so that pictures near the bottom are made first.
    let blocks = entries.indices.reversed().map { index in
      let entry = entries[index]
      let isNewDay = index == 0 ? fromStart : days[index] != days[index - 1]
      let rules =
        (isNewDay ? [Row("── \(days[index]) ──", .faint)] : [])
        + (entry.position == firstUnread
          ? [Row("── new " + String(repeating: "─", count: max(width - 7, 0)), .alert)] : [])
      return block(rules + style.rows(for: entry, isPicked: entry.position == picked), at: entry.position)
    }
    return (fromStart ? block([], at: .start) : []) + blocks.reversed().joined()
  }
}
