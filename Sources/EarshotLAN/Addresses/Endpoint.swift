import EarshotLinux
import Glibc

/// An address and a port, written `1.2.3.4:port` or `[v6%zone]:port`.
struct Endpoint: Hashable, Sendable, CustomStringConvertible {
  let ip: IPAddress
  /// An interface's name or number, kept only where the address needs one.
  let zone: String?
  let port: UInt16

  init(ip: IPAddress, zone: String? = nil, port: UInt16) {
    self.ip = ip
    self.zone = ip.needsZone ? zone : nil
    self.port = port
  }

  /// `host` is numeric, with or without a zone.
  init?(host: Substring, port: UInt16) {
    let parts = host.split(separator: "%", maxSplits: 1, omittingEmptySubsequences: false)
    guard let ip = IPAddress(parts[0]) else { return nil }
    let zone = parts.dropFirst().first.map(String.init)
    if let zone {
      guard ip.isVersion6, (1..<Int(IF_NAMESIZE)).contains(zone.utf8.count),
        zone.utf8.allSatisfy({ (0x21..<0x7F).contains($0) })
      else { return nil }
    }
    self.init(ip: ip, zone: zone, port: port)
  }

  /// Reads `description`.
  init?(_ text: String) {
    guard let (host, digits) = Self.split(text), let port = digits.flatMap(Self.port) else { return nil }
    self.init(host: host, port: port)
  }

  /// Nil for any family but IPv4 and IPv6.
  init?(socketAddress: UnsafeRawPointer) {
    switch Int32(socketAddress.loadUnaligned(as: sa_family_t.self)) {
    case AF_INET:
      let raw = socketAddress.loadUnaligned(as: sockaddr_in.self)
      self.init(ip: IPAddress(raw.sin_addr), port: UInt16(bigEndian: raw.sin_port))
    case AF_INET6:
      let raw = socketAddress.loadUnaligned(as: sockaddr_in6.self)
      self.init(
        ip: IPAddress(raw.sin6_addr), zone: Self.zone(ofInterface: raw.sin6_scope_id),
        port: UInt16(bigEndian: raw.sin6_port))
    default:
      return nil
    }
  }

  static func nearEnd(of socket: Int32) -> Endpoint? { query { getsockname(socket, $0, $1) } }
  static func farEnd(of socket: Int32) -> Endpoint? { query { getpeername(socket, $0, $1) } }

  /// Takes `host[:port]` apart. An IPv6 host needs brackets to have a port.
  static func split(_ text: String) -> (host: Substring, port: Substring?)? {
    if text.hasPrefix("[") {
      guard let bracket = text.firstIndex(of: "]") else { return nil }
      let (host, rest) = (text[..<bracket].dropFirst(), text[bracket...].dropFirst())
      guard host.contains(":"), rest.isEmpty || rest.hasPrefix(":") else { return nil }
      return (host, rest.isEmpty ? nil : rest.dropFirst())
    }
    let parts = text.split(separator: ":", omittingEmptySubsequences: false)
    return parts.count == 2 ? (parts[0], parts[1]) : (text[...], nil)
  }

  /// Nil unless it is 1 to 65535.
  static func port(_ digits: Substring) -> UInt16? {
    guard digits.allSatisfy(\.isNumber), let port = UInt16(digits), port != 0 else { return nil }
    return port
  }

  static func zone(ofInterface index: UInt32) -> String? {
    guard index != 0 else { return nil }
    return withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(IF_NAMESIZE)) { buffer in
      buffer.baseAddress.flatMap { if_indextoname(index, $0) }.map { String(cString: $0) }
    }
  }

  var host: String { zone.map { "\(ip)%\($0)" } ?? "\(ip)" }
  var description: String { ip.isVersion6 ? "[\(host)]:\(port)" : "\(host):\(port)" }

  func connect(_ socket: Int32) async throws(SystemError) {
    guard ip.isVersion6 else {
      var raw = sockaddr_in()
      (raw.sin_family, raw.sin_port) = (sa_family_t(AF_INET), port.bigEndian)
      ip.copy(into: &raw.sin_addr)
      return try await Sockets.connect(socket, to: raw)
    }
    var raw = SocketAddress6(port: port)
    ip.copy(into: &raw.address)
    if let zone {
      raw.scope = UInt32(zone) ?? if_nametoindex(zone)
      if raw.scope == 0 { throw SystemError("if_nametoindex", number: ENODEV) }
    }
    try await Sockets.connect(socket, to: raw)
  }

  private static func query(
    _ call: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32
  ) -> Endpoint? {
    var storage = sockaddr_storage()
    var size = socklen_t(MemoryLayout<sockaddr_storage>.size)
    return withUnsafeMutablePointer(to: &storage) { pointer in
      let raw = UnsafeMutableRawPointer(pointer)
      return call(raw.assumingMemoryBound(to: sockaddr.self), &size) == 0 ? Endpoint(socketAddress: raw) : nil
    }
  }
}
