import EarshotCore
import FoundationEssentials
import Glibc

/// Numbers, times and tables for people.
enum Format {
  static let dayAndTime: String = "%Y-%m-%d %H:%M"
  /// A message that took a minute or more is late.
  private static let lateAfter: Int64 = 60_000

  static func count(_ number: Int, _ noun: String) -> String { "\(number) \(noun)\(number == 1 ? "" : "s")" }

  /// It goes before a sentence, where no text of a peer can push it off the screen.
  static func warning(_ text: String?) -> String { text.map { "Warning: \($0) " } ?? "" }

  static func span(_ seconds: Double) -> String {
    let whole = Int(min(seconds, 1e9).rounded(.up))
    if whole < 90 { return "\(whole) s" }
    return whole < 5400 ? "\((whole + 30) / 60) min" : "\((whole + 1800) / 3600) h"
  }

  /// Empty where there is no room for one.
  static func bar(_ fraction: Double, width: Int) -> String {
    guard width >= 7 else { return "" }
    let filled = Int(min(max(fraction, 0), 1) * Double(width - 2))
    return "[\(String(repeating: "=", count: filled))\(String(repeating: " ", count: width - 2 - filled))]"
  }

  /// RFC 3339, in UTC.
  static func timestamp(_ milliseconds: Int64) -> String {
    // The fraction keeps a rounding error from reaching the millisecond before.
    Date(timeIntervalSince1970: (Double(milliseconds) + 0.4) / 1000).formatted(
      Date.ISO8601FormatStyle(includingFractionalSeconds: true))
  }

  /// A command that runs for long calls this now and then, since a laptop's time zone changes as it travels.
  static func followTimeZone() { tzset() }

  static func localTime(_ milliseconds: Int64, as pattern: String = "%H:%M") -> String {
    // Swift 6.0 miscompiles the shorter form, in which one tuple declares these and an array for the text.
    var seconds = time_t(milliseconds / 1000)
    var parts = tm()
    localtime_r(&seconds, &parts)
    return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 64) { text in
      let count = text.baseAddress.map { strftime($0, text.count, pattern, &parts) } ?? 0
      return String(decoding: text[..<count], as: UTF8.self)
    }
  }

  static func localDay(_ milliseconds: Int64) -> String { localTime(milliseconds, as: "%a %Y-%m-%d") }

  /// Nil unless it came late.
  static func lateness(written: Int64, arrived: Int64) -> String? {
    guard arrived - written >= lateAfter else { return nil }
    return "late, came \(localTime(arrived, as: localDay(written) == localDay(arrived) ? "%H:%M" : dayAndTime))"
  }

  /// What follows `/me`, in a message that tells of its author in the third person.
  static func action(in text: String) -> String? {
    text.utf8.starts(with: "/me ".utf8) ? String(decoding: text.utf8.dropFirst(4), as: UTF8.self) : nil
  }

  /// Further lines of the text are indented, so that none can pass for a message or a notice of its own.
  static func message(_ text: String, from sender: String, at time: String) -> String {
    let action = action(in: text)
    let lines = (action ?? text).lines
    return
      "\(time) \(action == nil ? "<\(sender)>" : "* \(sender)") \(lines.map(\.printable).joined(separator: "\n    | "))"
  }

  /// Lines columns up. Cells are made printable here.
  static func table(_ rows: [[String]], indent: String = "") -> String {
    let rows = rows.map { $0.map(\.printable) }
    let widths = (rows.first ?? []).indices.map { column in rows.map { Cells.width(of: $0[column]) }.max() ?? 0 }
    return rows.map { row in
      var line = zip(row, widths).filter { $1 > 0 }.map {
        $0 + String(repeating: " ", count: $1 - Cells.width(of: $0) + 2)
      }.joined()
      while line.last == " " { line.removeLast() }
      return indent + line
    }.joined(separator: "\n")
  }
}
