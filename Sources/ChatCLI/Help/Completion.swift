import ChatModel

/// What may follow the words typed so far. The shells' scripts only ask this, so they cannot fall out of date.
struct Completion {
  /// Tells a script to offer file names instead.
  static let files: String = ":files"

  static let scripts: [String: String] = [
    "bash": #"""
    # bash completion for earshot
    _earshot() {
      local word words
      mapfile -t words < <(earshot completion words -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
      COMPREPLY=()
      if [[ ${words[0]-} == :files ]]; then
        compopt -o default 2>/dev/null
      else
        for word in "${words[@]}"; do COMPREPLY+=("$(printf %q "$word")"); done
      fi
    }
    complete -F _earshot earshot
    """#,
    "zsh": #"""
    #compdef earshot
    _earshot() {
      local -a found
      found=(${(f)"$(earshot completion words -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
      if [[ $found[1] == :files ]]; then _files; else compadd -M 'm:{a-zA-Z}={A-Za-z}' -a found; fi
    }
    if [[ $funcstack[1] == _earshot ]]; then _earshot "$@"; else compdef _earshot earshot; fi
    """#,
    "fish": #"""
    # fish completion for earshot
    function __earshot_words
        set -l current (commandline -ct)
        set -l found (earshot completion words -- (commandline -opc)[2..] "$current" 2>/dev/null)
        if test "$found[1]" = :files
            __fish_complete_path "$current"
        else
            string join \n -- $found
        end
    end
    complete -c earshot -f -a '(__earshot_words)'
    """#,
  ]

  /// Peers and rooms, for the profile that the words name.
  let names: (String?) -> [String]

  /// The last word is the one being completed, and may be empty.
  func candidates(for words: [String]) -> [String] {
    let current = words.last ?? ""
    var (command, operands, pending, profile): (Command?, [String], Option?, String?) = (nil, [], nil, nil)
    var options: [Option] { Option.global + (command?.options ?? []) }
    for word in words.dropLast() {
      if let option = pending.take() {
        if option == .profile { profile = word }
      } else if word.hasPrefix("--") {
        pending = options.first { "--\($0.name)" == word && $0.value != nil }
      } else if command == nil {
        command = Command.all.first { $0.name == word }
        if command == nil { return [] }
      } else {
        operands.append(word)
      }
    }
    let all: [String] =
      if let value = pending?.value {
        choices(for: value, after: [], profile: profile)
      } else if current.hasPrefix("-") {
        options.map { "--\($0.name)" }
      } else if let command {
        command.operand(at: operands.count).map { choices(for: $0, after: operands, profile: profile) } ?? []
      } else { Command.all.map(\.name) }
    return all == [Self.files] ? all : all.filter { $0.folded.hasPrefix(current.folded) }
  }

  private func choices(for placeholder: String, after operands: [String], profile: String?) -> [String] {
    placeholder.split(separator: "|").flatMap { part -> [String] in
      switch part {
      case "PATH", "FILE": [Self.files]
      case "TO": names(profile)
      case "PEER": names(profile).filter { !$0.hasPrefix("+") }
      case "ROOM": names(profile).filter { $0.hasPrefix("+") }
      case "COMMAND": Command.all.map(\.name)
      case "KIND": SettingKey.transportKinds
      case "SETTING": SettingKey.allCases.map(\.rawValue)
      case "VALUE": operands.first.flatMap { try? SettingKey(typed: $0).choices } ?? []
      default: part.allSatisfy(\.isLowercase) ? [String(part)] : []
      }
    }
  }
}
