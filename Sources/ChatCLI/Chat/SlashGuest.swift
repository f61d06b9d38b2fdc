import ChatModel

/// Carries out `/guest`.
struct SlashGuest {
  let chat: Chat

  /// With no room named, the link leads to the open one, if a room is open.
  func perform(_ typed: [String]) throws {
    let flags =
      typed.first == "remove"
      ? [] : typed.map { String($0.trimmingPrefix("--")) }.filter(["https", "hotspot"].contains)
    var words = typed.filter { !flags.contains(String($0.trimmingPrefix("--"))) }
    if words.first.map({ $0.hasPrefix("+") }) ?? true { words.insert("open", at: 0) }
    if words == ["open"], chat.conversation?.room != nil { words.append(try chat.openConversation().address) }
    if words.first == "remove", words.count > 2 { words = ["remove", words.dropFirst().joined(separator: " ")] }
    let request = try GuestCommand.request(
      for: words, lifetime: nil, isEncrypted: flags.contains("https"), withHotspot: flags.contains("hotspot"))
    try chat.checkServiceIsUpToDate()
    if case .open = request {
      if flags.contains("hotspot") { try chat.display?.say(GuestCommand.startingHotspot) }
      return try chat.begin(.guest(request))
    }
    guard case .guests(let guests, let links) = try chat.service.ask(.guest(request)) else {
      throw Failure.unexpectedReply
    }
    let text = GuestCommand.text(after: request, guests: guests, links: links)
    if case .list = request { try chat.display?.show(text) } else { try chat.display?.say(text) }
  }
}
