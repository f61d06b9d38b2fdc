import ChatStore

/// Shows a conversation straight from the database, so marks, cards and late messages are always in their places.
final class Transcript {
  /// A row, by the entry that it belongs to and how far it lies above that entry's last.
  private struct Anchor: Equatable {
    let place: Int64
    let rowsBelow: Int
  }

  private typealias Line = (anchor: Anchor, row: Row)

  private static let shownBytes: Int = 16_000
  private static let keptNotes: Int = 200
  /// The width of the time and the mark.
  private static let margin: Int = 8

  private let database: Database
  /// Notices are not stored. Each stays after the entry that was the last when it came.
  private var notes: [String: [(after: Int64, text: String, style: Row.Style)]] = [:]
  /// The bottom row while scrolled back.
  private var bottom: Anchor?

  init(database: Database) { self.database = database }

  var isScrolled: Bool { bottom != nil }

  func scrollToEnd() { bottom = nil }

  func forgetGeneralNotes() { notes[""] = nil }

  func note(_ text: String, _ style: Row.Style, in conversation: Conversation?) {
    let last = conversation.flatMap {
      try? HistoryTable(database, of: $0).entries(1, from: .max, backwards: true, bytes: 1)
    }
    let key = conversation?.id ?? ""
    notes[key] = (notes[key] ?? []).suffix(Self.keptNotes) + [(last?.first?.place ?? 0, text, style)]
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
    let entries = try HistoryTable(database, of: conversation)
      .entries(count + 2, from: anchor.place, backwards: false, bytes: Self.shownBytes)
    let below = lines(for: entries, fromStart: anchor.place == 0, in: conversation, width: width)
      .filter { $0.anchor.place > anchor.place || $0.anchor.rowsBelow < anchor.rowsBelow }
    bottom = below.count > count ? below[count - 1].anchor : nil
  }

  private func lines(of conversation: Conversation?, endingAt end: Anchor?, count: Int, width: Int) throws -> [Line] {
    let entries =
      try conversation.map {
        try HistoryTable(database, of: $0).entries(
          count + 2, from: end?.place ?? .max, backwards: true, bytes: Self.shownBytes)
      } ?? []
    return lines(for: entries, fromStart: entries.count < count + 2, in: conversation, width: width)
      .filter { $0.anchor.place != end?.place || $0.anchor.rowsBelow >= end?.rowsBelow ?? 0 }
  }

  private func lines(for entries: [HistoryEntry], fromStart: Bool, in conversation: Conversation?, width: Int) -> [Line]
  {
    let own = notes[conversation?.id ?? ""] ?? []
    func block(_ rows: [Row], at place: Int64) -> [Line] {
      let all = rows + own.filter { $0.after == place }.flatMap { Self.rows(forNote: $0.text, $0.style, width: width) }
      return all.enumerated().map { (Anchor(place: place, rowsBelow: all.count - 1 - $0), $1) }
    }
    var lines = fromStart ? block([], at: 0) : []
    var day = fromStart ? nil : entries.first.map { Format.localDay($0.time) }
    for entry in entries {
      let today = Format.localDay(entry.time)
      lines += block(
        (today == day ? [] : [Row("── \(today) ──", .faint)]) + Self.rows(for: entry, width: width), at: entry.place)
      day = today
    }
    return lines
  }

  private static func rows(forNote text: String, _ style: Row.Style, width: Int) -> [Row] {
    Row.paragraph(
      text, after: Row(style == .alert ? "      ! " : "      * ", style), indent: margin, width: width, style)
  }

  /// Further rows are indented, so that none can pass for a message or a notice of its own.
  private static func rows(for entry: HistoryEntry, width: Int) -> [Row] {
    let mark: Row =
      switch entry.status {
      case .received: Row("  ")
      case .queued: Row("… ", .faint)
      case .delivered: Row("✓ ", .own)
      case .failed: Row("✗ ", .alert)
      }
    let name = entry.senderLabel.map(Cells.displayable)
    let head =
      Row("\(Format.localTime(entry.time)) ", .faint) + mark + Row("\(name ?? "you"): ", name == nil ? .own : .other)
    let indent = min(Cells.width(of: head.text), width / 3)
    // A long name is never cut, since its end may be what tells it from another.
    let isWide = Cells.width(of: head.text) > width * 2 / 3
    let margin = Row(String(repeating: " ", count: indent))
    var rows =
      (entry.gap.map { Self.rows(forNote: $0, .alert, width: width) } ?? []) + (isWide ? [head] : [])
      + Row.paragraph(entry.shownText, after: isWide ? margin : head, indent: indent, width: width)
    var footnotes: [String] = entry.caveat.map { [$0] } ?? []
    if entry.text.utf8.count >= shownBytes { footnotes.append("… `earshot history` shows the rest") }
    if entry.status == .failed || (entry.status == .queued && entry.deliveries.count > 1) {
      footnotes.append(entry.shortfall)
    }
    for footnote in footnotes { rows += Row.paragraph(footnote, after: margin, indent: indent, width: width, .faint) }
    return rows
  }
}
