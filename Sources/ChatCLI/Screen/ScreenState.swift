import ChatModel

/// What the screen shows beside the conversation itself.
struct ScreenState {
  /// What covers the list and the conversation.
  enum Overlay {
    case text([String], scroll: Int = 0)
    case card(CardSummary, scroll: Int = 0)
    case canvas(Canvas)
  }

  var sidebar: Sidebar = Sidebar()
  /// The address of the sidebar's entry.
  var chosen: String?
  var overlay: Overlay?
  var editor: LineEditor = LineEditor()
  /// What Tab could mean.
  var choices: [String] = []
  /// That of the chosen peer which carries the traffic.
  var link: LinkSummary?
  /// On the status line for a few seconds.
  var flash: String?
}

/// What waits for a yes or a no. It takes no key that typing needs.
enum Prompt: Equatable {
  case question(String)
  case invitation(InvitationSummary)
  case file(FileSummary)
  case direct(DirectQuestion)

  init?(in chat: Chat) {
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
    case .direct(let question): "\(question.sentence)  ^Y accept  ^R refuse"
    case .file(let file):
      "\(file.peer.label) offers \(Cells.clipped(file.name.printable, to: 80)) (\(file.extent)).  ^Y accept  ^R refuse"
    }
  }
}
