import ChatControl
import Glibc

enum InviteCommand {
  static let defaultTimeout: Double = 30
  private static let note: Option = Option(name: "note", value: "TEXT", summary: "Show TEXT with the invitation")
  private static let timeout: Option = Option(
    name: "timeout", value: "S", summary: "Wait S seconds to find the peer and get an answer (30)")
  static let yes: Option = Option(name: "yes", summary: "Do not ask whether the codes match")

  static let command: Command = Command(
    name: "invite", summary: "Ask a peer to become a contact", operands: [.required("PEER")],
    options: [note, timeout, yes],
    details: """
      Both sides show a six-digit code. If they differ, somebody is in between. Roommates need not compare it.
      Exit 3 means declined; exit 4, not found or not answered.
      """,
    examples: ["earshot invite bob --note 'Ada, at the window'"], run: run)

  static func announcement(of code: String, for peer: PeerRef, warning: String?, vouch: String?) -> String {
    Format.warning(warning) + "Invited \(peer.label), with code \(code)." + (vouch.map { " \($0)" } ?? "")
  }

  /// Shows each code that the request leads to, has a person on a terminal confirm it, and returns the last reply.
  static func converse(_ request: Request, for invocation: Invocation, taking seconds: Double) throws -> Reply {
    let service = try invocation.service(timeout: seconds)
    let deadline = ContinuousClock.now + .seconds(seconds)
    var reply = try service.ask(request, taking: seconds)
    while case .code(let peer, let code, let warning, let vouch) = reply {
      Console.note(announcement(of: code, for: peer, warning: warning, vouch: vouch))
      if vouch == nil, isatty(0) == 1, !invocation.has(yes), let early = try ask(about: code, of: peer, on: service) {
        reply = early
        continue
      }
      // If the invitation has ended meanwhile, the reply that is waiting says how.
      try? service.send(.confirm)
      reply = try service.receive(taking: max((deadline - .now) / .seconds(1), 1))
    }
    return reply
  }

  private static func run(_ invocation: Invocation) throws {
    let seconds = try invocation.seconds(timeout) ?? defaultTimeout
    let request = Request.invite(peer: invocation.operands[0], note: invocation.text(note) ?? "", timeout: seconds)
    if isatty(2) == 1 { Console.note("Looking for \(invocation.operands[0].printable)...") }
    let reply = try converse(request, for: invocation, taking: seconds)
    guard case .paired(let peer, let code) = reply else { throw Failure.unexpectedReply }
    try invocation.report(peer.json(code: code), or: "\(peer.label) is your contact (code \(code)).")
  }

  /// Returns nil for a yes, or a reply that came before the answer. A no throws, and hanging up withdraws.
  private static func ask(about code: String, of peer: PeerRef, on service: ControlClient) throws -> Reply? {
    Console.note("Does \(peer.label) see \(code) too? [y/N] ", terminator: "")
    var input = TextInput()
    while !input.hasEnded {
      do {
        if let reply = try service.receiveIfWaiting() { return reply }
      } catch {
        Console.note("")
        throw error
      }
      guard waitUntilReadable([input.descriptor, service.descriptor]).contains(input.descriptor) else { continue }
      try input.fill()
      guard let answer = try input.nextLine() else { continue }
      if ["y", "yes"].contains(answer.trimmed.lowercased()) { return nil }
      break
    }
    throw Failure(.failed, "the code was not confirmed, so the invitation is withdrawn; invite again to retry")
  }
}
