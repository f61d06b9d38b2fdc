import CLinux
import EarshotLinux
import Glibc

/// Listens for the kernel's word that an interface or an address has changed. Use it on the shared reactor only.
struct NetworkMonitor {
  private let descriptor: Int32
  private let registration: Reactor.Registration

  init(onChange: @escaping @Sendable () -> Void) throws(SystemError) {
    let descriptor = try Sockets.open(family: AF_NETLINK, type: SOCK_RAW, protocol: NETLINK_ROUTE)
    do {
      var address = sockaddr_nl()
      address.nl_family = sa_family_t(AF_NETLINK)
      address.nl_groups = UInt32(RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR)
      try Sockets.bind(descriptor, to: address)
      registration = try Reactor.shared.watch(descriptor, for: .readable) { _ in
        // The listener reads the whole state afresh, so neither the messages nor the loss of some matter.
        while recv(descriptor, nil, 0, Int32(MSG_TRUNC)) >= 0 || errno == ENOBUFS {}
        onChange()
      }
    } catch {
      Glibc.close(descriptor)
      throw error
    }
    self.descriptor = descriptor
  }

  func close() {
    Reactor.shared.unwatch(registration)
    Glibc.close(descriptor)
  }
}
