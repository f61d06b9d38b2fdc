import EarshotCore

extension LinkKind {
  /// Bluetooth Low Energy: about a quarter of RFCOMM's speed, and never a pairing prompt.
  public static let le: LinkKind = {
    var kind = LinkKind(name: "le", title: "Bluetooth LE", medium: .bluetooth, rank: 30)
    kind.framePayload = 960
    kind.inFlightLimit = 8 * 1024
    kind.leastPatience = .milliseconds(600)
    kind.giveUpAfter = .seconds(10)
    // A dial waits for the peer's next advert, and at the slowest pace this allows for six that are missed.
    kind.dialTimeout = .seconds(10)
    kind.concurrentDials = 1
    kind.dialJitter = .milliseconds(500)
    kind.longestRetryPause = .seconds(2)
    kind.slowestRetryPause = .seconds(60)
    kind.keepsIdleStrangers = false
    kind.slowSpeed = 45_000
    return kind
  }()
}
