import CAvahi
import EarshotLinux

/// Why multicast DNS does not work, or works only in part.
enum AvahiFault: Equatable {
  case noBus
  case noDaemon
  case mute
  case publishingForbidden
  case other(Int32)

  init(connecting error: Int32) {
    // A client that waits for the daemon reports it missing only when the bus itself is.
    let meansNoBus = [AVAHI_ERR_NO_DAEMON, AVAHI_ERR_DBUS_ERROR, AVAHI_ERR_DISCONNECTED].contains(Int(error))
    self = meansNoBus ? .noBus : .other(error)
  }

  init(publishing error: Int32) {
    self = error == AVAHI_ERR_NOT_PERMITTED ? .publishingForbidden : .other(error)
  }

  /// False where the cure is a daemon that starts or restarts, which the client hears of by itself.
  var needsRetry: Bool { self != .noDaemon && self != .publishingForbidden }

  /// What is missing, and the command that mends it.
  var advice: String {
    let blind = "so nobody is found on the network"
    let system = SystemAdvice.current
    let restart = "run \(system.restart(.avahi))"
    return switch self {
    case .noBus:
      "Avahi needs the system D-Bus, which is not running, \(blind): "
        + "run \(system.start(.bus)) and \(system.start(.avahi))"
    case .noDaemon:
      "Avahi is not running, \(blind): \(system.installAndStart(.avahi))"
    case .mute:
      "Avahi or the system D-Bus does not answer, \(blind): \(restart)"
    case .publishingForbidden:
      "Avahi will not announce us: allow publishing in /etc/avahi/avahi-daemon.conf and \(restart)"
    case .other(let error):
      "Avahi failed (\(String(cString: avahi_strerror(error)).lowercased())): if this lasts, \(restart)"
    }
  }
}
