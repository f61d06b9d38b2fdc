import ChatControl
import EarshotLinux
import Glibc

/// A file, a pipe or standard input, read once from its start to its end.
struct InputFile {
  static let standardInput: String = "-"
  /// How long a named pipe may be without a writer, who may have been started at the same moment as we.
  private static let writerGrace: Double = 2

  let path: String

  /// Whether the service could not read it later, or would find something else or nothing there.
  var isFleeting: Bool {
    guard path != Self.standardInput else { return true }
    guard let status = try? OpenFile.workingFolder.status(of: path.fileSystemBytes, followingLink: true) else {
      return false
    }
    guard status.st_mode & S_IFMT == S_IFREG else { return status.st_mode & S_IFMT == S_IFIFO }
    return ["/dev/stdin", "/dev/fd/", "/proc/"].contains(where: path.hasPrefix)
      || (try? open().misstatesSize(status)) == true
  }

  func forEachPiece(_ body: ([UInt8]) throws -> Void) throws {
    let file = path == Self.standardInput ? nil : try explained(open)
    let descriptor = file?.descriptor ?? 0
    defer { withExtendedLifetime(file) {} }
    var mayLackWriter = file != nil && waitUntilReadable([descriptor], seconds: Self.writerGrace).isEmpty
    while true {
      let piece = try explained { try Files.readSome(from: descriptor, upTo: 256 << 10) }
      guard piece != [] || !mayLackWriter else {
        throw Failure(.usage, "nothing writes to the pipe \(path); start its writer first")
      }
      if piece == [] { return }
      mayLackWriter = false
      if let piece { try body(piece) } else { _ = waitUntilReadable([descriptor]) }
    }
  }

  private func open() throws -> OpenFile {
    try OpenFile.workingFolder.open(path.fileSystemBytes, O_RDONLY | O_NONBLOCK)
  }

  private func explained<Value>(_ body: () throws -> Value) throws -> Value {
    do { return try body() } catch let error as SystemError {
      let name = path == Self.standardInput ? "standard input" : path
      throw Failure(.usage, "cannot read \(name): \(error.reason); check the path, and that you may read it")
    }
  }
}
