import EarshotCore
import EarshotLinux
import FoundationEssentials
import Glibc

/// The service's log, on standard error. It never holds the text of a message or a note.
@MainActor
final class Log {
  private static let fileBytes: Int = 512 << 10
  /// Until `redirect`, a detached service's standard error is only for why it could not start.
  private var held: [String]?
  private var path: String?

  init(holdsUntilRedirected: Bool) { held = holdsUntilRedirected ? [] : nil }

  /// Makes the file standard error, so that it also gets what libraries and a crash have to say.
  func redirect(to path: String) {
    self.path = path
    var descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0o600)
    if descriptor < 0 { descriptor = open("/dev/null", O_WRONLY | O_CLOEXEC) }
    dup2(descriptor, 2)
    close(descriptor)
    try? Files.writeAll(Array((held ?? []).joined().utf8), to: 2)
    held = nil
  }

  func write(_ text: String) {
    if let path, lseek(2, 0, SEEK_END) > Self.fileBytes {
      if rename(path, "\(path).old") == 0 { redirect(to: path) } else { _ = ftruncate(2, 0) }
    }
    let time = Date().formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
    let line = "\(time) \(text.printable)\n"
    if held == nil { try? Files.writeAll(Array(line.utf8), to: 2) } else { held?.append(line) }
  }
}
