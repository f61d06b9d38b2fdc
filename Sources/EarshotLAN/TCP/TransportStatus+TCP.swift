import EarshotLinux
import EarshotTransport

extension TransportStatus {
  /// Up even with no network, since peers on this machine are reached over loopback.
  init(listeningOn local: [LocalAddress], port: UInt16) {
    let shared = LocalAddress.worthSharing(local)
    let main = shared.first { $0.reach != .containers }
    self.init(
      .up, reason: main == nil ? "no network: only this machine is in reach; join a Wi-Fi or plug in a cable" : nil,
      interface: main?.interface ?? "lo", detail: Endpoint(ip: main?.ip ?? .loopback, port: port).description,
      addresses: shared.map { Endpoint(ip: $0.ip, port: port).description })
  }

  init(cannotListen error: SystemError) {
    self.init(
      .unavailable,
      reason: "cannot listen on any TCP port (\(error.reason.lowercased())); check this program's limits and sandbox")
  }
}
