import Glibc

/// A day or a time as people type it. It stands for all of its last unit, so a day reaches to its end.
struct TimeSpan: Equatable {
  /// Milliseconds since 1970. `end` is the first that is not in it.
  let start: Int64
  let end: Int64

  /// It is local time, unless it ends in Z or an offset. `now` is in seconds since 1970.
  init?(_ typed: String, now: Int = time(nil)) {
    var rest = typed.trimmed.lowercased()[...]
    var parts = tm()
    if let days = ["today": 0, "yesterday": -1 as Int32][rest] {
      var seconds = now
      localtime_r(&seconds, &parts)
      (parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec) = (parts.tm_mday + days, 0, 0, 0)
      (start, end) = (Self.instant(parts, offset: nil), Self.instant(parts, days: 1, offset: nil))
      return
    }
    let offset = Self.takeOffset(from: &rest)
    let fields = rest.split(omittingEmptySubsequences: false) { "-t :.".contains($0) }
    let numbers = fields.compactMap { UInt32($0).flatMap(Int32.init(exactly:)) }
    let ranges: [ClosedRange<Int32>] = [1970...9999, 1...12, 1...31, 0...23, 0...59, 0...60, 0...Int32.max]
    guard [3, 5, 6, 7].contains(fields.count), numbers.count == fields.count,
      zip(ranges, numbers).allSatisfy({ $0.contains($1) })
    else { return nil }
    let all = numbers + [0, 0, 0]
    (parts.tm_year, parts.tm_mon, parts.tm_mday) = (all[0] - 1900, all[1] - 1, all[2])
    // This turns 30 February into a day in March.
    var checked = parts
    guard timegm(&checked) >= 0, checked.tm_mday == parts.tm_mday else { return nil }
    (parts.tm_hour, parts.tm_min, parts.tm_sec) = (all[3], all[4], all[5])
    start = Self.instant(parts, offset: offset) + (fields.count == 7 ? Int64((fields[6] + "00").prefix(3)) ?? 0 : 0)
    end =
      [5: 60_000, 6: 1000, 7: 1][fields.count].map { [start] in start + $0 }
      ?? Self.instant(parts, days: 1, offset: offset)
  }

  /// In seconds east of Greenwich.
  private static func takeOffset(from text: inout Substring) -> Int? {
    if text.hasSuffix("z") {
      text.removeLast()
      return 0
    }
    let zone = Array(text.suffix(6))
    guard text.count > 16, let sign = ["+": 1, "-": -1][zone[0]], zone[3] == ":",
      let hours = UInt8(String(zone[1...2])), let minutes = UInt8(String(zone[4...]))
    else { return nil }
    text.removeLast(6)
    return sign * (Int(hours) * 3600 + Int(minutes) * 60)
  }

  private static func instant(_ parts: tm, days: Int32 = 0, offset: Int?) -> Int64 {
    var parts = parts
    (parts.tm_mday, parts.tm_isdst) = (parts.tm_mday + days, -1)
    return Int64(offset.map { timegm(&parts) - $0 } ?? mktime(&parts)) * 1000
  }
}
