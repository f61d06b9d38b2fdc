/// A point on a clock that never jumps back. It says nothing about the date.
public struct Instant: Hashable, Comparable, Sendable {
  /// Nanoseconds since the clock's own origin.
  public let nanoseconds: Int64

  /// Creates an instant from a clock's reading.
  public init(nanoseconds: Int64) { self.nanoseconds = nanoseconds }

  /// Whether `left` comes first.
  public static func < (left: Instant, right: Instant) -> Bool { left.nanoseconds < right.nanoseconds }

  /// Adds a duration, and stops at the end of time rather than overflowing.
  public static func + (instant: Instant, duration: Duration) -> Instant {
    let (sum, overflowed) = instant.nanoseconds.addingReportingOverflow(duration.wholeNanoseconds)
    return Instant(nanoseconds: overflowed ? .max : sum)
  }

  /// The time from `earlier` to `later`.
  public static func - (later: Instant, earlier: Instant) -> Duration {
    .nanoseconds(later.nanoseconds - earlier.nanoseconds)
  }
}

extension Duration {
  /// Clamped to about 126 years either way.
  package var wholeNanoseconds: Int64 {
    #if compiler(>=6.2)
      // Dividing 128 bits is slow. A billion is 512 times this divisor, and most spans fit 64 bits after the shift.
      if self.attoseconds >= 0, let shifted = Int64(exactly: self.attoseconds >> 9) { return shifted / 1_953_125 }
    #endif
    let (seconds, attoseconds) = Swift.min(Swift.max(self, .seconds(-4_000_000_000)), .seconds(4_000_000_000))
      .components
    return seconds * 1_000_000_000 + attoseconds / 1_000_000_000
  }

  package var wholeMilliseconds: Int64 { wholeNanoseconds / 1_000_000 }

  /// Rounded up, so that a wait is never shown as "0 s".
  package var wholeSeconds: Int64 { (wholeNanoseconds + 999_999_999) / 1_000_000_000 }
}
