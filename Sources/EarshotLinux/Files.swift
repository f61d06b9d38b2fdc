import Glibc

/// Small files that only their owner may read.
package enum Files {
  /// Nil if there is no such file. A file longer than `limit` throws `EFBIG`.
  package static func read(_ path: String, limit: Int = 1 << 20) throws(SystemError) -> [UInt8]? {
    let descriptor: Int32
    do {
      descriptor = try systemCall("open") { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) }
    } catch {
      if error.number == ENOENT { return nil }
      throw error
    }
    defer { close(descriptor) }
    var contents: [UInt8] = []
    var chunk = [UInt8](repeating: 0, count: 4096)
    while case let count = try systemCall("read", { Glibc.read(descriptor, &chunk, 4096) }), count > 0 {
      contents += chunk[..<count]
      if contents.count > limit { throw SystemError("read", number: EFBIG) }
    }
    return contents
  }

  /// After a crash the file is whole, old or new. Without `replacing`, an existing file throws `EEXIST`.
  package static func writeAtomically(_ bytes: [UInt8], to path: String, replacing: Bool = true) throws(SystemError) {
    let draft = "\(path).\(String(UInt32.random(in: 0 ... .max), radix: 16)).new"
    let descriptor = try systemCall("open") { open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
    defer {
      close(descriptor)
      unlink(draft)
    }
    try writeAll(bytes, to: descriptor)
    try systemCall("fsync") { fsync(descriptor) }
    try systemCall("rename") { replacing ? rename(draft, path) : link(draft, path) }
    try syncFolder(parent(of: path))
  }

  /// One read: empty at the end, and nil if it would block.
  package static func readSome(from descriptor: Int32, upTo limit: Int) throws(SystemError) -> [UInt8]? {
    var outcome: Result<Int, SystemError> = .success(0)
    let bytes = [UInt8](unsafeUninitializedCapacity: limit) { buffer, count in
      outcome = Result { () throws(SystemError) in
        try systemCall("read") { Glibc.read(descriptor, buffer.baseAddress, limit) }
      }
      count = (try? outcome.get()) ?? 0
    }
    guard case .failure(let error) = outcome else { return bytes }
    if error.wouldBlock { return nil }
    throw error
  }

  /// For a descriptor that blocks.
  package static func writeAll(_ bytes: [UInt8], to descriptor: Int32) throws(SystemError) {
    var rest = bytes[...]
    while !rest.isEmpty {
      rest = rest.dropFirst(
        try systemCall("write") { rest.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) } })
    }
  }

  package static func syncFolder(_ path: String) throws(SystemError) {
    let descriptor = try systemCall("open") { open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
    defer { close(descriptor) }
    try systemCall("fsync") { fsync(descriptor) }
  }

  /// Creates the folder and any missing parents, for the owner alone.
  package static func makeFolders(_ path: String) throws(SystemError) {
    if mkdir(path, 0o700) == 0 || errno == EEXIST { return }
    guard errno == ENOENT, parent(of: path) != path else { throw SystemError("mkdir") }
    try makeFolders(parent(of: path))
    guard mkdir(path, 0o700) == 0 || errno == EEXIST else { throw SystemError("mkdir") }
  }

  /// As `makeFolders`, and throws `EPERM` unless it is a real folder of ours. Others lose any access to it.
  package static func makePrivateFolder(_ path: String) throws(SystemError) {
    try makeFolders(path)
    var status = stat()
    try systemCall("lstat") { lstat(path, &status) }
    guard status.st_mode & S_IFMT == S_IFDIR, status.st_uid == geteuid() else {
      throw SystemError("lstat", number: EPERM)
    }
    if status.st_mode & 0o077 != 0 { try systemCall("chmod") { chmod(path, status.st_mode & 0o700) } }
  }

  /// The names in a folder, sorted, without `.` and `..`.
  package static func list(_ path: String) throws(SystemError) -> [String] {
    try OpenFile.workingFolder.openFolder(Array(path.utf8), followingLink: true).names()
      .map { String(decoding: $0, as: UTF8.self) }
  }

  /// With every link followed, or as it is if it leads nowhere.
  package static func realPath(of path: String) -> String {
    guard let resolved = realpath(path, nil) else { return path }
    defer { free(resolved) }
    return String(cString: resolved)
  }

  package static func parent(of path: String) -> String {
    guard let slash = path.utf8.lastIndex(of: UInt8(ascii: "/")) else { return "." }
    return slash == path.startIndex ? "/" : String(path[..<slash])
  }
}
