import ChatControl
import ChatGuests
import ChatPlatform
import EarshotLinux
import Glibc

enum GuestCommand {
  static let verbs: [String] = ["open", "list", "remove", "close"]
  static let defaultLifetime: Double = 4 * 3600

  private static let expires: Option = Option(
    name: "expires", value: "SECONDS", summary: "With open: end the link after this long; by default 4 hours")
  private static let https: Option = Option(
    name: "https", summary: "With open: encrypt, with a self-signed certificate")
  private static let hotspot: Option = Option(
    name: "hotspot", summary: "With open: make a Wi-Fi network for the guests")

  static let command: Command = Command(
    name: "guest", summary: "Let somebody join from a phone's browser",
    operands: [.required(verbs.joined(separator: "|")), .optional("ROOM|NAME")], options: [expires, https, hotspot],
    details: """
      `open` prints a link and its QR code. Whoever opens it asks to come in, and `earshot accept NAME` lets them.
      Each then chats with you alone, or with +ROOM in that room. They see nothing from before they came.
      `remove` ends one guest, and `close` all guests and links. Without --https, others on the network can read along.
      """,
    examples: ["earshot guest open", "earshot guest open +trip --hotspot", "earshot guest remove kim"], run: run)

  static func request(for words: [String], lifetime: Double?, isEncrypted: Bool, withHotspot: Bool) throws
    -> GuestRequest
  {
    guard words.first == "open" || lifetime == nil && !isEncrypted && !withHotspot else {
      throw Failure(.usage, "--expires, --https and --hotspot go only with `guest open`")
    }
    guard (1...GuestLinkSummary.longestLifetime).contains(lifetime ?? defaultLifetime) else {
      throw Failure(.usage, "--expires takes 1 to \(Int(GuestLinkSummary.longestLifetime)) seconds, which is a week")
    }
    return switch (words.first, words.count) {
    case ("open", ...2):
      .open(
        room: words.dropFirst().first, lifetime: lifetime ?? defaultLifetime, isEncrypted: isEncrypted,
        withHotspot: withHotspot)
    case ("list", 1): .list
    case ("remove", 2): .remove(words[1])
    case ("close", 1): .close
    default: throw Failure(.usage, "write `guest open [+ROOM]`, `guest list`, `guest remove NAME` or `guest close`")
    }
  }

  /// Safe to print.
  static func text(after request: GuestRequest, guests: [GuestSummary], links: [GuestLinkSummary]) -> String {
    switch request {
    case .remove: return "\(guests.first?.peer.label ?? "The guest") is out."
    case .close where links.isEmpty: return "No link is open."
    case .close: return "Closed \(Format.count(links.count, "link")), with \(Format.count(guests.count, "guest"))."
    case .open, .list:
      let rows = guests.map { [$0.peer.label, $0.room.map { "+\($0)" } ?? "you", $0.state.rawValue] }
      let table = guests.isEmpty ? "No guest is in." : Format.table([["GUEST", "WITH", "STATE"]] + rows)
      let checksum = links.isEmpty ? nil : try? SelfContainedProgram.open().map(SelfContainedProgram.checksum)
      let offer = checksum.map { ["The program that the page offers has the checksum \($0)."] } ?? []
      return ([table] + links.map { "\($0.urls.first ?? "A link with no network") leads \($0.purpose)." } + offer)
        .joined(separator: "\n")
    }
  }

  private static func run(_ invocation: Invocation) throws {
    if invocation.operands == ["serve"] { return try serveGuestPage() }
    let request = try request(
      for: invocation.operands, lifetime: invocation.seconds(expires), isEncrypted: invocation.has(https),
      withHotspot: invocation.has(hotspot))
    let service = try invocation.service()
    if invocation.has(hotspot), !invocation.has(.json) { Console.note(startingHotspot) }
    switch try service.askWhileAlive(.guest(request)) {
    case .guestLink(let link):
      let isColoured = isatty(STDOUT_FILENO) == 1 && Environment.variable("NO_COLOR")?.isEmpty != false
      try invocation.report(link.json, or: link.text(isColoured: isColoured, answeredBy: "`earshot accept NAME`"))
    case .guests(let guests, let links):
      try invocation.report(guests.map(\.json), or: text(after: request, guests: guests, links: links))
    default: throw Failure.unexpectedReply
    }
  }

  static let startingHotspot: String = "Starting a hotspot. While it lasts, your Wi-Fi is on no other network."
}
