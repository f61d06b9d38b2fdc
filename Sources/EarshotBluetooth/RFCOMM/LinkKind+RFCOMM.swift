import EarshotCore

extension LinkKind {
  /// Classic Bluetooth: up to about 200 kB/s, and seconds to dial.
  public static let rfcomm: LinkKind = {
    var kind = LinkKind(name: "rfcomm", title: "Bluetooth RFCOMM", medium: .bluetooth, rank: 20)
    // With its header and TLS's, a frame then fits one RFCOMM packet.
    kind.framePayload = 960
    kind.inFlightLimit = 16 * 1024
    kind.leastPatience = .milliseconds(400)
    kind.giveUpAfter = .seconds(20)
    // The kernel's own limit, which leaves the other user time to answer a pairing prompt.
    kind.dialTimeout = .seconds(30)
    kind.concurrentDials = 1
    kind.dialJitter = .seconds(1)
    kind.longestRetryPause = .seconds(4)
    // Paging somebody who is away occupies the radio for five seconds.
    kind.slowestRetryPause = .seconds(120)
    kind.keepsIdleStrangers = false
    kind.announcesCalls = true
    kind.slowSpeed = 180_000
    return kind
  }()
}
