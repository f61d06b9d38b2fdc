/// What is remembered about one kind of link to one peer, or about one network of that kind, across the links that come and go.
struct KindHistory {
  var sentBytes: Int = 0
  var receivedBytes: Int = 0
  /// The latest fault, which is why another link may be carrying the traffic.
  private(set) var lastFault: Instant?
  private var recentFaults: Int = 0

  mutating func noteFault(now: Instant) {
    recentFaults = lastFault.map { now - $0 < Timings.faultMemory } == true ? recentFaults + 1 : 1
    lastFault = now
  }

  /// When a link that has been healthy since `start` may take the traffic from another. Flapping makes it later.
  func steadyAt(healthySince start: Instant) -> Instant {
    guard let lastFault, start - lastFault < Timings.faultMemory else { return start }
    return start + min(Timings.steadyAfterFault * (1 << min(recentFaults - 1, 8)), Timings.longestSteadyWait)
  }
}
