import CLinux
import Glibc

/// A file or folder that stays open for as long as this object lives. Names are bytes, relative to a folder.
package final class OpenFile {
  package typealias Name = [UInt8]

  /// The base of paths. An absolute one ignores it.
  package static var workingFolder: OpenFile { OpenFile(owning: AT_FDCWD) }

  package let descriptor: Int32

  private init(owning descriptor: Int32) { self.descriptor = descriptor }

  deinit { if descriptor >= 0 { close(descriptor) } }

  package func open(_ name: Name, _ flags: Int32, mode: mode_t = 0o666) throws(SystemError) -> OpenFile {
    OpenFile(owning: try systemCall("open") { openat(descriptor, name.cString, flags | O_CLOEXEC | O_NOCTTY, mode) })
  }

  package func openFolder(_ name: Name, followingLink: Bool = false) throws(SystemError) -> OpenFile {
    try open(name, O_RDONLY | O_DIRECTORY | (followingLink ? 0 : O_NOFOLLOW))
  }

  package func status() throws(SystemError) -> stat {
    var status = stat()
    try systemCall("fstat") { fstat(descriptor, &status) }
    return status
  }

  package func status(of name: Name, followingLink: Bool = false) throws(SystemError) -> stat {
    var status = stat()
    try systemCall("stat") { fstatat(descriptor, name.cString, &status, followingLink ? 0 : AT_SYMLINK_NOFOLLOW) }
    return status
  }

  /// In the order of their bytes, without `.` and `..`.
  package func names() throws(SystemError) -> [Name] {
    let copy = try systemCall("open") { openat(descriptor, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
    guard let folder = fdopendir(copy) else {
      defer { close(copy) }
      throw SystemError("opendir")
    }
    defer { closedir(folder) }
    var names: [Name] = []
    while true {
      errno = 0
      guard let start = readdir(folder)?.pointer(to: \.d_name.0) else { break }
      names.append(Array(UnsafeRawBufferPointer(start: start, count: strlen(start))))
    }
    guard errno == 0 else { throw SystemError("readdir") }
    return names.filter { !$0.isDots }.sorted { $0.lexicographicallyPrecedes($1) }
  }

  package func linkTarget(of name: Name) throws(SystemError) -> [UInt8] {
    var target = [CChar](repeating: 0, count: Int(PATH_MAX))
    let count = try systemCall("readlink") { readlinkat(descriptor, name.cString, &target, Int(PATH_MAX)) }
    return target[..<count].map(UInt8.init(bitPattern:))
  }

  package func makeFolder(_ name: Name, mode: mode_t = 0o777) throws(SystemError) {
    try systemCall("mkdir") { mkdirat(descriptor, name.cString, mode) }
  }

  /// Also creates missing parents. It is no fault if it is there.
  package func makeFolders(_ path: Name) throws(SystemError) {
    for end in Array(path.indices.filter { $0 > 0 && path[$0] == .slash }) + [path.count] {
      let start = Array(path[..<end])
      do {
        try makeFolder(start)
      } catch {
        guard (try? status(of: start, followingLink: true)) != nil else { throw error }
      }
    }
  }

  package func makeLink(_ name: Name, to target: [UInt8]) throws(SystemError) {
    try systemCall("symlink") { symlinkat(target.cString, descriptor, name.cString) }
  }

  /// Of the entry with this name, or else of the file itself. Not every file system allows it, which is no fault.
  package func setModified(_ time: timespec, of name: Name? = nil) {
    let times = [timespec(tv_sec: 0, tv_nsec: Int(clinux_time_unchanged)), time]
    _ = name.map { utimensat(descriptor, $0.cString, times, AT_SYMLINK_NOFOLLOW) } ?? futimens(descriptor, times)
  }

  /// Removes a file, a link, or a folder with all that is in it. It follows no link.
  package func remove(_ name: Name) throws(SystemError) {
    let isFolder = try status(of: name).st_mode & S_IFMT == S_IFDIR
    if isFolder {
      let folder = try openFolder(name)
      for child in try folder.names() { try folder.remove(child) }
    }
    try systemCall("unlink") { unlinkat(descriptor, name.cString, isFolder ? AT_REMOVEDIR : 0) }
  }

  /// Throws `EEXIST` rather than replace anything.
  package func move(_ name: Name, to folder: OpenFile, as newName: Name) throws(SystemError) {
    do {
      try systemCall("rename") {
        clinux_rename_no_replace(descriptor, name.cString, folder.descriptor, newName.cString)
      }
    } catch {
      guard error.number == EINVAL || error.number == ENOSYS else { throw error }
      // Some network file systems lack the flag. There the name is claimed first, by something empty.
      let isFolder = try status(of: name).st_mode & S_IFMT == S_IFDIR
      if isFolder { try folder.makeFolder(newName) } else { _ = try folder.open(newName, O_WRONLY | O_CREAT | O_EXCL) }
      try systemCall("rename") { renameat(descriptor, name.cString, folder.descriptor, newName.cString) }
    }
  }

  /// Fewer than `count` only at the end of the file.
  package func read(_ count: Int, at offset: Int) throws(SystemError) -> [UInt8] {
    var failure: SystemError?
    let bytes = [UInt8](unsafeUninitializedCapacity: count) { buffer, filled in
      do throws(SystemError) {
        while filled < count, let start = buffer.baseAddress {
          let got = try systemCall("read") { pread(descriptor, start + filled, count - filled, offset + filled) }
          if got == 0 { break }
          filled += got
        }
      } catch {
        failure = error
      }
    }
    if let failure { throw failure }
    return bytes
  }

  package func write(_ bytes: ArraySlice<UInt8>, at offset: Int) throws(SystemError) {
    var done = 0
    while done < bytes.count {
      done += try systemCall("write") {
        bytes.dropFirst(done).withUnsafeBytes { pwrite(descriptor, $0.baseAddress, $0.count, offset + done) }
      }
    }
  }

  /// Whether a file holds more or less than its status says, as the kernel's own files do. Those take no blocks.
  package func misstatesSize(_ status: stat) -> Bool {
    status.st_blocks == 0 && (try? read(2, at: max(status.st_size - 1, 0)).count) != min(status.st_size, 1)
  }

  /// Where the next bytes that are no hole begin; nil if only a hole is left.
  package func nextData(from offset: Int) -> Int? {
    let found = clinux_seek_data(descriptor, offset)
    return found >= 0 ? found : errno == ENXIO ? nil : offset
  }
}

extension UInt8 {
  package static let slash: UInt8 = UInt8(ascii: "/")
  package static let dot: UInt8 = UInt8(ascii: ".")
}

extension [UInt8] {
  /// Whether it is `.` or `..`.
  package var isDots: Bool { self == [.dot] || self == [.dot, .dot] }
  package var cString: [CChar] { map(CChar.init(truncatingIfNeeded:)) + [0] }
}
