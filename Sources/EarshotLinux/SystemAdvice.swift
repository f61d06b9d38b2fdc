import Glibc

/// The commands to suggest for mending this machine, which depend on its init system and its package manager.
package struct SystemAdvice: Sendable {
  package enum Daemon: Sendable {
    case bus, bluetooth, avahi
  }

  package static let current: SystemAdvice = SystemAdvice(has: isProgram)

  private static let installCommands: [String] = [
    "apt install", "dnf install", "pacman -S", "zypper install", "apk add", "xbps-install",
  ]

  /// The program that controls daemons: of OpenRC, systemd or runit, or else the traditional one.
  private let controller: String
  private let installCommand: String?

  /// `has` says whether a program is installed.
  package init(has: (String) -> Bool) {
    controller = ["rc-service", "systemctl", "sv"].first(where: has) ?? "service"
    installCommand = Self.installCommands.first { has(String($0.prefix { $0 != " " })) }
  }

  package func start(_ daemon: Daemon) -> String { command("start", daemon) }
  package func restart(_ daemon: Daemon) -> String { command("restart", daemon) }
  package func status(of daemon: Daemon) -> String { command("status", daemon) }

  /// For a daemon that does not run, and may not be there at all.
  package func installAndStart(_ daemon: Daemon) -> String {
    let package =
      switch daemon {
      case .bus: "dbus"
      case .bluetooth: "bluez"
      case .avahi: installCommand == "apt install" ? "avahi-daemon" : "avahi"
      }
    let install = installCommand.map { "`sudo \($0) \(package)`" } ?? "installing \(package)"
    return "run \(start(daemon)), after \(install) if need be"
  }

  /// Where a daemon's complaints can be read.
  package func log(of daemon: Daemon) -> String {
    controller == "systemctl" ? "`journalctl -u \(name(of: daemon))`" : "the system log"
  }

  private func name(of daemon: Daemon) -> String {
    switch daemon {
    case .bus: "dbus"
    case .bluetooth: controller == "sv" ? "bluetoothd" : "bluetooth"
    case .avahi: "avahi-daemon"
    }
  }

  private func command(_ verb: String, _ daemon: Daemon) -> String {
    let words = ["systemctl", "sv"].contains(controller) ? [verb, name(of: daemon)] : [name(of: daemon), verb]
    return "`sudo \(controller) \(words.joined(separator: " "))`"
  }

  static func isProgram(_ name: String) -> Bool {
    // An ordinary user's path often lacks the administrator's folders.
    let folders: [Substring] = "\(Environment.variable("PATH") ?? "/usr/bin"):/usr/sbin:/sbin".split(separator: ":")
    return folders.contains { access("\($0)/\(name)", X_OK) == 0 }
  }
}
