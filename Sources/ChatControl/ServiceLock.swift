import EarshotLinux
import Glibc

/// Holds a data folder for one service, and records where that service listens.
///
/// The kernel releases the lock when the process ends, however it ends.
package final class ServiceLock {
  // F_OFD_GETLK and F_OFD_SETLK. Unlike `flock`, these can be asked about without being taken.
  private static let query: Int32 = 36
  private static let take: Int32 = 37
  private let descriptor: Int32

  /// Nil if another service holds the folder.
  package static func acquire(in folder: String) throws(SystemError) -> ServiceLock? {
    let lock = ServiceLock(try systemCall("open") { open(path(in: folder), O_RDWR | O_CREAT | O_CLOEXEC, 0o600) })
    var range = wholeFile
    if fcntl(lock.descriptor, take, &range) == 0 { return lock }
    guard errno == EAGAIN || errno == EACCES else { throw SystemError("fcntl") }
    return nil
  }

  package static func isHeld(in folder: String) -> Bool {
    let descriptor = open(path(in: folder), O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return false }
    defer { close(descriptor) }
    var range = wholeFile
    return fcntl(descriptor, query, &range) == 0 && range.l_type != Int16(F_UNLCK)
  }

  /// Where the latest service listened. It may have gone since.
  static func socketPath(in folder: String) -> String? {
    guard let bytes = try? Files.read(path(in: folder)), let end = bytes.firstIndex(of: 0x0A) else { return nil }
    return String(decoding: bytes[..<end], as: UTF8.self)
  }

  private init(_ descriptor: Int32) { self.descriptor = descriptor }

  deinit { close(descriptor) }

  /// Overwrites in place, which needs no new space on a full disk.
  package func record(socketPath: String) throws(SystemError) {
    let line = Array("\(socketPath)\n".utf8)
    try systemCall("lseek") { lseek(descriptor, 0, SEEK_SET) }
    try Files.writeAll(line, to: descriptor)
    try systemCall("ftruncate") { ftruncate(descriptor, line.count) }
  }

  private static func path(in folder: String) -> String { "\(folder)/lock" }

  private static var wholeFile: flock {
    flock(l_type: Int16(F_WRLCK), l_whence: Int16(SEEK_SET), l_start: 0, l_len: 0, l_pid: 0)
  }
}
