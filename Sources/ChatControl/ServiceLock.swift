import EarshotLinux
import Glibc

/// Holds a data folder for one service, and records where that service listens.
///
/// The kernel releases the lock when the process ends, however it ends. The folder itself is locked as well as a file
/// in it, since a cleaner may delete the file.
package final class ServiceLock {
  // F_OFD_GETLK and F_OFD_SETLK. Unlike `flock`, these can be asked about without being taken.
  private static let query: Int32 = 36
  private static let take: Int32 = 37
  private let folder: String
  private var descriptor: Int32 = -1
  private let folderDescriptor: Int32

  /// Nil if another service holds the folder.
  package static func acquire(in folder: String) throws(SystemError) -> ServiceLock? {
    let lock = ServiceLock(folder)
    guard try lock.lockFile(), !isLocked(folder) else { return nil }
    var range = wholeFile
    range.l_type = Int16(F_RDLCK)
    _ = fcntl(lock.folderDescriptor, take, &range)
    return lock
  }

  package static func isHeld(in folder: String) -> Bool { isLocked(path(in: folder)) || isLocked(folder) }

  /// The process that holds it, if it is among those that can be seen from here.
  package static func holder(in folder: String) -> pid_t? {
    let locked = [path(in: folder), folder].compactMap(identity)
    return ((try? Files.list("/proc")) ?? []).compactMap { pid_t($0) }.first { process in
      ((try? Files.list("/proc/\(process)/fd")) ?? []).contains { number in
        // The description comes first, since asking another's open file for its status can hang.
        let description = (try? Files.read("/proc/\(process)/fdinfo/\(number)")) ?? []
        return String(decoding: description, as: UTF8.self).split(separator: " ").contains("OFDLCK")
          && identity(of: "/proc/\(process)/fd/\(number)").map(locked.contains) == true
      }
    }
  }

  /// Where the latest service listened. It may have gone since.
  static func socketPath(in folder: String) -> String? {
    guard let bytes = try? Files.read(path(in: folder)), let end = bytes.firstIndex(of: 0x0A) else { return nil }
    return String(decoding: bytes[..<end], as: UTF8.self)
  }

  private init(_ folder: String) {
    (self.folder, folderDescriptor) = (folder, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC))
  }

  deinit {
    close(folderDescriptor)
    close(descriptor)
  }

  /// Whether the folder is still where commands look for it.
  package var isInPlace: Bool { Self.identity(of: "/proc/self/fd/\(folderDescriptor)") == Self.identity(of: folder) }

  /// Locks the file, anew if it was deleted or replaced. False if somebody else has it.
  package func lockFile() throws(SystemError) -> Bool {
    let path = Self.path(in: folder)
    if descriptor >= 0, Self.identity(of: "/proc/self/fd/\(descriptor)") == Self.identity(of: path) { return true }
    let file = try systemCall("open") { open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600) }
    var range = Self.wholeFile
    guard fcntl(file, Self.take, &range) == 0 else {
      defer { close(file) }
      guard errno == EAGAIN || errno == EACCES else { throw SystemError("fcntl") }
      return false
    }
    close(descriptor)
    descriptor = file
    return true
  }

  /// Overwrites in place, which needs no new space on a full disk.
  package func record(socketPath: String) throws(SystemError) {
    let line = Array("\(socketPath)\n".utf8)
    try systemCall("lseek") { lseek(descriptor, 0, SEEK_SET) }
    try Files.writeAll(line, to: descriptor)
    try systemCall("ftruncate") { ftruncate(descriptor, line.count) }
  }

  private static func isLocked(_ path: String) -> Bool {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return false }
    defer { close(descriptor) }
    var range = wholeFile
    return fcntl(descriptor, query, &range) == 0 && range.l_type != Int16(F_UNLCK)
  }

  private static func identity(of path: String) -> [UInt]? {
    var status = stat()
    return stat(path, &status) == 0 ? [UInt(status.st_dev), UInt(status.st_ino)] : nil
  }

  private static func path(in folder: String) -> String { "\(folder)/lock" }

  private static var wholeFile: flock {
    flock(l_type: Int16(F_WRLCK), l_whence: Int16(SEEK_SET), l_start: 0, l_len: 0, l_pid: 0)
  }
}
