import ChatStore

/// What the screen shows beside the conversation itself.
struct ScreenState {
  /// What covers the list and the conversation.
  enum Overlay {
    case text([String], scroll: Int = 0)
    case card(CardSummary, scroll: Int = 0)
    case canvas(Canvas)
    case scannable([Scannable], shown: Int = 0, isColoured: Bool)
  }

  var sidebar: Sidebar = Sidebar()
  /// The address of the sidebar's entry.
  var chosen: String?
  var overlay: Overlay?
  var editor: LineEditor = LineEditor()
  var intent: Intent?
  /// What `/search` has looked for, while a message is picked.
  var search: String?
  var isSidebarHidden: Bool = false
  /// What Tab could mean.
  var choices: [String] = []
  /// That of the chosen peer which carries the traffic.
  var link: LinkSummary?
  /// On the status line for a few seconds.
  var flash: String?
}

/// What the line is for, if not for a new message.
struct Intent {
  enum Kind {
    case reply, edit, react
  }

  /// The digits from 1 choose these.
  static let emoji: [String] = ["👍", "❤️", "😂", "😮", "😢", "🙏"]

  let kind: Kind
  let message: HistoryEntry
  /// What was in the line before, and comes back afterwards.
  var draft: String = ""

  init(_ kind: Kind, about message: HistoryEntry) { (self.kind, self.message) = (kind, message) }

  /// Safe to print.
  var text: String {
    let start = "\(message.senderLabel ?? "you"): \(message.text.clipped(toBytes: 400).printable)"
    let choices = Self.emoji.enumerated().map { "\($0 + 1) \($1)" }.joined(separator: "  ")
    return switch kind {
    case .reply: "Replying to \(start)"
    case .edit: "Editing your message"
    case .react: "React: \(choices)  0 none, or type one"
    }
  }
}

/// What waits for a yes or a no. It takes no key that typing needs.
enum Prompt: Equatable {
  case question(String)
  case invitation(InvitationSummary)
  case file(FileSummary)
  case direct(DirectQuestion)
  /// The line holds nothing but these.
  case paths([String], to: Conversation)

  init?(in chat: Chat, _ state: ScreenState) {
    if chat.question == nil, state.intent == nil, let open = chat.conversation,
      let paths = TypedPaths.dropped(in: state.editor.text)
    {
      self = .paths(paths, to: open)
      return
    }
    let offer = chat.overview.files.first(where: \.awaitsAnswer)
    let direct = chat.overview.status.direct?.questions.first.map(Prompt.direct)
    guard
      let first = chat.question.map({ .question($0.text) }) ?? chat.overview.invitations.first.map(Prompt.invitation)
        ?? offer.map(Prompt.file) ?? direct
    else { return nil }
    self = first
  }

  var text: String {
    switch self {
    case .question(let text): "\(text)  ^Y yes  ^R no"
    case .invitation(let invitation):
      "\(Cells.clipped(invitation.sentence, to: 200 + Format.warning(invitation.warning).count + (invitation.vouch?.count ?? 0)))  ^Y accept\(invitation.needsComparison ? ", if they see that code" : "")  ^R refuse"
    case .paths(let paths, let open): "\(SlashFiles.question(about: paths, to: open))  ^Y yes  Enter sends the text"
    case .direct(let question): "\(question.sentence)  ^Y accept  ^R refuse"
    case .file(let file):
      "\(file.peer.label) offers \(Cells.clipped(file.name.printable, to: 80)) (\(file.extent)).  ^Y accept  ^R refuse"
    }
  }
}
