import ChatModel
import ChatService
import Glibc

enum NewIdentityCommand {
  private static let yes: Option = Option(name: "yes", summary: "Do not ask first")
  private static let consequences: String =
    "Your history and settings stay. You are then in no room and nobody's contact, and what is queued fails."

  static let command: Command = Command(
    name: "new-identity", summary: "Become a new peer, as a copied data folder must", options: [yes],
    details: "\(consequences)\nNobody is told, so a machine that has the old identity too carries on as before.",
    run: run)

  private static func run(_ invocation: Invocation) throws {
    let profile = try invocation.profile()
    if !invocation.has(yes) { try confirm() }
    _ = try ServiceStopper(profile: profile).stop()
    let (id, oldKeyPath) = try IdentityChange.perform(for: profile)
    try invocation.report(
      ["id": id.description, "old_key": oldKeyPath],
      or: "Your ID is now \(id); invite your contacts again. The old key is in \(oldKeyPath.printable).")
  }

  private static func confirm() throws {
    guard isatty(0) == 1 else { throw Failure(.usage, "this ends all your contacts and rooms; add --yes to go ahead") }
    Console.note("\(consequences) Go ahead? [y/N] ", terminator: "")
    guard ["y", "yes"].contains(readLine()?.trimmed.lowercased()) else { throw Failure(.failed, "nothing was changed") }
  }
}
