import EarshotCore

extension LinkKind {
  static let fast = LinkKind(name: "fast", title: "Wi-Fi", medium: .wifi, rank: 10)
  static let slow: LinkKind = {
    var kind = LinkKind(name: "slow", title: "Bluetooth", medium: .bluetooth, rank: 20)
    (kind.framePayload, kind.inFlightLimit, kind.giveUpAfter) = (1000, 16 << 10, .seconds(20))
    (kind.concurrentDials, kind.dialJitter, kind.keepsIdleStrangers) = (1, .milliseconds(500), false)
    (kind.announcesCalls, kind.slowSpeed) = (true, 200_000)
    return kind
  }()
}

/// How one kind of link behaves just now.
final class SimulatedMedium {
  let kind: LinkKind
  var latency: Duration
  var bytesPerSecond: Int
  var jitterMilliseconds = 0
  /// A lost packet holds up all behind it for one retransmission, as in TCP.
  var loss = 0.0
  /// Nothing that these nodes send gets through, and no error says so.
  var muted: Set<String> = []
  /// These nodes drop incoming calls.
  var firewalled: Set<String> = []
  var carriesAdverts = true

  init(_ kind: LinkKind) {
    self.kind = kind
    (latency, bytesPerSecond) = kind == .fast ? (.milliseconds(2), 20_000_000) : (.milliseconds(12), 200_000)
  }
}

/// One end of a link, with the bytes that it has written and the other end has yet to get.
final class SimulatedEnd {
  let node: SimulatedNode
  let medium: SimulatedMedium
  let id: LinkID
  weak var other: SimulatedEnd?
  /// Nil stands for the end of the stream.
  var inTransit: [(due: Instant, bytes: [UInt8]?)] = []
  var busyUntil = Instant(nanoseconds: 0)
  var isClosed = false

  init(node: SimulatedNode, medium: SimulatedMedium, id: LinkID) {
    (self.node, self.medium, self.id) = (node, medium, id)
  }
}
