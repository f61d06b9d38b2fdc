import ChatStore

/// Arranges the screen: a title, the list beside the conversation, what is under way, a status line, the input, and keys.
struct ScreenLayout {
  private static let shownTransfers: Int = 3
  private static let keys: [(String, String)] = [
    ("^G", "help"), ("^N ^P", "switch"), ("^T", "hide"), ("^X", "end chat"), ("^O", "open"), ("^C", "quit"),
  ]

  let chat: Chat
  let state: ScreenState
  let transcript: Transcript
  let size: (rows: Int, columns: Int)
  let prompt: Prompt?
  /// Nil unless a message is picked.
  var pickerKeys: [(String, String)]?

  var paneWidth: Int { max(size.columns - (sidebarWidth > 0 ? sidebarWidth + 2 : 0), 1) }
  var paneHeight: Int { max(size.rows - 3 - strip.count - input.rows.count, 0) }

  private var sidebarWidth: Int { size.columns < 50 || state.isSidebarHidden ? 0 : min(max(size.columns / 5, 14), 26) }
  private var entry: Sidebar.Entry? { state.sidebar[state.chosen] }
  private var input: (rows: [String], cursor: (row: Int, column: Int)) {
    state.editor.layout(width: max(size.columns - 2, 2), height: max(size.rows / 5, 1))
  }

  func compose() throws -> (rows: [Row], cursor: (row: Int, column: Int)) {
    let (height, input) = (paneHeight, input)
    let body = try overlay.map { Array($0.prefix(height)) } ?? panes(height: height)
    let upper = [title] + body + repeatElement(.blank, count: height - body.count) + strip + [status]
    let typed = input.rows.enumerated().map { Row($0 == 0 ? "> " : "  ", .strong) + Row($1) }
    let rows = upper + typed + [keyBar]
    if case .canvas(let canvas) = state.overlay { return (rows, canvas.cursor) }
    // On a screen that is too low for everything, the input comes first.
    let excess = max(rows.count - size.rows, 0)
    return (Array(rows.dropFirst(excess)), (upper.count - excess + input.cursor.row, input.cursor.column + 2))
  }

  /// Before scrolling.
  func rows(ofOverlay lines: [String]) -> [Row] {
    lines.flatMap { Row.paragraph($0, after: Row(" "), indent: 5, width: size.columns) }
  }

  private var overlay: [Row]? {
    switch state.overlay {
    case nil: nil
    case .text(let lines, let scroll): Array(rows(ofOverlay: lines).dropFirst(scroll))
    case .card(let card, let scroll): Array(rows(ofOverlay: card.details).dropFirst(scroll))
    case .canvas(let canvas): chat.game(canvas.cardID).map(canvas.rows)
    case .scannable(let steps, let shown, let isColoured):
      steps.dropFirst(shown).first.map { rows(of: $0, hasNext: shown + 1 < steps.count, isColoured: isColoured) }
    }
  }

  /// The words go beside the code where there is room, since the code takes most of a screen's height.
  private func rows(of step: Scannable, hasNext: Bool, isColoured: Bool) -> [Row] {
    let code = step.code.map { Row(" ") + Row($0, isColoured ? .picture(foreground: 231, background: 16) : .plain) }
    let codeWidth = (step.code.first?.count ?? 0) + 1
    let isBeside = size.columns - codeWidth >= 32 && code.count <= paneHeight
    let words = (step.words + (hasNext ? ["PgDn shows the next code."] : [])).flatMap {
      Row.paragraph($0, width: size.columns - (isBeside ? codeWidth + 3 : 1)) + [.blank]
    }
    guard isBeside else {
      return code.count > paneHeight ? [Row("Make the window taller for the QR code.")] + words : code + words
    }
    return (0..<max(code.count, words.count)).map { index in
      (code.dropFirst(index).first ?? Row(String(repeating: " ", count: codeWidth))) + Row("  ")
        + (words.dropFirst(index).first ?? .blank)
    }
  }

  private var title: Row {
    let status = chat.overview.status
    let unread = state.sidebar.unread
    let right = "\(unread > 0 ? "\(unread) unread  " : "")\(status.isVisible ? "visible" : "hidden") "
    return Row(" Earshot: \(Cells.displayable(status.name))", right, width: size.columns, .bar)
  }

  private func panes(height: Int) throws -> [Row] {
    var pane = try transcript.rows(of: chat.conversation, width: paneWidth, height: height)
    if chat.conversation == nil {
      let welcome = ([""] + greeting + [""]).flatMap {
        Row.paragraph($0, indent: $0.hasPrefix("-") ? 2 : 0, width: paneWidth)
      }
      let notes = pane.suffix(max(height - welcome.count, height / 3))
      pane = Array(welcome.prefix(height - notes.count)) + notes
      pane += repeatElement(.blank, count: height - pane.count)
    }
    pane = repeatElement(.blank, count: height - pane.count) + pane
    guard sidebarWidth > 0 else { return pane }
    return zip(state.sidebar.rows(choosing: state.chosen, width: sidebarWidth, height: height), pane)
      .map { $0 + Row("│ ", .faint) + $1 }
  }

  private var greeting: [String] {
    if let peer = entry?.peer {
      let name = peer.peer.label
      let place = "\(name) is nearby\(peer.via.map { ", over \($0.title)" } ?? "")."
      if peer.state == "inviting", chat.question != nil {
        return ["You have invited \(name). It is your turn: compare the code below with theirs, and press Ctrl-Y."]
      }
      if peer.state == "inviting" { return ["You have invited \(name). Waiting for an answer."] }
      if let room = peer.room, peer.state != "invited" {
        return ["\(name) is in +\(room) with you.", "", "Press Enter to invite them to a chat of your own."]
      }
      return [place, "", peer.state == "invited" ? "They have invited you." : "Press Enter to invite them to chat."]
    }
    guard state.sidebar.entries.isEmpty else { return ["Choose somebody with Up and Down."] }
    return ["Looking for people nearby...", ""] + chat.overview.hints.map { "- \($0)" }
  }

  private var strip: [Row] {
    let moving = chat.overview.files.filter { !$0.awaitsAnswer }
    var rows = moving.prefix(Self.shownTransfers).map { file in
      let progress =
        file.status == .moving && file.isStalled != true
        ? "\(Format.bar(Double(file.percent) / 100, width: 16)) \(file.percent)%" : file.progress
      let what = " \(file.name) \(file.isOutgoing ? "to" : "from") \(file.peer.label), \(Quantity.bytes(file.size))"
      return Row(Cells.displayable(what), " \(progress) ", width: size.columns, .plain)
    }
    let total = chat.overview.fileCount ?? chat.overview.files.count
    let others = (total > chat.overview.files.count ? total : moving.count) - rows.count
    if others > 0 {
      rows.append(
        Row("\(rows.isEmpty ? " \(others) transfers wait" : " and \(others) more"); /file lists them", .faint))
    }
    if let prompt {
      rows += Row.paragraph(prompt.text, after: Row(" ? ", .alert), indent: 3, width: size.columns, .alert)
    }
    if let intent = state.intent {
      rows.append(Row(" " + Cells.displayable(intent.text), " Esc cancels ", width: size.columns, .faint))
    }
    if !state.choices.isEmpty {
      rows.append(Row(" " + Cells.displayable(state.choices.prefix(40).joined(separator: "  ")), .faint))
    }
    return rows.suffix(max(size.rows / 2, 1))
  }

  private var status: Row {
    var words = entry.map { [$0.title] } ?? []
    if let room = chat.overview.rooms.first(where: { "+\($0.name)" == state.chosen }) {
      let inReach = Set(chat.overview.peers.filter { $0.state == "connected" }.map(\.peer.id))
      let others = room.members.dropFirst()
      words.append(
        room.status == "joining"
          ? "waiting for the inviter" : "\(others.count { inReach.contains($0.id) }) of \(others.count) others in reach"
      )
      let guests = chat.overview.guests?.count { $0.room == room.name && $0.state != .waiting } ?? 0
      if guests > 0 { words.append(Format.count(guests, "guest")) }
    } else if let guest = chat.overview.guests?.first(where: { $0.peer.id == state.chosen }) {
      words.append(guest.state.rawValue)
    } else if let entry {
      words.append(
        entry.conversation != nil && entry.peer?.isContact != true ? "the chat has ended" : entry.peer?.state ?? "")
      words += [entry.peer?.via?.title, state.link?.roundTripMilliseconds.map(Quantity.milliseconds)].compactMap(\.self)
    }
    if entry?.isMuted == true { words.append("muted") }
    let note = state.flash ?? (transcript.isScrolled ? "more below: PgDn, Esc" : typists)
    return Row(
      " " + Cells.displayable(words.joined(separator: " | ")), Cells.clipped("\(note) ", to: size.columns / 2),
      width: size.columns, .bar)
  }

  private var typists: String {
    let names = (chat.overview.typists ?? []).filter { $0.chat == state.chosen }.map {
      Cells.displayable($0.peer.label)
    }
    guard names.count > 1 else { return names.first.map { "\($0) is typing…" } ?? "" }
    return "\(names.count == 2 ? names.joined(separator: " and ") : "\(names.count) people") are typing…"
  }

  private var keyBar: Row {
    var keys = Self.keys.map { $0 == "^T" && !chat.overview.status.isVisible ? ($0, "show") : ($0, $1) }
    if case .canvas = state.overlay {
      keys = Canvas.keys
    } else if state.overlay != nil {
      keys = [("Esc", "close"), ("PgUp PgDn", "scroll")]
    } else if let pickerKeys {
      keys = pickerKeys
    }
    return keys.reduce(Row(" ")) { $0 + Row($1.0, .strong) + Row(" \($1.1)\(keys.count > 6 ? "  " : "   ")", .faint) }
  }
}
