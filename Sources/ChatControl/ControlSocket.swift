import CLinux
import EarshotLinux
import Glibc

/// The Unix socket between commands and the service.
package enum ControlSocket {
  /// Named after the data folder's inode, so that profiles and data homes never share one.
  package static func path(forDataFolder folder: String, in runtimeFolder: String) throws(SystemError) -> String {
    var status = stat()
    try systemCall("stat") { stat(folder, &status) }
    return "\(runtimeFolder)/control-\(String(status.st_dev, radix: 16))-\(String(status.st_ino, radix: 16))"
  }

  /// Replaces whatever a killed service left behind. The caller holds the `ServiceLock`.
  package static func bind(at path: String) throws(SystemError) -> Int32 {
    unlink(path)
    return try open(path) { socket, address throws(SystemError) in
      try Sockets.bind(socket, to: address)
      try systemCall("chmod") { chmod(path, 0o600) }
    }
  }

  /// The socket does not block.
  static func connect(to path: String) throws(SystemError) -> Int32 {
    try open(path) { socket, address throws(SystemError) in _ = try Sockets.beginConnecting(socket, to: address) }
  }

  /// The process at the other end; nil unless it is the same user's.
  package static func ownProcess(behind socket: Int32) -> pid_t? {
    var user: uid_t = 0
    var process: pid_t = 0
    return clinux_peer_credentials(socket, &user, &process) == 0 && user == geteuid() ? process : nil
  }

  /// Writes what the socket takes, and drops that from `bytes`.
  package static func write(_ bytes: inout ArraySlice<UInt8>, to socket: Int32) throws(SystemError) {
    do {
      while !bytes.isEmpty {
        let count = try systemCall("send") {
          bytes.withUnsafeBytes { send(socket, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
        }
        bytes = bytes.dropFirst(count)
      }
    } catch {
      if !error.wouldBlock { throw error }
    }
  }

  private static func open(
    _ path: String, attach: (Int32, sockaddr_un) throws(SystemError) -> Void
  ) throws(SystemError) -> Int32 {
    var address = sockaddr_un()
    address.sun_family = sa_family_t(AF_UNIX)
    let capacity = MemoryLayout.size(ofValue: address.sun_path)
    // A path that is too long for an address is reached through its folder's descriptor.
    let folder = try systemCall("open") { Glibc.open(Files.parent(of: path), O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
    defer { close(folder) }
    let short = path.utf8.count < capacity ? path : "/proc/self/fd/\(folder)/\(path.split(separator: "/").last ?? "")"
    withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: short.utf8.prefix(capacity - 1)) }
    let socket = try Sockets.open(family: AF_UNIX, type: SOCK_STREAM)
    do {
      try attach(socket, address)
    } catch {
      close(socket)
      throw error
    }
    return socket
  }
}
