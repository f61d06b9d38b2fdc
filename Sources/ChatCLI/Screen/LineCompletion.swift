import EarshotLinux
import Glibc

/// What Tab does to the text before the cursor.
enum LineCompletion {
  /// With several candidates the text grows by what they share, and they are returned to be shown.
  static func complete(_ head: String, names: [String]) -> (head: String, choices: [String]) {
    let (typed, all) = candidates(for: head, names: names)
    let matches = all.filter { $0.folded.hasPrefix(typed.folded) }
    guard let first = matches.first else { return (head, []) }
    let start = String(head.dropLast(typed.count))
    if matches.count == 1 { return (start + first + (first.hasSuffix("/") ? "" : " "), []) }
    let shared = matches.map { zip($0, first).prefix { $0.lowercased() == $1.lowercased() }.count }.min() ?? 0
    return (start + (shared > typed.count ? first.prefix(shared) : typed), matches)
  }

  private static func candidates(for head: String, names: [String]) -> (typed: Substring, all: [String]) {
    let word = head[(head.lastIndex(where: \.isWhitespace).map(head.index(after:)) ?? head.startIndex)...]
    guard head.hasPrefix("/") else { return (word.trimmingPrefix("@"), word.isEmpty ? [] : names) }
    guard let gap = head.firstIndex(of: " ") else { return (word, SlashCommand.allCases.map { "/\($0.rawValue)" }) }
    let (argument, quoted) = (head[gap...].dropFirst(), names.map { $0.contains(" ") ? "\"\($0)\"" : $0 })
    switch SlashCommand(rawValue: String(head[..<gap].dropFirst())) {
    case .file:
      let name = argument[(argument.lastIndex(of: "/").map(argument.index(after:)) ?? argument.startIndex)...]
      let folder = String(argument.dropLast(name.count)).expandingHome
      let entries = ((try? Files.list(folder.isEmpty ? "." : folder)) ?? []).filter {
        name.hasPrefix(".") || !$0.hasPrefix(".")
      }
      return (name, entries.map { access("\(folder)\($0)/.", F_OK) == 0 ? "\($0)/" : $0 })
    case .room where !argument.contains(" "): return (word, RoomCommand.verbs)
    case .room: return (word, quoted)
    case .guest: return (word, argument.contains(" ") ? [] : GuestCommand.verbs + ["https", "hotspot"])
    case .direct: return (word, quoted + (argument.contains(" ") ? [] : DirectCommand.verbs))
    case .invite, .accept, .decline, .to, .leave, .links, .mute, .unmute: return (argument, names)
    case .msg where !argument.contains(" "): return (word, quoted)
    case .msg, .me, .reply, .edit: return (word, word.isEmpty ? [] : names)
    default: return (word, [])
    }
  }
}
