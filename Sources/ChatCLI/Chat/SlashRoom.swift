import ChatModel

/// Carries out `/room`. In a room, its name may be left out.
struct SlashRoom {
  let chat: Chat

  func perform(_ typed: [String]) throws {
    let flag = "--\(RoomCommand.shareHistory.name)"
    var words = typed.filter { $0 != flag }
    if let here = try? chat.openConversation().room, try lacksRoom(words) { words.insert(here.name, at: 1) }
    let request = try RoomCommand.request(
      for: words, sharesHistory: typed.contains(flag), timeout: InviteCommand.defaultTimeout)
    switch request {
    case .inviteToRoom: try chat.begin(request)
    case .createRoom(let name) where Console.isInteractive:
      let question = "Let newcomers to +\(name.printable.trimmingPrefix("+")) read what was written before they came?"
      chat.question = Chat.Question(text: question) { [unowned chat] isShared in
        try SlashRoom(chat: chat).ask(isShared ? .room(name: name, .createSharingHistory) : request)
      }
    case .room(let name, .remove(let peer)) where Console.isInteractive:
      let question = "Remove \(peer.printable) from +\(name.printable.trimmingPrefix("+")) for good?"
      chat.question = Chat.Question(text: question) { [unowned chat] in if $0 { try SlashRoom(chat: chat).ask(request) }
      }
    default: try ask(request)
    }
  }

  private func lacksRoom(_ words: [String]) throws -> Bool {
    switch (words.first, words.count) {
    case ("members", 1), ("admin", 2), ("remove", 2), ("rename", 2), ("accept-files", 2): true
    case ("invite", 2...): try !chat.refresh().rooms.contains { $0.name.folded == words[1].trimmingPrefix("+").folded }
    default: false
    }
  }

  private func ask(_ request: Request) throws {
    switch (request, try chat.service.ask(request)) {
    case (_, .members(let members)): try chat.display?.show(RoomCommand.table(of: members))
    case (.room(_, .rename), _): break
    case (.room(_, .acceptFiles(let accepts)), let reply):
      try chat.display?.say(
        "Files in +\(reply.room().name) \(accepts ? "are taken without asking" : "wait for your answer").")
    case (.rooms, .rooms(let rooms)):
      guard !rooms.isEmpty else {
        return try chat.display?.say("You are in no room. /room create NAME starts one.") ?? ()
      }
      try chat.display?.show(RoomCommand.table(of: rooms))
    case (_, let reply):
      try chat.open("+\(reply.room().name)")
      try chat.display?.say("/room invite NAME brings somebody in.")
    }
  }
}
