import ChatControl
import ChatPlatform
import EarshotLinux
import Glibc

/// A command line, checked against the table of commands.
struct Invocation {
  /// Nil if none was named.
  private(set) var command: Command?
  private(set) var operands: [String] = []
  private var values: [Option: [String]] = [:]

  /// `CommandLine.arguments` would mend invalid UTF-8 without a word. Only a path may hold any.
  static func processArguments() throws(Failure) -> [String] {
    let words = Array(rawArguments.dropFirst())
    let lossless = words.map { String(fileSystemBytes: $0) }
    let takesPaths = (try? Invocation(words: lossless))?.command?.name == SendFileCommand.command.name
    if !takesPaths, let index = words.firstIndex(where: { String(validating: $0, as: UTF8.self) == nil }) {
      throw Failure(.usage, "argument \(index + 1) is not valid UTF-8; convert it first, for example with iconv")
    }
    return takesPaths ? lossless : words.map { String(decoding: $0, as: UTF8.self) }
  }

  /// Swift looks for them beside the environment, and finds none if a preloaded library has set a variable.
  private static var rawArguments: [[UInt8]] {
    let line = (try? Files.read("/proc/self/cmdline", limit: .max)) ?? []
    return line.dropLast().split(separator: 0, omittingEmptySubsequences: false).map(Array.init)
  }

  init(words: [String]) throws(Failure) {
    var rest = words[...]
    var takesOptions = true
    var optionAfterText: String?
    while let word = rest.popFirst() {
      if takesOptions && word == "--" {
        takesOptions = false
      } else if takesOptions && Self.looksLikeOption(word) {
        try takeOption(word == "-h" ? "--help" : word, from: &rest)
        if command?.operand(at: operands.count - 1) == "TEXT" { optionAfterText = optionAfterText ?? word }
      } else if let optionAfterText {
        throw Failure(
          .usage, "\(optionAfterText) is in the middle of the text; put it first, or put -- before the text to send it")
      } else if command == nil {
        command = try Self.command(named: word)
      } else {
        operands.append(word)
      }
    }
    if !has(.help) && !has(.version) { try checkOperands() }
  }

  static func command(named name: String) throws(Failure) -> Command {
    guard let command = Command.all.first(where: { $0.name == name }) else {
      let hint = Suggestion.hint(for: name, among: Command.all.map(\.name))
      throw Failure(.usage, "there is no command \"\(name)\"; \(hint)`earshot help` lists them")
    }
    return command
  }

  @MainActor
  func run() async throws {
    if has(.version) {
      return try report(["version": Control.release], or: "earshot \(Control.release)")
    }
    if has(.help) { return try HelpCommand.show(command, for: self) }
    if let command { return try await command.run(self) }
    guard Console.isInteractive else {
      throw Failure(.usage, "name a command, such as `earshot chat`; `earshot help` lists them")
    }
    try await ChatCommand.command.run(self)
  }

  func has(_ option: Option) -> Bool { values[option] != nil }

  func text(_ option: Option) -> String? { values[option]?.last }

  /// For an option that may be repeated.
  func texts(_ option: Option) -> [String] { values[option] ?? [] }

  func seconds(_ option: Option) throws(Failure) -> Double? {
    guard let text = text(option) else { return nil }
    guard let seconds = Double(text), (0...Control.longestWait).contains(seconds) else {
      throw Failure(.usage, "--\(option.name) cannot be \"\(text)\"; give a number of seconds, such as 10 or 0.5")
    }
    return seconds
  }

  func number(_ option: Option, atLeast least: Int) throws(Failure) -> Int? {
    guard let text = text(option) else { return nil }
    guard let number = Int(text), number >= least else {
      throw Failure(.usage, "--\(option.name) cannot be \"\(text)\"; give a whole number, \(least) or more")
    }
    return number
  }

  func timeSpan(_ option: Option) throws(Failure) -> TimeSpan? {
    guard let text = text(option) else { return nil }
    guard let span = TimeSpan(text) else {
      throw Failure(
        .usage, "--\(option.name) cannot be \"\(text)\"; give today, yesterday, 2027-01-31 or \"2027-01-31 14:05\"")
    }
    return span
  }

  func profile() throws -> UserProfile {
    try UserProfile(name: text(.profile) ?? Environment.variable("EARSHOT_PROFILE"))
  }

  /// Connects, starting the service if need be. A command with a timeout waits no longer for the service either.
  func service(timeout: Double? = nil) throws -> ControlClient {
    let service = try ServiceLauncher(profile: profile(), timeout: timeout).connect()
    if try service.isOutdated() { Console.note(ControlClient.outdatedNotice) }
    return service
  }

  /// Prints the result in the form that was asked for.
  func report(_ json: JSON, or text: @autoclosure () -> String) throws {
    try Console.print(has(.json) ? json.jsonText : text())
  }

  /// For a person, an empty list is the note `ifEmpty`.
  func report(_ list: [JSON], or text: @autoclosure () -> String, ifEmpty note: String? = nil) throws {
    if let note, list.isEmpty, !has(.json) { return Console.note(note) }
    try Console.print(has(.json) ? list.jsonText : text())
  }

  /// A dash before anything but a letter is text, as in `-5` or `-_-`.
  private static func looksLikeOption(_ word: String) -> Bool {
    word.hasPrefix("-") && word.drop { $0 == "-" }.first?.isLetter == true
  }

  private mutating func takeOption(_ word: String, from rest: inout ArraySlice<String>) throws(Failure) {
    let parts = word.unicodeScalars.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
    let (name, attached) = (String(parts[0]), parts.count > 1 ? String(parts[1]) : nil)
    let known = Option.global + (command?.options ?? [])
    guard let option = known.first(where: { "--\($0.name)" == name }) else {
      let help = "earshot help\(command.map { " \($0.name)" } ?? "")"
      let hint = Suggestion.hint(for: String(name.drop { $0 == "-" }), among: known.map(\.name), prefix: "--")
      throw Failure(
        .usage, "there is no option \(name); \(hint)see `\(help)`, or put -- before text that starts with a dash")
    }
    if option.value == nil {
      guard attached == nil else { throw Failure(.usage, "\(name) takes no value; write it alone") }
      values[option] = []
    } else {
      guard let value = attached ?? rest.popFirst() else {
        throw Failure(.usage, "\(name) needs a value; write \(option.synopsis)")
      }
      values[option, default: []].append(value)
    }
  }

  private func checkOperands() throws(Failure) {
    guard let command else { return }
    for (index, operand) in command.operands.enumerated() {
      if case .any = operand { return }
      if case .hidden = operand { return }
      if case .required(let name) = operand, index >= operands.count {
        throw Failure(.usage, "\(name) is missing; usage: \(command.synopsis)")
      }
    }
    if let extra = operands.dropFirst(command.operands.count).first {
      throw Failure(.usage, "\"\(extra)\" is one word too many (quote names with spaces); usage: \(command.synopsis)")
    }
  }
}
