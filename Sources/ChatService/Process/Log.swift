import EarshotCore
import EarshotLinux
import FoundationEssentials
import Glibc

/// The service's log, on standard error. It never holds the text of a message or a note.
@MainActor
final class Log {
  private static let fileBytes: Int = 512 << 10
  private let isSilent: Bool
  private var path: String?

  init(isSilent: Bool = false) { self.isSilent = isSilent }

  /// Makes the file standard error, so that it also gets what libraries and a crash have to say.
  func redirect(to path: String) {
    self.path = path
    var descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0o600)
    if descriptor < 0 { descriptor = open("/dev/null", O_WRONLY | O_CLOEXEC) }
    dup2(descriptor, 2)
    close(descriptor)
  }

  func write(_ text: String) {
    guard !isSilent else { return }
    if let path, lseek(2, 0, SEEK_END) > Self.fileBytes {
      if rename(path, "\(path).old") == 0 { redirect(to: path) } else { _ = ftruncate(2, 0) }
    }
    let time = Date().formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
    try? Files.writeAll(Array("\(time) \(text.printable)\n".utf8), to: 2)
  }
}
