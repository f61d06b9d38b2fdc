import EarshotLinux
import Glibc

/// The systemd user unit that runs a profile's service.
package struct SystemdUnit {
  /// Where an installation may have put the main profile's unit.
  private static var installedFolders: [String] {
    ["\(Environment.dataHome)/systemd/user", "/usr/local/lib/systemd/user", "/usr/lib/systemd/user"]
  }

  package let name: String
  private let words: [String]
  /// systemd does not know a shell's variables, and the service would otherwise start as somebody new.
  private let variables: [String]
  /// Those that name a folder's usual place. A unit may set them or not.
  private var usualVariables: [String] = []

  /// As an installation of `program` provides it for every user.
  package init(installing program: String) { (name, words, variables) = ("earshot.service", [program, "daemon"], []) }

  /// For this program, and the folders that it uses now.
  package init(of profile: UserProfile) {
    name = "earshot\(profile.name.map { "-" + Self.escaped($0) } ?? "").service"
    words = [Subprocess.ownExecutable, "daemon"] + (profile.name.map { ["--profile", $0] } ?? [])
    let folders = [
      ("XDG_CONFIG_HOME", Environment.configHome, ".config"), ("XDG_DATA_HOME", Environment.dataHome, ".local/share"),
    ]
    let usual = folders.map { "\($0.0)=\(Environment.home)/\($0.2)" }
    variables = folders.map { "\($0.0)=\($0.1)" }.filter { !usual.contains($0) }
    usualVariables = usual
  }

  package var text: String {
    """
    [Unit]
    Description=Earshot: nearby messaging
    Documentation=man:earshot(1)

    [Service]
    \(([startLine] + Self.lines(setting: variables)).joined(separator: "\n"))
    # Exit 1 and 2 mean that it runs already, or that its settings or files need a person.
    Restart=on-abnormal

    [Install]
    WantedBy=default.target
    """
  }

  /// The user's own copy, which only a unit that is not installed needs.
  package var ownPath: String { "\(Environment.configHome)/systemd/user/\(name)" }

  /// Whether it starts at login, and runs this very program on this profile's folders.
  package var isEnabled: Bool {
    guard let enabled = Self.read(linkPath) else { return false }
    let lines = Set(enabled.split(separator: "\n").map(String.init)).subtracting(Self.lines(setting: usualVariables))
    guard lines.contains(startLine),
      lines.filter({ $0.hasPrefix(#"Environment="XDG_"#) }) == Set(Self.lines(setting: variables))
    else { return false }
    // Where only the shell has moved the settings folder, systemd knows another unit by this name.
    let loaded = Subprocess.output(of: "systemctl", ["--user", "show", "--value", "--property=FragmentPath", name])
    return loaded.flatMap { Self.read($0.trimmed) } == enabled
  }

  /// Returns the unit's path. An installed unit is used where it fits, so that upgrades keep it up to date.
  package func enable() throws(SystemError) -> String {
    try removeFiles()
    let installed = Self.installedFolders.map { "\($0)/\(name)" }.first { Self.read($0) != nil }
    let path = installed.flatMap { Self.read($0) == text + "\n" ? $0 : nil } ?? ownPath
    try Files.makeFolders(Files.parent(of: linkPath))
    if path == ownPath { try Files.writeAtomically(Array("\(text)\n".utf8), to: path) }
    try systemCall("symlink") { symlink(path, linkPath) }
    Self.systemctl("daemon-reload")
    return path
  }

  package func disable() throws(SystemError) {
    try removeFiles()
    Self.systemctl("daemon-reload")
  }

  /// False where systemd does not run for this user, or will not start it.
  package func start() -> Bool { Self.systemctl("start", name) }

  package func beginStopping() { if isEnabled { Self.systemctl("stop", "--no-block", name) } }

  package var isActive: Bool { Self.systemctl("is-active", name) }

  private var linkPath: String { "\(Files.parent(of: ownPath))/default.target.wants/\(name)" }
  private var startLine: String { "ExecStart=\(words.map { Self.quoted($0) }.joined(separator: " "))" }

  private func removeFiles() throws(SystemError) {
    for old in [linkPath, ownPath] where unlink(old) != 0 && errno != ENOENT { throw SystemError("unlink") }
  }

  @discardableResult
  private static func systemctl(_ arguments: String...) -> Bool {
    Subprocess.output(of: "systemctl", ["--user"] + arguments) != nil
  }

  private static func lines(setting variables: [String]) -> [String] {
    variables.map { "Environment=\(quoted($0, expands: false))" }
  }

  private static func read(_ path: String) -> String? {
    (try? Files.read(path)).map { String(decoding: $0, as: UTF8.self) }
  }

  private static func quoted(_ word: String, expands: Bool = true) -> String {
    let escapes: [Character: String] = ["\\": #"\\"#, "\"": #"\""#, "%": "%%", "$": expands ? "$$" : "$", "\n": #"\n"#]
    return "\"\(word.map { escapes[$0] ?? String($0) }.joined())\""
  }

  /// As `systemd-escape` does.
  private static func escaped(_ name: String) -> String {
    name.utf8.map { isalnum(Int32($0)) != 0 && $0 < 0x80 ? String(Unicode.Scalar($0)) : "\\x\(Hex.encode([$0]))" }
      .joined()
  }
}
