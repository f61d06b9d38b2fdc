import EarshotLinux
import Glibc

/// One socket that listens on every address, of IPv6 too where the kernel has it. The caller closes it.
struct ListeningSocket: Sendable {
  static let portsTried: Int = 256

  let descriptor: Int32
  let port: UInt16
  let hasVersion6: Bool

  /// Takes `preferred`, or the next port that is free, or failing that any. Zero means any.
  static func open(from preferred: UInt16, triesVersion6: Bool = true) throws(SystemError) -> ListeningSocket {
    for port in (preferred ... .max).prefix(portsTried) {
      do {
        return try open(on: port, triesVersion6: triesVersion6)
      } catch {
        guard isTaken(error) else { throw error }
      }
    }
    return try open(on: 0, triesVersion6: triesVersion6)
  }

  private static func open(on port: UInt16, triesVersion6: Bool) throws(SystemError) -> ListeningSocket {
    if triesVersion6 {
      do {
        return try ListeningSocket(port: port, hasVersion6: true)
      } catch {
        if isTaken(error) { throw error }
      }
    }
    return try ListeningSocket(port: port, hasVersion6: false)
  }

  private static func isTaken(_ error: SystemError) -> Bool {
    error.call != "socket" && (error.number == EADDRINUSE || error.number == EACCES)
  }

  private init(port: UInt16, hasVersion6: Bool) throws(SystemError) {
    let descriptor = try Sockets.open(family: hasVersion6 ? AF_INET6 : AF_INET, type: SOCK_STREAM)
    do {
      // A restart gets its port back although old connections linger on it.
      try Sockets.setOption(descriptor, level: SOL_SOCKET, name: SO_REUSEADDR, to: Int32(1))
      if hasVersion6 {
        try Sockets.setOption(descriptor, level: Int32(IPPROTO_IPV6), name: IPV6_V6ONLY, to: Int32(0))
        try Sockets.bind(descriptor, to: SocketAddress6(port: port))
      } else {
        var any = sockaddr_in()
        (any.sin_family, any.sin_port) = (sa_family_t(AF_INET), port.bigEndian)
        try Sockets.bind(descriptor, to: any)
      }
      // Two such sockets can be bound to one port; only listening settles whose it is.
      try systemCall("listen") { listen(descriptor, SOMAXCONN) }
    } catch {
      close(descriptor)
      throw error
    }
    self.descriptor = descriptor
    self.port = Endpoint.nearEnd(of: descriptor)?.port ?? port
    self.hasVersion6 = hasVersion6
  }
}
