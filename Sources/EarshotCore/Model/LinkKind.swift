/// The family of hardware that a link runs on, which is what a user states a preference for.
public struct Medium: Hashable, Sendable {
  /// What people call it: at most 63 bytes.
  public let title: String

  /// Names a further medium, for a transport of an app's own.
  public init(title: String) { self.title = title }

  /// Any IP network, Ethernet included.
  public static let wifi = Medium(title: "Wi-Fi")
  /// Classic or Low Energy Bluetooth.
  public static let bluetooth = Medium(title: "Bluetooth")
}

/// All that the engine knows about a kind of link. The defaults suit a fast network.
///
/// A transport whose kind cannot work is never started, and is `unavailable` with the reason in `Node.transports`.
public struct LinkKind: Hashable, Sendable {
  /// The name on the wire and in scripts, such as `tcp`: 1 to 15 bytes.
  public let name: String
  /// The name for people, such as `Wi-Fi`.
  public let title: String
  /// What it runs on.
  public let medium: Medium
  /// Among equally healthy links the lowest rank carries the traffic.
  public let rank: Int

  /// The most payload in one frame. A small frame lets chat overtake a transfer sooner.
  /// The default is all that a frame holds, and a larger number counts as that.
  public var framePayload: Int = LinkKind.largestPayload {
    didSet { framePayload = min(framePayload, Self.largestPayload) }
  }
  /// The most bytes that may be unacknowledged, since the kernel's queues can be neither seen nor emptied.
  public var inFlightLimit: Int = 4 << 20
  /// The shortest silence, with an answer due, after which the link is suspect.
  public var leastPatience: Duration = .milliseconds(250)
  /// The silence after which the link is closed.
  public var giveUpAfter: Duration = .seconds(6)
  /// How long `Transport.dial` may take before it is cancelled.
  public var dialTimeout: Duration = .seconds(4)
  /// How many dials may run at once.
  public var concurrentDials: Int = 32
  /// Where crossed dials tend to fail together, each dial waits a random time of about this order.
  public var dialJitter: Duration = .zero
  /// The longest pause between dials of a peer that was lost a short while ago.
  public var longestRetryPause: Duration = .seconds(4)
  /// The longest pause between dials of a peer that has been away for long.
  public var slowestRetryPause: Duration = .seconds(10)
  /// Whether an idle stranger's link stays open as proof that the stranger is still there.
  /// If not, the discovery must report lost sightings itself.
  public var keepsIdleStrangers: Bool = true
  /// Whether a peer that is reachable by another link is asked to `Transport.expectCall` before it is dialled.
  public var announcesCalls: Bool = false
  /// In bytes a second, for a short-range link that is so slow that direct Wi-Fi is worth starting beside it.
  package var slowSpeed: Int?

  /// Describes a kind of link.
  public init(name: String, title: String, medium: Medium, rank: Int) {
    self.name = name
    self.title = title
    self.medium = medium
    self.rank = rank
  }

  private static let largestPayload: Int = Limits.frameBytes - 32

  /// Why no transport of this kind can work.
  package var fault: EarshotError? {
    let rules: [(isKept: Bool, words: String)] = [
      ((1...Limits.kindBytes).contains(name.utf8.count), "a name of 1 to \(Limits.kindBytes) bytes"),
      (name != Self.relay.name, "another name, as the library uses this one"),
      (medium.title.utf8.count <= Limits.nameBytes, "a medium whose title has at most \(Limits.nameBytes) bytes"),
      (framePayload > 0 && inFlightLimit > 0, "a framePayload and an inFlightLimit above 0"),
      (dialJitter <= .seconds(3600), "a dialJitter of at most an hour"),
    ]
    return rules.first { !$0.isKept }.map {
      EarshotError(.invalidArgument, "the LinkKind \"\(name.printable)\" needs \($0.words)")
    }
  }
}

/// Where a peer may be dialled.
public struct LinkAddress: Hashable, Comparable, Codable, Sendable {
  /// The `LinkKind.name` of the transport that understands `text`.
  public let kind: String
  /// The address in that transport's own notation.
  public let text: String

  /// Pairs an address with its kind of link.
  public init(kind: String, text: String) {
    self.kind = kind
    self.text = text
  }

  /// A fixed order, for stable listings.
  public static func < (left: LinkAddress, right: LinkAddress) -> Bool {
    (left.kind, left.text) < (right.kind, right.text)
  }
}
