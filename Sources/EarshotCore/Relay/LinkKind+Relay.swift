extension LinkKind {
  /// A link through other peers, who pass on what they cannot read. Any direct link ranks above it.
  public static let relay: LinkKind = {
    var kind = LinkKind(name: "relay", title: "Relay", medium: Medium(title: "Relay"), rank: .max)
    kind.inFlightLimit = Limits.circuitWindows.upperBound
    kind.leastPatience = .milliseconds(600)
    kind.giveUpAfter = .seconds(20)
    kind.keepsIdleStrangers = false
    return kind
  }()

  /// How fast and how patiently to send along a path. More than its slowest hop takes would queue in front of chat.
  static func pace(along path: CircuitPath) -> LinkKind {
    var kind = relay
    kind.inFlightLimit = path.window
    guard path.window < relay.inFlightLimit else { return kind }
    kind.framePayload = min(kind.framePayload, path.window / 8)
    kind.leastPatience = .milliseconds(600) * (path.relays.count + 1)
    return kind
  }
}
