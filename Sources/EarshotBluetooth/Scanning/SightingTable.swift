import EarshotCore
import EarshotTransport

/// Turns what scans hear into peers that come and go.
///
/// Adverts get lost, so a peer is judged by how long we have listened for it, and a round goes on while one is missing.
struct SightingTable {
  private struct Entry {
    /// Nil until this round has heard it.
    var heardAt: Instant?
    /// The listening in earlier rounds since it was last heard.
    var silence: Duration = .zero
    var missedLastRound: Bool = false
  }

  /// Anybody can make up addresses. Further devices are ignored until some are lost.
  static let capacity: Int = 256
  private static let shortestRound: Duration = .milliseconds(300)

  private var entries: [String: Entry] = [:]

  var addresses: some Collection<String> { entries.keys }

  mutating func hear(_ sighting: Sighting, now: Instant) -> [DiscoveryEvent] {
    guard entries[sighting.address] != nil || entries.count < Self.capacity else { return [] }
    entries[sighting.address] = Entry(heardAt: now)
    return [.sighted(sighting)]
  }

  /// Listens for an address as if it had been heard before, as for a device that has just called us.
  mutating func expect(_ address: String) {
    if entries[address] == nil, entries.count < Self.capacity { entries[address] = Entry() }
  }

  /// The pace of `pattern`, adapted to who is still missing.
  func pace(of pattern: ScanPattern, _ search: Presence.Search, savesPower: Bool = false) -> ScanPattern.Pace {
    var pace = pattern.pace(search, savesPower: savesPower)
    let missing = entries.values.filter { $0.heardAt == nil }
    if let silence = missing.map(\.silence).max() {
      pace.round = min(max(pace.lostAfter - silence, Self.shortestRound), pattern.longestRound)
      if search == .eager, missing.contains(where: \.missedLastRound) { pace.rest = .zero }
    } else if search == .eager, entries.isEmpty {
      // Rounds are short only because a controller reports each device once in a round.
      pace.round = pattern.longestRound
    }
    return pace
  }

  mutating func endRound(of length: Duration, lostAfter: Duration, now: Instant) -> [DiscoveryEvent] {
    entries = entries.mapValues { entry in
      Entry(
        silence: entry.heardAt.map { min(length, now - $0) } ?? entry.silence + length,
        missedLastRound: entry.heardAt == nil)
    }
    return entries.filter { $0.value.missedLastRound && $0.value.silence >= lostAfter }.keys.flatMap { lose($0) }
  }

  mutating func lose(_ address: String) -> [DiscoveryEvent] {
    entries.removeValue(forKey: address) == nil ? [] : [.lost(address: address)]
  }

  /// For when no scan will tell who is still there.
  mutating func loseAll() -> [DiscoveryEvent] { entries.keys.flatMap { lose($0) } }
}
