import CGuestLibraries
import Glibc

/// A request whose head has arrived. It is valid until the request ends, on that connection's thread.
struct HTTPRequest {
  let method: String
  let path: String
  let connection: OpaquePointer

  private var socket: Int32 { cguest_socket_of(connection) }
  /// The address and port that the browser has reached.
  var ownAddress: String { address(from: getsockname).map { "\($0.ip):\($0.port)" } ?? "" }
  var callerAddress: String { address(from: getpeername)?.ip ?? "" }

  func header(_ name: String) -> String? { value(name, of: CGUEST_HEADER) }
  func cookie(_ name: String) -> String? { value(name, of: CGUEST_COOKIE) }
  func parameter(_ name: String) -> String? { value(name, of: CGUEST_PARAMETER) }

  private func value(_ name: String, of kind: cguest_part) -> String? {
    var (start, count): (UnsafePointer<CChar>?, Int) = (nil, 0)
    guard cguest_look_up(connection, kind, name, &start, &count) else { return nil }
    return String(decoding: UnsafeRawBufferPointer(start: start, count: count), as: UTF8.self)
  }

  private func address(from call: (Int32, UnsafeMutablePointer<sockaddr>?, UnsafeMutablePointer<socklen_t>?) -> Int32)
    -> (ip: String, port: UInt16)?
  {
    sockaddr_in(of: socket, from: call).map { address in
      (withUnsafeBytes(of: address.sin_addr) { $0.map(String.init).joined(separator: ".") }, address.sin_port.bigEndian)
    }
  }
}

extension sockaddr_in {
  /// `call` is `getsockname` or `getpeername`.
  init?(
    of socket: Int32, from call: (Int32, UnsafeMutablePointer<sockaddr>?, UnsafeMutablePointer<socklen_t>?) -> Int32
  ) {
    self.init()
    var size = socklen_t(MemoryLayout<Self>.size)
    let result = withUnsafeMutablePointer(to: &self) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { call(socket, $0, &size) }
    }
    guard result == 0 else { return nil }
  }
}
