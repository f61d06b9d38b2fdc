import ChatPlatform
import EarshotLinux
import Glibc

enum AutostartCommand {
  private static let lingering: String =
    "On a machine where nobody logs in, `sudo loginctl enable-linger $USER` starts it at boot and keeps it running."

  static let command: Command = Command(
    name: "autostart", summary: "Start the service at each login, through systemd", operands: [.required("on|off")],
    details:
      "It does not start or stop the service now. While it is on, commands start the service through systemd.\n\(lingering)",
    examples: ["earshot autostart on"], run: run)

  private static func run(_ invocation: Invocation) throws {
    guard let isOn = ["on": true, "off": false][invocation.operands[0].lowercased()] else {
      throw Failure(.usage, "autostart cannot be \"\(invocation.operands[0])\"; write on or off")
    }
    let unit = SystemdUnit(of: try invocation.profile())
    var path: String?
    do throws(SystemError) {
      if isOn { path = try unit.enable() } else { try unit.disable() }
    } catch {
      throw Failure(.failed, "cannot change \(unit.ownPath): \(error.reason); make its folder writable")
    }
    let sentence = isOn ? "Earshot starts at each login, as \(unit.name)." : "Earshot no longer starts at login."
    try invocation.report(["autostart": isOn, "unit": path], or: sentence)
    guard isOn else { return }
    Console.note(
      access("/run/systemd/system", F_OK) == 0 ? lingering : "This machine does not run systemd just now. \(lingering)")
  }
}
