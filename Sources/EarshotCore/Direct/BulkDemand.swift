/// Tells whether what waits for one peer is worth a faster link.
struct BulkDemand {
  private static let leastBytes: Int = 16 << 10
  /// A backlog that is refilled may run dry for a moment.
  private static let longestLull: Duration = .seconds(3)
  /// A source of unknown length counts as long if half its highest backlog is still there after this.
  private static let probation: Duration = .seconds(15)

  /// It has had its one attempt. The next needs a demand of its own.
  var isSpent: Bool = false
  private var busy: (since: Instant, last: Instant, peak: Int)?
  private var isLong: Bool = false

  var isWatching: Bool { busy != nil || isSpent }

  /// `speed` is in bytes a second, and nil on a link that is fast enough.
  mutating func review(pending: Int, speed: Int?, deadline: inout Deadline) -> Bool {
    let now = deadline.now
    if pending >= Self.leastBytes {
      busy = (speed == nil ? now : busy?.since ?? now, now, max(busy?.peak ?? 0, pending))
    } else if busy.map({ deadline.hasPassed($0.last + Self.longestLull) }) != false {
      self = BulkDemand()
    }
    guard let busy, let speed else { return false }
    isLong =
      isLong || .seconds(pending / speed) >= Timings.worthDirectWiFi
      || now - busy.since >= Self.probation && pending * 2 >= busy.peak
    return isLong
  }
}
