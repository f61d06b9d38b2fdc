import Glibc

/// The layout of `sockaddr_in6`, whose union keeps Swift from treating it as `BitwiseCopyable`.
struct SocketAddress6: BitwiseCopyable {
  private let family: sa_family_t = sa_family_t(AF_INET6)
  private let port: in_port_t
  private let flow: UInt32 = 0
  var address: (UInt32, UInt32, UInt32, UInt32) = (0, 0, 0, 0)
  var scope: UInt32 = 0

  init(port: UInt16) { self.port = port.bigEndian }
}
