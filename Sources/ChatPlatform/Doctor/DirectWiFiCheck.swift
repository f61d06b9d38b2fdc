import Earshot
import EarshotWiFi

/// Tells whether this machine can host and join a direct Wi-Fi network.
enum DirectWiFiCheck {
  private static let name: String = "direct-wifi"

  static func run(timeout: Duration) async -> Finding {
    switch await NetworkManagerRadio(timeout: timeout).survey() {
    case .success(let radio):
      let ability = radio.canHost ? "can host and join" : "can join but not host, so the other side must"
      let price = radio.connection.map { "; you are asked before it leaves \"\($0.printable)\"" } ?? ""
      return Finding(name, "\(radio.interface) \(ability)\(price)")
    case .failure(let fault):
      let reason = "can neither host nor join: \(fault.words(isOwn: true))"
      // Many machines have no NetworkManager or no Wi-Fi, and nothing is wrong with them.
      return fault == .noManager || fault == .noAdapter ? Finding(name, reason) : Finding(name, reason: reason)
    }
  }
}
