import ChatControl
import ChatStore
import EarshotCore
import EarshotLinux
import Glibc

enum AutostartCommand {
  private static let lingering: String =
    "On a machine where nobody logs in, `sudo loginctl enable-linger $USER` starts it at boot and keeps it running."

  static let command: Command = Command(
    name: "autostart", summary: "Start the service at each login, through systemd", operands: [.required("on|off")],
    details: "It does not start or stop the service now.\n\(lingering)", examples: ["earshot autostart on"], run: run)

  static func unit(running words: [String], environment: [String] = []) -> String {
    func quoted(_ word: String, expands: Bool = true) -> String {
      let escapes: [Character: String] = [
        "\\": #"\\"#, "\"": #"\""#, "%": "%%", "$": expands ? "$$" : "$", "\n": #"\n"#,
      ]
      return "\"\(word.map { escapes[$0] ?? String($0) }.joined())\""
    }
    return """
      [Unit]
      Description=Earshot: nearby messaging
      Documentation=man:earshot(1)

      [Service]
      ExecStart=\(words.map { quoted($0) }.joined(separator: " "))
      \(environment.map { "Environment=\(quoted($0, expands: false))\n" }.joined())\
      # Exit 1 and 2 mean that it runs already, or that its settings or files need a person.
      Restart=on-abnormal

      [Install]
      WantedBy=default.target

      """
  }

  private static func run(_ invocation: Invocation) throws {
    guard let isOn = ["on": true, "off": false][invocation.operands[0].lowercased()] else {
      throw Failure(.usage, "autostart cannot be \"\(invocation.operands[0])\"; write on or off")
    }
    let profile = try invocation.profile()
    let name = "earshot\(profile.name.map { "-" + escaped($0) } ?? "").service"
    let folder = "\(Environment.configHome)/systemd/user"
    let (path, link) = ("\(folder)/\(name)", "\(folder)/default.target.wants/\(name)")
    do throws(SystemError) {
      for old in [link, path] where unlink(old) != 0 && errno != ENOENT { throw SystemError("unlink") }
      if isOn {
        // systemd does not know a shell's variables, and the service would otherwise start as somebody new.
        let variables = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"].compactMap { key in
          Environment.variable(key).map { "\(key)=\($0)" }
        }
        let words = [ServiceLauncher.executable, "daemon"] + (profile.name.map { ["--profile", $0] } ?? [])
        try Files.makeFolders(Files.parent(of: link))
        try Files.writeAtomically(Array(unit(running: words, environment: variables).utf8), to: path)
        try systemCall("symlink") { symlink("../\(name)", link) }
      }
    } catch {
      throw Failure(.failed, "cannot change \(path): \(error.reason); make its folder writable")
    }
    let sentence = isOn ? "Earshot starts at each login, as \(name)." : "Earshot no longer starts at login."
    try invocation.report(["autostart": .bool(isOn), "unit": JSON(isOn ? path : nil)], or: sentence)
    guard isOn else { return }
    Console.note(
      access("/run/systemd/system", F_OK) == 0 ? lingering : "This machine does not run systemd just now. \(lingering)")
  }

  /// As `systemd-escape` does.
  private static func escaped(_ name: String) -> String {
    name.utf8.map { isalnum(Int32($0)) != 0 && $0 < 0x80 ? String(Unicode.Scalar($0)) : "\\x\(Hex.encode([$0]))" }
      .joined()
  }
}
