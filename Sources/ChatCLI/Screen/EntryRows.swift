import ChatStore

/// How one entry of a conversation looks. Further rows are indented, so that none can pass for a message or a notice of its own.
struct EntryRows {
  static let shownBytes: Int = 16_000
  /// The width of the time and the mark.
  private static let margin: Int = 8

  let width: Int
  /// Nil outside rooms, where every message is for the user.
  let ownName: String?
  let thumbnails: Thumbnails

  static func rows(forNote text: String, _ style: Row.Style, width: Int) -> [Row] {
    Row.paragraph(
      text, after: Row(style == .alert ? "      ! " : "      * ", style), indent: margin, width: width, style)
  }

  func rows(for entry: Timeline.Entry, isPicked: Bool) -> [Row] {
    let time = Row(Format.localTime(entry.time) + (isPicked ? ">" : " "), isPicked ? .bar : .faint)
    switch entry {
    case .message(let message): return rows(for: message, after: time)
    case .happening(let happening) where happening.kind != .file:
      return Row.paragraph(
        happening.sentence, after: time + Row("* ", .faint), indent: Self.margin, width: width, .faint)
    case .happening(let file):
      let head = time + Self.mark(for: file.status) + Self.name(file.label, then: ": ")
      return block(file.sentence, after: head, .strong, picture: thumbnails.rows(for: file), footnotes: [file.outcome])
    }
  }

  private func rows(for entry: HistoryEntry, after time: Row) -> [Row] {
    let isMention = entry.senderLabel != nil && ownName.map(entry.text.mentions) == true
    let action = entry.cardID == nil ? Format.action(in: entry.text) : nil
    let name =
      action == nil ? Self.name(entry.senderLabel, then: ": ") : Row("* ") + Self.name(entry.senderLabel, then: " ")
    let head = time + (isMention ? Row("@ ", .alert) : Self.mark(for: entry.shownStatus)) + name
    let isShort = entry.shownStatus == .failed || (entry.shownStatus == .queued && entry.deliveries.count > 1)
    var rows = block(
      entry.isDeleted ? "(deleted)" : action ?? entry.shownText, after: head,
      entry.isDeleted ? .faint : isMention ? .alert : .plain, remarks: entry.remarks,
      footnotes: [
        entry.text.utf8.count >= Self.shownBytes ? "… `earshot history` shows the rest" : nil, entry.reactionLine,
        entry.caveat, isShort ? entry.shortfall : nil,
      ])
    if let quote = entry.quoteLine?.replacing("↳", with: "╭", maxReplacements: 1) {
      rows.insert(
        Row(String(repeating: " ", count: Self.margin) + Cells.displayable(quote), .faint).clipped(to: width), at: 0)
    }
    return (entry.gap.map { Self.rows(forNote: $0, .alert, width: width) } ?? []) + rows
  }

  private func block(
    _ text: String, after head: Row, _ style: Row.Style, remarks: [String] = [], picture: [Row] = [],
    footnotes: [String?]
  ) -> [Row] {
    let indent = min(Cells.width(of: head.text), width / 3)
    // A long name is never cut, since its end may be what tells it from another.
    let isWide = Cells.width(of: head.text) > width * 2 / 3
    let margin = Row(String(repeating: " ", count: indent))
    var rows =
      (isWide ? [head] : []) + Row.paragraph(text, after: isWide ? margin : head, indent: indent, width: width, style)
    var footnotes = footnotes.compactMap(\.self)
    if !remarks.isEmpty, case let remark = "(\(remarks.joined(separator: "; ")))" {
      if Cells.width(of: rows[rows.count - 1].text + " " + remark) <= width {
        rows[rows.count - 1] = rows[rows.count - 1] + Row(" " + remark, .faint)
      } else {
        footnotes.insert(remark, at: 0)
      }
    }
    return rows + picture.map { margin + $0 }
      + footnotes.flatMap { Row.paragraph($0, after: margin, indent: indent, width: width, .faint) }
  }

  private static func name(_ label: String?, then separator: String) -> Row {
    Row((label.map(Cells.displayable) ?? "you") + separator, label == nil ? .own : .other)
  }

  private static func mark(for status: MessageStatus) -> Row {
    switch status {
    case .received: Row("  ")
    case .queued: Row("… ", .faint)
    case .delivered: Row("✓ ", .own)
    case .failed: Row("✗ ", .alert)
    }
  }
}
