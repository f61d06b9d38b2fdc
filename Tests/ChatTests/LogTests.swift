import ChatModel
import ChatPlatform
import EarshotLinux
import Testing

struct LogTests {
  private let time: String = "2026-01-02T03:04:05.678Z"

  @Test func theLogKeepsTheNewestEntriesWithinItsBound() throws {
    let scratch = try Scratch()
    let path = scratch.profile.logPath
    let file = LogFile(path: path, takesStandardError: false)
    let written = (0..<2000).map {
      LogEntry(time: time, level: .info, text: "\($0) \(String(repeating: "x", count: 900))")
    }
    for entry in written { file.append(entry) }
    let kept = try LogFile.entries(at: path)
    #expect(kept.count > 500 && kept == Array(written.suffix(kept.count)))
    #expect(try Files.list(scratch.profile.dataFolder) == ["earshot.log", "earshot.log.old"])
    for name in [path, "\(path).old"] { #expect(try #require(try Files.read(name)).count <= LogFile.largestSize) }
  }

  @Test func aPeerCannotForgeAnEntryOrFloodTheLog() {
    let text = "eve\n\(time) error forged" + String(repeating: "\u{301}", count: 50_000)
    let entry = LogEntry(time: time, level: .warning, text: text)
    #expect(!entry.line.utf8.contains(0x0A) && entry.line.utf8.count < 4100)
    #expect(LogEntry(line: entry.line) == entry)
  }

  @Test func whatACrashWroteCountsAsAnError() {
    let entry = LogEntry(line: "Fatal error: \u{1B}[2J")
    #expect(entry == LogEntry(time: nil, level: .error, text: "Fatal error: \\u{1b}[2J"))
    #expect(LogLevel.allCases.filter(LogLevel.warning.admits) == [.error, .warning])
  }
}
