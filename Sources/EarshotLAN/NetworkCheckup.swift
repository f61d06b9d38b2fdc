import CAvahi
import EarshotLinux
import EarshotTransport
import Glibc

/// Looks once at what the `tcp` transport needs. Nothing is sent or announced.
package enum NetworkCheckup {
  package static func interfaces() -> Finding {
    let addresses = LocalAddress.current() ?? []
    if let reason = TransportStatus(listeningOn: addresses, port: 0).reason {
      let fault = Finding("interfaces", reason: reason)
      return Finding(fault.check, fault.detail, fix: fault.fix.map { "\($0); `ip -brief address` shows the result" })
    }
    let usable = LocalAddress.worthSharing(addresses).filter { $0.reach != .containers }
    return Finding("interfaces", usable.map { "\($0.interface) \($0.ip)" }.joined(separator: ", "))
  }

  /// The port that a transport started now would listen on, or why there is none.
  package static func freePort(from preferred: UInt16) -> (port: UInt16?, reason: String?) {
    do {
      let socket = try ListeningSocket.open(from: preferred)
      close(socket.descriptor)
      return (socket.port, nil)
    } catch {
      return (nil, TransportStatus(cannotListen: error).reason)
    }
  }

  /// A mute daemon keeps Avahi's thread for much longer than `timeout`, so this is for a process that soon ends.
  package static func avahi(timeout: Duration) async -> Finding {
    let answer = Promise<Finding>()
    AvahiLoop.reactor.execute {
      answer.fulfil(askAvahi().map { Finding("avahi", reason: $0.advice) } ?? Finding("avahi", "running"))
    }
    let finding = try? await answer.value(within: timeout, on: Reactor.shared)
    return finding ?? Finding("avahi", reason: AvahiFault.mute.advice)
  }

  private static func askAvahi() -> AvahiFault? {
    var failure: Int32 = 0
    guard let client = avahi_client_new(AvahiLoop.poll, AVAHI_CLIENT_NO_FAIL, nil, nil, &failure) else {
      return AvahiFault(connecting: failure)
    }
    defer { avahi_client_free(client) }
    guard avahi_client_get_state(client) != AVAHI_CLIENT_CONNECTING else { return .noDaemon }
    // An empty group announces nothing, and is refused where publishing is forbidden. It goes with the client.
    return avahi_entry_group_new(client, nil, nil) == nil ? AvahiFault(publishing: avahi_client_errno(client)) : nil
  }
}
