import EarshotLinux
import FoundationEssentials

/// The service's log. People attach it to bug reports, so it never holds the text of a message or a note.
@MainActor
package final class Log {
  package var level: LogLevel = .info
  /// A detached service's standard error is only for why it could not start; any other's gets a copy of the log.
  private let isDetached: Bool
  private var file: LogFile?
  private var held: [LogEntry] = []

  package init(isDetached: Bool) { self.isDetached = isDetached }

  /// Entries so far go there too. A detached service lets go of its standard error.
  package func open(at path: String) {
    file = LogFile(path: path, takesStandardError: isDetached)
    for entry in held { file?.append(entry) }
    held = []
  }

  package func write(_ text: String, _ level: LogLevel = .info) {
    guard self.level.admits(level) else { return }
    let time = Date().formatted(Date.ISO8601FormatStyle(includingFractionalSeconds: true))
    let entry = LogEntry(time: time, level: level, text: text)
    if !isDetached { try? Files.writeAll(Array("\(entry.line)\n".utf8), to: 2) }
    if let file { file.append(entry) } else { held.append(entry) }
  }
}
