import EarshotLinux

/// Opens the chat in the user's terminal emulator.
package enum TerminalWindow {
  /// The freedesktop.org launcher, and Debian's name for the default terminal.
  private static let launchers: [[String]] = [["xdg-terminal-exec"], ["x-terminal-emulator", "-e"]]

  /// False if there is no terminal.
  package static func open(chat address: String?, of profile: UserProfile) -> Bool {
    guard let launcher = launchers.first(where: { Subprocess.isInstalled($0[0]) }) else { return false }
    let chat =
      [Subprocess.ownExecutable, "chat"] + (profile.name.map { ["--profile=\($0)"] } ?? [])
      + (address.map { [$0] } ?? [])
    // A service that was started before the desktop knows no display, but the user's systemd has been told of it since.
    let hasDisplay = ["WAYLAND_DISPLAY", "DISPLAY"].contains { Environment.variable($0) != nil }
    let words = (hasDisplay ? [] : ["systemd-run", "--user", "--collect"]) + launcher + chat
    return (try? Subprocess.start(words[0], Array(words.dropFirst()))) != nil
  }
}
