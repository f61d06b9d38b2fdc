import EarshotCore
import EarshotDBus
import EarshotLinux
import Glibc

/// Puts a failed dial into words for people.
enum DialFailure {
  /// BlueZ's wording varies with its version, so it is matched loosely.
  static func error(_ error: BusError, dialling address: BluetoothAddress) -> EarshotError {
    let words = Set("\(error.name) \(error.message)".lowercased().split { !$0.isLetter })
    func mentions(_ candidates: Substring...) -> Bool { !words.isDisjoint(with: candidates) }

    if mentions("notready", "powered", "disconnected") {
      return EarshotError(.unavailable, "Bluetooth went away while dialling \(address)")
    }
    if error.message.hasSuffix("aborted-by-remote") { return EarshotError(.unreachable, "\(address) ended the call") }
    if mentions("timeout", "down", "aborted", "noreply") { return silence(of: address) }
    if lacksProfile(error) || mentions("supported") { return absence(at: address) }
    if mentions("key") {
      let remedy = "remove it from this machine's paired devices, since it no longer has the key"
      return EarshotError(.refused, "\(address) refused the Bluetooth link; \(remedy)")
    }
    // BlueZ has no word for a pairing that was turned down, and trying again would prompt again.
    if mentions("refused", "denied") || error.message == "br-connection-unknown" {
      let remedy = "make it visible and accept the prompt there, or pair the two machines once"
      return EarshotError(.refused, "\(address) refused the Bluetooth link; \(remedy)")
    }
    return EarshotError(.unreachable, "cannot reach \(address) over Bluetooth (\(error))")
  }

  /// BlueZ's list of the device's services lacks ours. The error got its second name in 5.84.
  static func lacksProfile(_ error: BusError) -> Bool {
    [".NotAvailable", ".ProfileUnavailable"].contains(where: error.name.hasSuffix)
  }

  static func error(_ error: SystemError, dialling address: BluetoothAddress) -> EarshotError {
    if [EHOSTDOWN, ETIMEDOUT, ECANCELED].contains(error.number) { return silence(of: address) }
    if error.number == ECONNREFUSED { return absence(at: address) }
    if error.number == EPERM {
      return EarshotError(.unreachable, "\(address) is blocked in Bluetooth; run `bluetoothctl unblock \(address)`")
    }
    return EarshotError(.unreachable, "cannot reach \(address) over Bluetooth (\(error.reason.lowercased()))")
  }

  static func notAnAddress(_ text: String) -> EarshotError {
    let shown = String(text.prefix(80)).printable
    return EarshotError(.invalidArgument, "\"\(shown)\" is not a Bluetooth address such as 00:00:5E:00:53:01")
  }

  static func ownAddress(_ address: BluetoothAddress) -> EarshotError {
    EarshotError(.invalidArgument, "\(address) is this machine's own Bluetooth adapter")
  }

  private static func absence(at address: BluetoothAddress) -> EarshotError {
    EarshotError(.unreachable, "\(address) is in range, but the program is not running there")
  }

  private static func silence(of address: BluetoothAddress) -> EarshotError {
    EarshotError(.unreachable, "\(address) does not answer; it is out of range, hidden, or its Bluetooth is off")
  }
}
