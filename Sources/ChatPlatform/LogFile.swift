import EarshotLinux
import Glibc

/// The log on disk: the file that is written, and the one before it.
package final class LogFile {
  package static let largestSize: Int = 512 << 10

  private let path: String
  private let takesStandardError: Bool
  private var descriptor: Int32 = -1

  /// Oldest first.
  package static func entries(at path: String) throws(EarshotError) -> [LogEntry] {
    var entries: [LogEntry] = []
    for file in ["\(path).old", path] {
      do {
        // What a crash writes comes on top of `largestSize`.
        let lines = (try Files.read(file, limit: largestSize * 16) ?? []).split(separator: UInt8(ascii: "\n"))
        entries += lines.map { LogEntry(line: String(decoding: $0, as: UTF8.self)) }
      } catch {
        throw EarshotError(.storage, "cannot read \(file): \(error.reason); mend or remove the file")
      }
    }
    return entries
  }

  /// As standard error, the file also gets what libraries and a crash have to say.
  package init(path: String, takesStandardError: Bool) {
    self.path = path
    self.takesStandardError = takesStandardError
    reopen()
  }

  deinit { close(descriptor) }

  /// A log that cannot be written is no reason to stop.
  package func append(_ entry: LogEntry) {
    let bytes = Array("\(entry.line)\n".utf8)
    if lseek(descriptor, 0, SEEK_END) + bytes.count > Self.largestSize {
      if rename(path, "\(path).old") == 0 || errno == ENOENT { reopen() } else { _ = ftruncate(descriptor, 0) }
    }
    try? Files.writeAll(bytes, to: descriptor)
  }

  private func reopen() {
    if descriptor >= 0 { close(descriptor) }
    descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0o600)
    if descriptor < 0 { descriptor = open("/dev/null", O_WRONLY | O_CLOEXEC) }
    if takesStandardError { dup2(descriptor, 2) }
  }
}
